"""Column chunks that an UPDATE copies from another engine's files stay readable, and prunable, for that engine."""

from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from peers import Server
from scenarios import unordered
from spark_peer import Spark

ROWS = 60_000
COLUMNS = """id, 0 AS n, md5(CAST(id AS string)) AS noise, CASE WHEN id % 3 > 0 THEN 'kind' || id % 5 END AS kind,
    CAST(id / 4 AS decimal(12, 2)) AS price, CAST(CAST(id AS int) AS double) AS f, DATE '2026-01-01' AS day"""
CONDITIONS = ["true", "kind = 'kind3'", "kind IS NULL", "id BETWEEN 41000 AND 41010", "noise > 'ff'", "n = 1"]
TOTALS = "count(*), CAST(sum(id) AS bigint), sum(n), max(noise), count(kind), sum(price)"


def totals(table: str) -> str:
    return " UNION ALL ".join(f"SELECT {i}, {TOTALS} FROM {table} WHERE {test}" for i, test in enumerate(CONDITIONS))


@pytest.mark.parametrize("writer", ["spark", "delta-rs"])
def test_copied_chunks_are_read_by_their_writer(spark: Spark, server: Server, tmp_path: Path, writer: str) -> None:
    folder = Path(server.warehouse) / "t"
    path = f"delta.`{folder}`"
    first = folder if writer == "spark" else tmp_path / "original"
    spark.query(f"CREATE TABLE delta.`{first}` USING delta AS SELECT /*+ COALESCE(1) */ {COLUMNS} FROM range({ROWS})")
    if writer == "delta-rs":
        write_deltalake(folder, DeltaTable(first).scan())

    plan = server.query("EXPLAIN ANALYZE UPDATE t SET n = 1 WHERE id % 7 = 0")
    assert any("files revised in place: 1" in line for (line,) in plan)
    server.query("UPDATE t SET n = 2 WHERE id = 7")

    changed = "CASE WHEN id = 7 THEN 2 WHEN id % 7 = 0 THEN 1 ELSE 0 END"
    wanted = f"(SELECT * EXCEPT (n), {changed} AS n FROM delta.`{first}` VERSION AS OF 0)"
    want = unordered(spark.query(totals(wanted)))
    assert unordered(spark.query(totals(path))) == want
    assert unordered(server.query(totals("t"))) == want
    rows = pa.table(QueryBuilder().register("t", DeltaTable(folder)).execute(totals("t")).read_all())
    assert unordered([tuple(row.values()) for row in rows.to_pylist()]) == want
