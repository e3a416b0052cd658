"""Files that Spark, delta-rs and pyarrow wrote, read or converted as they mean them."""

import datetime
import shutil
import subprocess
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import BloomFilterProperties, ColumnProperties, WriterProperties, write_deltalake
from peers import TOOLS, Server, isolated_environment
from spark_peer import Spark, SparkError


def test_streaming_sinks_hide_failed_attempts(spark: Spark, server: Server, tmp_path: Path) -> None:
    python, script = TOOLS / "spark/venv/bin/python", Path(__file__).with_name("spark_sink.py")
    environment = isolated_environment() | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)}
    subprocess.run([python, script, tmp_path], cwd=tmp_path, env=environment, check=True)
    rows = [(n, "a/b c") for n in range(3)]
    for kind in ("parquet", "csv", "json"):
        sink = tmp_path / kind
        assert (sink / "_spark_metadata/1.compact").exists()
        written = next(sink.glob("k=*/part-*"))
        shutil.copy(written, written.with_name(f"part-failed.{kind}"))
        assert server.query(f"SELECT * FROM read_{kind}('{sink}') ORDER BY n") == rows

    sink = tmp_path / "parquet"
    assert spark.query(f"SELECT * FROM parquet.`{sink}` ORDER BY n") == rows
    server.query(f"CONVERT TO DELTA parquet.`{sink}` PARTITIONED BY (k text)")
    assert spark.query(f"SELECT * FROM delta.`{sink}` ORDER BY n") == rows


READABLE = [
    pa.array([200], pa.uint8()),
    pa.array([60000], pa.uint16()),
    pa.array([2**32 - 1], pa.uint32()),
    pa.array([2**64 - 1], pa.uint64()),
    pa.array([1500], pa.timestamp("ms")),
    pa.array([1500], pa.timestamp("ms", "UTC")),
    pa.array([7], pa.duration("ns")),
    pa.array([b"ab"], pa.binary(2)),
    pa.array(["[1]"], pa.json_()),
]


def test_spark_reads_what_is_converted(spark: Spark, server: Server, tmp_path: Path) -> None:
    folder = tmp_path / "files"
    folder.mkdir()
    pq.write_table(pa.table({f"c{i}": column for i, column in enumerate(READABLE)}), folder / "a.parquet")
    server.query(f"CONVERT TO DELTA parquet.`{folder}`")
    [row] = spark.query(f"SELECT * FROM delta.`{folder}`")
    moment = datetime.datetime(1970, 1, 1, 0, 0, 1, 500000)
    assert row == (200, 60000, 2**32 - 1, 2**64 - 1, moment, moment, 7, b"ab", "[1]")


@pytest.mark.parametrize(
    ("column", "spark_type"),
    [
        (pa.array([1000], pa.timestamp("ns")), "timestamp_ntz"),
        (pa.array([[1000]], pa.list_(pa.timestamp("ns", "UTC"))), "array<timestamp>"),
        (pa.array([1.5]).cast(pa.float16()), "float"),
        (pa.nulls(1), "string"),
    ],
    ids=["nanoseconds", "nested_nanoseconds", "float16", "null"],
)
def test_what_spark_cannot_read_is_not_converted(
    spark: Spark, server: Server, tmp_path: Path, column: pa.Array, spark_type: str
) -> None:
    folder = tmp_path / "files"
    folder.mkdir()
    pq.write_table(pa.table({"c": column}), folder / "a.parquet")
    spark.query(f"CREATE OR REPLACE TEMP VIEW unreadable (c {spark_type}) USING parquet OPTIONS (path '{folder}')")
    with pytest.raises(SparkError):
        spark.query("SELECT * FROM unreadable")
    with pytest.raises(psycopg.errors.FeatureNotSupported) as refusal:
        server.query(f"CONVERT TO DELTA parquet.`{folder}`")
    assert "read_parquet" in (refusal.value.diag.message_hint or "")


def test_bloom_filters_and_bounds_of_types_stored_as_text(server: Server) -> None:
    key = "123e4567-e89b-12d3-a456-426614174000"
    server.query("CREATE TABLE t (n bigint, at time, id uuid)")
    blooms = ColumnProperties(bloom_filter_properties=BloomFilterProperties(set_bloom_filter_enabled=True, ndv=100))
    rows = pa.table({"n": [1, 2, 3], "at": ["10:00:00", "1:30", "20:00:00"], "id": [key, None, None]})
    properties = WriterProperties(default_column_properties=blooms)
    write_deltalake(f"{server.warehouse}/t", rows, mode="append", writer_properties=properties)
    assert server.query("SELECT n FROM t WHERE at = '10:00'") == [(1,)]
    assert server.query(f"SELECT n FROM t WHERE id = '{key}'") == [(1,)]
    assert server.query("SELECT n FROM t WHERE at < '02:00'") == [(2,)]
