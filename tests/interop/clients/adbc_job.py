"""Ingests an Arrow table with ADBC, reads it back whole, and stores a summary of it."""

import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import adbc_driver_postgresql.dbapi as adbc
import pyarrow as pa

ROWS = 20_000

columns = {
    "small": pa.array([-3, None], pa.int16()),
    "medium": pa.array([70_000, None], pa.int32()),
    "ratio": pa.array([1.5, None], pa.float32()),
    "measure": pa.array([-2.25, None]),
    "flag": pa.array([True, None]),
    "name": pa.array(["çay ☕", None]),
    "bytes": pa.array([b"\x00\xff", None]),
    "day": pa.array([date(2024, 2, 29), None]),
    "clock": pa.array([time(12, 34, 56), None]),
    "moment": pa.array([datetime(2024, 2, 29, 1, 2, 3, 4), None]),
    "instant": pa.array([datetime(2024, 2, 29, 1, 2, 3, 4, UTC), None]),
    "span": pa.array([pa.MonthDayNano([1, -2, 3000]), None]),
    "numbers": pa.array([[1, None, 3], None]),
}
sent = pa.table(columns).take([n % 2 for n in range(ROWS)]).append_column("id", pa.array(range(ROWS)))
# These two come back as text and as an interval.
others = pa.table({"price": [Decimal("12.34"), Decimal("-0.05")], "wait": [timedelta(hours=30), None]})

with adbc.connect(sys.argv[1]) as connection, connection.cursor() as cursor:
    cursor.adbc_ingest("readings", sent.slice(0, 10), mode="create")
    cursor.adbc_ingest("readings", sent.slice(0, ROWS // 2), mode="replace")
    cursor.adbc_ingest("readings", sent.slice(ROWS // 2), mode="append")
    cursor.adbc_ingest("others", others, mode="create_append")
    connection.commit()

    cursor.adbc_ingest("readings", sent, mode="append")
    connection.rollback()
    cursor.execute("SELECT * FROM readings ORDER BY id")
    assert cursor.fetch_arrow_table() == sent
    assert connection.adbc_get_table_schema("readings") == sent.schema
    cursor.execute("SELECT price FROM others ORDER BY 1")
    assert cursor.fetchall() == [("-0.05",), ("12.34",)]

    cursor.adbc_ingest("wanted", pa.table({"id": range(0, ROWS, 7)}), temporary=True)
    cursor.executemany("UPDATE readings SET name = $2 WHERE id = $1", [(0, "first"), (7, "second")])
    cursor.execute("SELECT name, count(*) FROM readings JOIN wanted USING (id) WHERE id < $1 GROUP BY 1", [1000])
    cursor.adbc_ingest("summary", cursor.fetch_arrow_table())
    connection.commit()

    objects = connection.adbc_get_objects(db_schema_filter="public", table_name_filter="summary").read_all()
    (table,) = [t for c in objects.to_pylist() for s in c["catalog_db_schemas"] or [] for t in s["db_schema_tables"]]
    assert {c["ordinal_position"]: c["column_name"] for c in table["table_columns"]} == {1: "name", 2: "count"}
