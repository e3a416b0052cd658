"""The corpus's tables and files, read by deltasql and judged by pyarrow."""

import json
from collections import Counter
from collections.abc import Hashable
from fractions import Fraction
from pathlib import Path
from typing import Any

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from peers import Launcher, Minio, Server
from pyarrow.fs import copy_files

PER_MICROSECOND = {"ms": Fraction(1, 1000), "us": 1, "ns": 1000}


def comparable(value: pa.Scalar) -> Hashable:
    """A value in which NaN equals itself. Timestamps stay numbers, since some are beyond Python's years."""
    if not value.is_valid:
        return None
    if pa.types.is_timestamp(value.type):
        return (value.value // PER_MICROSECOND[value.type.unit], value.type.tz is None)
    if pa.types.is_struct(value.type):
        return frozenset((name, comparable(member)) for name, member in value.items())
    if pa.types.is_nested(value.type):
        return tuple(comparable(element) for element in value.values)
    plain: Hashable = value.as_py()
    return repr(plain) if isinstance(plain, float) else plain


def rows(table: pa.Table) -> list[frozenset[tuple[str, Hashable]]]:
    return [
        frozenset(zip(table.column_names, map(comparable, row), strict=True))
        for row in zip(*table.columns, strict=True)
    ]


def export(server: Server, source: str, folder: Path, options: str = "") -> pa.Table:
    path = folder / "export.parquet"
    path.unlink(missing_ok=True)
    server.query(f"COPY (SELECT * FROM {source}) TO '{path}' (FORMAT parquet{options})")
    return pq.read_table(path)


def check_table(server: Server, expected_in: Path, location: str, scratch: Path) -> None:
    expected: dict[str, Any] = json.loads((expected_in / "expected.json").read_text())
    if "error" in expected:
        with pytest.raises(psycopg.Error) as refusal:
            server.query(f'SELECT * FROM delta."{location}"')
        assert refusal.value.sqlstate != "XX000", expected_in.name
    for version in expected.get("versions", []):
        got = export(server, f'delta."{location}" VERSION AS OF {version["version"]}', scratch)
        want = pq.read_table(expected_in / version["rows_file"])
        assert Counter(rows(got)) == Counter(rows(want)), (expected_in.name, version["version"])


def test_tables_from_disk(serve: Launcher, corpus: Path, tmp_path: Path) -> None:
    server = serve(tmp_path / "warehouse", "--allow", str(corpus), "--allow", str(tmp_path))
    for folder in sorted((corpus / "delta").iterdir()):
        check_table(server, folder, str(folder / "table"), tmp_path)


def test_tables_from_minio(s3_server: Server, minio: Minio, bucket: str, corpus: Path, tmp_path: Path) -> None:
    filesystem = minio.filesystem
    for folder in sorted((corpus / "delta").iterdir()):
        copy_files(str(folder / "table"), f"{bucket}/{folder.name}", destination_filesystem=filesystem)
        check_table(s3_server, folder, f"s3a://{bucket}/{folder.name}", tmp_path)


def test_parquet_files(serve: Launcher, corpus: Path, tmp_path: Path) -> None:
    server = serve(tmp_path / "warehouse", "--allow", str(corpus), "--allow", str(tmp_path))
    for path in sorted((corpus / "parquet").glob("*.parquet")):
        got = export(server, f"read_parquet('{path}')", tmp_path)
        want = pq.read_table(path, coerce_int96_timestamp_unit="us")
        # This file's last value is beyond the range of microseconds.
        end = -1 if path.name == "int96_from_spark.parquet" else None
        assert rows(got)[:end] == rows(want)[:end], path.name


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "brotli", "lz4", "none"])
def test_peers_read_and_skip_in_our_files(server: Server, tmp_path: Path, codec: str) -> None:
    source = "(SELECT i, 'v' || i % 9 AS s, nullif(i % 5, 0) / 4.0 AS d FROM generate_series(1, 50000) g(i)) v"
    assert export(server, source, tmp_path, f", COMPRESSION {codec}")["i"].to_pylist() == list(range(1, 50001))
    found = duckdb.execute("SELECT s, d FROM read_parquet(?) WHERE i = 45001", [str(tmp_path / "export.parquet")])
    assert found.fetchall() == [("v1", 0.25)]


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
def test_skipping_in_files_by_pyarrow(server: Server, tmp_path: Path, page_version: str) -> None:
    ids = range(0, 60000, 2)
    table = pa.table({"id": ids, "name": [f"n{i * 7919 % 60000}" for i in ids], "list": [[i] * (i % 3) for i in ids]})
    path = tmp_path / "indexed.parquet"
    blooms = {name: {"ndv": 10000, "fpp": 0.0001} for name in ("id", "name")}
    options = {"write_page_index": True, "data_page_size": 2000, "bloom_filter_options": blooms}
    pq.write_table(table, path, row_group_size=10000, data_page_version=page_version, **options)
    query = f"SELECT id, list FROM read_parquet('{path}') WHERE "

    def plan(condition: str) -> str:
        return "\n".join(line for (line,) in server.query("EXPLAIN ANALYZE " + query + condition))

    assert server.query(query + "id IN (2, 35000, 35002)") == [(2, [2, 2]), (35000, [35000, 35000]), (35002, [35002])]
    assert "rows skipped by page index" in plan("id = 35000")
    assert "row groups read: 1" in plan("name = 'n15838'")
    assert "row groups read: 0" in plan("id = 35001")
