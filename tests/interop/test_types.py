"""Enums, domains, composite types, intervals and addresses, as other engines and PostgreSQL's clients meet them."""

from datetime import timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from peers import Launcher, Server
from postgres import postgres
from psycopg.rows import TupleRow
from psycopg.types.composite import CompositeInfo, register_composite
from psycopg.types.enum import EnumInfo, register_enum
from spark_peer import Spark

SCHEMA = """
CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE stay AS (mood mood, length interval, guests positive);
CREATE TABLE t (id positive, m mood, moods mood[], s stay, i interval, a inet, n cidr, mac macaddr);
"""
ROWS = """INSERT INTO t VALUES
    (1, 'happy', '{ok,sad}', ('ok', '2 days', 3), '1 day 00:00:00.000001', '10.0.0.1', '10/8', '08002b010203'),
    (2, 'sad', '{}', '(,,)', '-3 hours', '2001:db8::1/64', '::/0', NULL)"""
STORED = [
    (
        1,
        "happy",
        ["ok", "sad"],
        "ok",
        "2 days",
        3,
        "1 day 00:00:00.000001",
        "10.0.0.1",
        "10.0.0.0/8",
        "08:00:2b:01:02:03",
    ),
    (2, "sad", [], None, None, None, "-03:00:00", "2001:db8::1/64", "::/0", None),
]


@pytest.fixture
def folder(server: Server) -> Path:
    server.psql(SCHEMA + ROWS)
    return Path(server.warehouse) / "t"


def append(folder: Path, **values: object) -> None:
    write_deltalake(folder, pa.Table.from_pylist([values], pa.schema(DeltaTable(folder).schema())), mode="append")


def test_spark_and_delta_rs_read_and_write_them(spark: Spark, server: Server, folder: Path) -> None:
    rows = sorted(DeltaTable(folder).to_pyarrow_table().flatten().to_pylist(), key=lambda row: int(row["id"]))
    assert [tuple(row.values()) for row in rows] == STORED
    read = spark.query(f"SELECT id, m, moods, s.*, i, a, n, mac FROM delta.`{folder}` ORDER BY id")
    assert [tuple(row) for row in read] == STORED

    spark.query(f"INSERT INTO delta.`{folder}` (id, m, i, a) VALUES (3, 'ok', 'P1D', '10.0.0.01/32')")
    spark.query(f"ALTER TABLE delta.`{folder}` ADD COLUMN extra int")
    append(folder, id=-4, m="cross")
    assert server.psql("SELECT m FROM t ORDER BY m") == ["sad", "ok", "happy", "cross"]
    assert server.psql("SELECT id FROM t WHERE m > 'happy'") == ["-4"]
    assert server.psql("SELECT id FROM t WHERE i = '24 hours' AND a = '10.0.0.1'") == ["3"]
    with pytest.raises(psycopg.errors.CheckViolation):
        server.query("ALTER DOMAIN positive VALIDATE CONSTRAINT positive_check")
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match="cross"):
        server.query("UPDATE t SET id = 4 WHERE id = -4")
    server.query("UPDATE t SET id = 4, m = 'ok' WHERE id = -4")
    server.query("ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'")
    assert spark.query(f"SELECT count(*) FROM delta.`{folder}` WHERE m = 'fine' OR s.mood = 'fine'")[0][0] == 3


def test_text_that_is_no_value_is_an_error(server: Server, folder: Path) -> None:
    append(folder, id=3, i="soon", a="nowhere")
    with pytest.raises(psycopg.errors.InvalidDatetimeFormat, match='column "i"'):
        server.query("SELECT id FROM t WHERE i > '1 day'")
    with pytest.raises(psycopg.errors.InvalidTextRepresentation, match='column "a"'):
        server.query("SELECT a FROM t")
    assert server.psql("SELECT max(id) FROM t") == ["3"]


