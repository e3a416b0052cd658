"""Partition values that make awkward keys, on MinIO."""

import psycopg
import pytest
from deltalake import DeltaTable, QueryBuilder
from peers import Minio, Server
from pyarrow import table

FIVE_VALUES = "SELECT 1 AS n, v AS a, v AS b, v AS c, v AS d, v AS e FROM repeat('x', {}) v"


def stored_data_files(minio: Minio, bucket: str) -> int:
    """Counts on MinIO's disk, since other clients' listings garble these keys."""
    return len(list((minio.folder / bucket).rglob("part-*.parquet")))


def test_keys_that_xml_cannot_carry_are_deleted(s3_server: Server, minio: Minio, bucket: str) -> None:
    values = "VALUES (1, chr(65535)), (2, chr(65534)), (3, 'a+b c')"
    s3_server.query(f"CREATE TABLE t PARTITIONED BY (p) AS SELECT * FROM ({values}) v (n, p)")
    s3_server.query("DELETE FROM t WHERE p = chr(65535)")
    with s3_server.connect() as connection:
        connection.execute("SET deltasql.retention_check = off")
        connection.execute("VACUUM t RETAIN 0 HOURS")
    assert stored_data_files(minio, bucket) == 2
    assert s3_server.query("SELECT n FROM t ORDER BY n") == [(2,), (3,)]
    s3_server.query("DROP TABLE t PURGE")
    assert stored_data_files(minio, bucket) == 0


def test_long_partition_values_fit_in_keys(s3_server: Server, minio: Minio, bucket: str) -> None:
    s3_server.query(f"CREATE TABLE t PARTITIONED BY (a, b, c, d, e) AS {FIVE_VALUES.format(300)}")
    stored = DeltaTable(f"{s3_server.warehouse}/t", storage_options=minio.storage_options)
    rows = QueryBuilder().register("t", stored).execute("SELECT n, e FROM t").read_all()
    assert table(rows).to_pylist() == [{"n": 1, "e": "x" * 300}]
    for length in (240, 300):
        with pytest.raises(psycopg.errors.ProgramLimitExceeded):
            options = "(FORMAT parquet, PARTITION_BY (a, b, c, d, e))"
            s3_server.query(f"COPY ({FIVE_VALUES.format(length)}) TO 's3://{bucket}/out' {options}")
