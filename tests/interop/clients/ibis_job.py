"""Loads a data frame with Ibis, and stores what some expressions make of it."""

import sys
from datetime import datetime, timedelta

import ibis
import pandas as pd
from ibis import _

database = ibis.connect(sys.argv[1].replace("postgresql:", "postgres:"))
frame = pd.DataFrame(
    {
        "id": n,
        "customer": f"Customer {n % 7}",
        "placed": datetime(2024, 1, 1) + timedelta(hours=11 * n),
        "cents": n * 37 % 500,
        "tags": "new,gift,sale"[: n % 3 * 5 + 3],
    }
    for n in range(300)
)
orders = database.create_table("orders", frame[:200])
database.insert("orders", frame[200:])
regions = ibis.memtable({"customer": [f"Customer {n}" for n in range(6)], "region": ["north", "south"] * 3})

by_customer = ibis.window(group_by="customer", order_by="id")
enriched = orders.left_join(regions, "customer").select(
    "id",
    "customer",
    "cents",
    region=_.region.fill_null("unknown"),
    month=_.placed.truncate("M"),
    weekday=_.placed.day_of_week.full_name(),
    due=_.placed + ibis.interval(days=30),
    gap=_.placed - _.placed.lag().over(by_customer),
    running=_.cents.sum().over(by_customer),
    number=_.customer.re_extract(r"(\d+)", 1).cast("int32"),
    size=ibis.cases((_.cents > 400, "large"), else_="small"),
    bucket=_.customer.hash(),
)
enriched = database.create_table("enriched", enriched)

monthly = enriched.group_by("month", "region").agg(
    orders=_.count(),
    customers=_.customer.nunique(),
    median=_.cents.median(),
    spread=_.cents.std().round(3),
    large=_.cents.sum(where=_["size"] == "large"),
    best=_.id.argmax(_.cents),
)
database.create_table("monthly", monthly.limit(1))
database.create_table("monthly", monthly, overwrite=True)
wide = database.table("monthly").pivot_wider(
    id_cols="month", names_from="region", values_from="orders", values_agg="sum"
)
database.create_view("by_region", wide)
database.create_table("tag_counts", orders.select(tag=_.tags.split(",").unnest()).tag.value_counts())

assert orders.order_by("id").to_pandas().to_dict("records") == frame.to_dict("records")
assert enriched.order_by("id").to_pyarrow()["gap"][7].as_py() == timedelta(hours=77)
assert {"orders", "enriched", "monthly", "by_region", "tag_counts"} <= set(database.list_tables())