def test_a_table_needs_no_catalog(serve: Launcher, folder: Path, tmp_path: Path) -> None:
    other = serve(tmp_path / "other", "--allow", str(tmp_path))
    table = f"delta.`{folder}`"
    assert other.psql(f"SELECT s FROM {table} ORDER BY m") == ["(,,)", '(ok,"2 days",3)']
    with pytest.raises(psycopg.errors.CheckViolation):
        other.query(f"INSERT INTO {table} (id) VALUES (0)")


def test_a_parquet_file_bounds_them_as_text(server: Server, folder: Path, tmp_path: Path) -> None:
    server.query(f"COPY (SELECT m, a FROM t) TO '{tmp_path}/t.parquet' (FORMAT parquet)")
    statistics = pq.read_metadata(tmp_path / "t.parquet").row_group(0).column(0).statistics
    assert (statistics.min, statistics.max) == ("happy", "sad")


def dump(connection: psycopg.Connection[TupleRow], source: str, form: str) -> bytes:
    with connection.cursor().copy(f"COPY (SELECT {source} FROM t ORDER BY id) TO STDOUT (FORMAT {form})") as copy:
        return b"".join(copy)


def test_copy_agrees_with_postgresql(server: Server, folder: Path) -> None:
    with postgres() as judge, server.connect() as ours:
        judge.execute((SCHEMA + ROWS).encode())
        # Binary arrays and records hold the OIDs of defined types, which differ between servers.
        assert dump(ours, "id, m, i, a, n, mac", "binary") == dump(judge, "id, m, i, a, n, mac", "binary")
        for form in ["text", "csv", "binary"]:
            ours.execute("TRUNCATE t")
            with ours.cursor().copy(f"COPY t FROM STDIN (FORMAT {form})") as copy:
                copy.write(dump(judge, "*", form))
            assert dump(ours, "*", "text") == dump(judge, "*", "text")
        for columns, row, code in [("m", "cross", "22P02"), ("id", "0", "23514"), ("s", "(ok,,0)", "23514")]:
            with pytest.raises(psycopg.Error) as refusal, ours.cursor().copy(f"COPY t ({columns}) FROM STDIN") as copy:
                copy.write(row + "\n")
            assert refusal.value.sqlstate == code


@pytest.mark.parametrize("binary_format", [False, True])
def test_psycopg_adapts_them(server: Server, folder: Path, binary_format: bool) -> None:
    with server.connect() as connection:
        mood, stay = EnumInfo.fetch(connection, "mood"), CompositeInfo.fetch(connection, "stay")
        assert mood and mood.labels == ["sad", "ok", "happy"]
        assert stay and list(stay.field_names) == ["mood", "length", "guests"]
        register_enum(mood, connection)
        register_composite(stay, connection)
        assert mood.enum
        mark = "%b" if binary_format else "%t"
        query = f"SELECT moods, (s).length, a, n FROM t WHERE m = {mark} AND a = {mark}"
        found = connection.execute(query, [mood.enum["happy"], ip_address("10.0.0.1")], binary=binary_format).fetchall()
        moods = [mood.enum["ok"], mood.enum["sad"]]
        assert found == [(moods, timedelta(days=2), ip_address("10.0.0.1"), ip_network("10.0.0.0/8"))]


def test_psql_lists_them(server: Server, folder: Path) -> None:
    for command, wanted in {
        r"\dT": "public|mood|\npublic|positive|\npublic|stay|",
        r"\dT+": "public|mood|mood|4|sad\nok\nhappy|",
        r"\dD+": "public|positive|integer||||CHECK (VALUE > 0)|",
        r"\d t": "id|positive|||\nm|mood|||\nmoods|mood[]|||\ns|stay|||\ni|interval|||\na|inet|||",
        r"\d stay": "mood|mood|||\nlength|interval|||\nguests|positive|||",
    }.items():
        assert wanted in "\n".join(server.psql(command))
