"""Loads a shop's feed with dlt three times. Each time it has new fields, and changes rows that were loaded before."""

import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import dlt

Record = dict[str, object]


def orders(day: int) -> Iterator[Record]:
    for n in range(day * 10, day * 10 + 30):
        lines = [{"sku": f"s{line}", "count": day, "tags": ["a", "b'c"][:line]} for line in range((n + day) % 4)]
        address: Record = {"city": "Zürich"}
        order: Record = {
            "id": n,
            "updated": datetime(2024, 3, day, tzinfo=UTC) + timedelta(minutes=n),
            "total": Decimal(n) / 8,
            "customer": {"name": f"Customer {n % 7}", "address": address},
            "lines": lines,
            "raw": {"day": day},
            "gone": day == 3 and n % 10 == 0,
            # From the second day this is not always a number, so dlt adds a column for the other kind.
            "rating": "none" if day > 1 and n % 5 == 0 else n % 5,
        }
        if day > 1:
            address["zip"] = 8000 + n
            order["payments"] = [{"on": date(2024, 3, day), "share": 0.5}]
        if day > 2:
            for line in lines:
                line["discount"] = {"percent": 5}
        yield order


def customers(day: int) -> list[Record]:
    return [{"id": n, "level": day if n % 2 else 0, "phones": [{"number": str(n * day)}]} for n in range(day, day + 6)]


def source(day: int) -> list[object]:
    history = {"disposition": "merge", "strategy": "scd2", "boundary_timestamp": f"2024-03-0{day}T00:00:00Z"}
    return [
        dlt.resource(
            orders(day),
            name="orders",
            primary_key="id",
            write_disposition="merge",
            columns={"raw": {"data_type": "json"}, "gone": {"hard_delete": True}},
            incremental=dlt.sources.incremental("updated"),
        ),
        dlt.resource(
            customers(day),
            name="customers",
            primary_key="id",
            write_disposition={"disposition": "merge", "strategy": "upsert"},
        ),
        dlt.resource(customers(day), name="customer_history", write_disposition=history),
        dlt.resource(customers(day), name="current_customers", write_disposition="replace"),
        dlt.resource([{"day": day}], name="days", write_disposition="append"),
    ]


# dlt demands a password.
destination = dlt.destinations.postgres(sys.argv[1].replace("@", ":unused@"))
for day, file_format in enumerate(["insert_values", "csv", "insert_values"], start=1):
    # With a new folder each day, dlt must get its schema and state back from the database.
    pipeline = dlt.pipeline("shop", pipelines_dir=f"day{day}", destination=destination, dataset_name="shop")
    pipeline.run(source(day), loader_file_format=file_format)
    assert pipeline.default_schema.version > day
