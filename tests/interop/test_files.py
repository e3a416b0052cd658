"""Plain files and COPY, judged by PostgreSQL, DuckDB, delta-rs and MinIO."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import psycopg
import pytest
from deltalake import DeltaTable, QueryBuilder
from peers import Binary, Minio, Server
from postgres import postgres
from psycopg.rows import TupleRow

Connection = psycopg.Connection[TupleRow]

COLUMNS = "(id int, s text, n numeric(9,2), f float8, b bool, d date, z timestamptz, raw bytea, tags text[])"
ROWS = r"""
    (1, E'tab\t"quote", back\\slash\r\nÇ', -1.50, 1e-7, true, '2024-02-29', '2024-01-02 03:04:05.5+02', '\x00ff',
        ARRAY['a,b', NULL]),
    (2, '', 0, 'NaN', false, '0001-01-01', '1969-12-31 23:59:59Z', '', '{}'),
    (3, ' \N ', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"""


@pytest.fixture(scope="module")
def judge() -> Iterator[Connection]:
    with postgres() as connection:
        connection.execute(f"CREATE TABLE t {COLUMNS}; INSERT INTO t VALUES {ROWS}".encode())
        yield connection


def copy_out(connection: Connection, options: str) -> bytes:
    with connection.cursor().copy(f"COPY (SELECT * FROM t ORDER BY id) TO STDOUT {options}".encode()) as copy:
        return b"".join(bytes(block) for block in copy)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "(DELIMITER ',', NULL 'nil', HEADER)",
        "CSV HEADER",
        r"(FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', NULL '-')",
        "(FORMAT csv, ENCODING 'LATIN1')",
        "(FORMAT binary)",
    ],
)
def test_copy_streams_match_postgresql_byte_for_byte(server: Server, judge: Connection, options: str) -> None:
    expected = copy_out(judge, options)
    with server.connect() as connection:
        connection.execute(f"CREATE TABLE t {COLUMNS}".encode())
        with connection.cursor().copy(f"COPY t FROM STDIN {options}".encode()) as copy:
            for start in range(0, len(expected), 7):
                copy.write(expected[start : start + 7])
        assert copy_out(connection, options) == expected


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_partitioned_folders_pass_to_duckdb_and_back(server: Server, tmp_path: Path, kind: str) -> None:
    rows = [(1, 'İz,"mir"', "a/b c"), (2, "", "x=y"), (3, None, "x=y")]
    values = """(VALUES (1, 'İz,"mir"', 'a/b c'), (2, '', 'x=y'), (3, NULL, 'x=y')) v (id, s, k)"""
    options = f"FORMAT {kind}, PARTITION_BY (k), COMPRESSION gzip" + (", HEADER" if kind == "csv" else "")
    keep_empty = ", allow_quoted_nulls = false" if kind == "csv" else ""

    server.query(f"COPY (SELECT * FROM {values}) TO '{tmp_path}/ours/' ({options})")
    assert duckdb.execute(f"FROM read_{kind}('{tmp_path}/ours/*/*'{keep_empty}) ORDER BY id").fetchall() == rows

    duckdb.sql(f"COPY (FROM {values}) TO '{tmp_path}/theirs' ({options})")
    assert server.query(f"SELECT id, s, k FROM read_{kind}('{tmp_path}/theirs') ORDER BY id") == rows


def test_headers_with_spaces_and_accents_make_a_readable_table(server: Server, tmp_path: Path) -> None:
    (tmp_path / "a.csv").write_text("Müşteri Adı;Tutar (₺)\nÇağla;7\n", encoding="utf-8")
    server.query(f"CREATE TABLE t AS SELECT * FROM read_csv('{tmp_path}/a.csv')")
    read = QueryBuilder().register("t", DeltaTable(f"{server.warehouse}/t")).execute("SELECT * FROM t").read_all()
    assert read.column_names == ["Müşteri Adı", "Tutar (₺)"]
    assert [column.to_pylist() for column in read.columns] == [["Çağla"], [7]]


def test_skipped_rows_are_reported_once(server: Server, tmp_path: Path) -> None:
    (tmp_path / "a.csv").write_text("a,b\n1,2\n3\n4,5\n")
    notices: list[str | None] = []
    with server.connect() as connection:
        connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        query = f"SELECT count(*) FROM read_csv('{tmp_path}/a.csv', on_error => 'skip') WHERE a > %s"
        assert connection.execute(query.encode(), [0]).fetchall() == [(2,)]
    assert notices == [
        f'skipped {tmp_path}/a.csv, line 3, column 2 ("b"): expected 2 fields but found 1',
        "skipped 1 malformed row",
    ]


def test_one_statement_copies_between_two_stores(binary: Binary, minio: Minio, bucket: str, tmp_path: Path) -> None:
    other = Minio(tmp_path / "other")
    try:
        target = other.new_bucket()
        with minio.filesystem.open_output_stream(f"{bucket}/in/a.csv.gz") as file:
            file.write("id,city\n1,İzmir\n".encode())
        script = f"""
            CREATE SECRET (KEY_ID :key, SECRET :secret, ENDPOINT '{other.endpoint}', SCOPE 's3://{target}');
            COPY (SELECT * FROM read_csv('s3://{bucket}/in/')) TO 's3://{target}/out.json'"""
        keys = ["-v", f"key={other.access_key}", "-v", f"secret={other.secret_key}"]
        finished = binary.run("sql", "--warehouse", "memory://", *keys, stdin=script, environment=minio.environment)
        assert finished.returncode == 0, finished.stderr
        with other.filesystem.open_input_stream(f"{target}/out.json") as file:
            assert file.read().decode() == '{"id":1,"city":"İzmir"}\n'
    finally:
        other.stop()
