"""Real drivers: each sends and receives every type, and uses the protocol in its own way."""

import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import psycopg
import psycopg2
import psycopg2.extras
import pyodbc
import pytest
import sqlalchemy as sa
from peers import TOOLS, Server, isolated_environment
from psycopg.types.json import Json, Jsonb

CLIENTS = Path(__file__).parent / "clients"

SCALARS = {
    "bool": True,
    "smallint": -3,
    "int": 70_000,
    "bigint": 9_000_000_000,
    "real": 1.5,
    "float8": -2.25,
    "numeric(20,3)": Decimal("12345678901234567.891"),
    "text": "çay ☕",
    "varchar(5)": "abc",
    "bytea": b"\x00\xff",
    "date": date(2024, 2, 29),
    "time": time(12, 34, 56),
    "timestamp": datetime(2024, 2, 29, 1, 2, 3, 4),
}
VALUES = SCALARS | {
    "timestamptz": datetime(2024, 2, 29, 1, 2, 3, 4, UTC),
    "uuid": UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "int[]": [1, None, 3],
    "text[]": ["a", 'b "c"'],
    "json": {"a": [1, 2]},
    "jsonb": {"b": None},
}


def create_table(server: Server, values: dict[str, object]) -> None:
    server.query(f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(values))})")


def plain(row: tuple[object, ...]) -> list[object]:
    return [bytes(value) if isinstance(value, memoryview) else value for value in row]


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_psycopg3(server: Server, placeholder: str) -> None:
    create_table(server, VALUES)
    sent = VALUES | {"json": Json(VALUES["json"]), "jsonb": Jsonb(VALUES["jsonb"])}
    with server.connect(autocommit=False) as connection:
        cursor = connection.cursor(binary=placeholder == "%b")
        insert = f"INSERT INTO t VALUES ({', '.join([placeholder] * len(sent))})"
        cursor.executemany(insert, [list(sent.values())] * 20 + [[None] * len(sent)])
        with pytest.raises(psycopg.errors.DivisionByZero), connection.transaction():
            cursor.execute("DELETE FROM t")
            cursor.execute("SELECT 1 / 0")
        rows = cursor.execute("SELECT * FROM t ORDER BY c0").fetchall()
        assert [list(row) for row in rows] == [list(VALUES.values())] * 20 + [[None] * len(sent)]
        span = timedelta(days=2, microseconds=5)
        assert cursor.execute(f"SELECT {placeholder}", [span]).fetchone() == (span,)


def test_psycopg3_held_cursor(server: Server) -> None:
    with server.connect(autocommit=False) as connection, connection.cursor("numbers", withhold=True) as cursor:
        cursor.execute("SELECT n FROM generate_series(1, %s) n", [5000])
        assert cursor.fetchmany(2) == [(1,), (2,)]
        connection.commit()
        cursor.scroll(10)
        assert [n for (n,) in cursor] == list(range(13, 5001))


def test_psycopg2(server: Server) -> None:
    create_table(server, VALUES)
    psycopg2.extras.register_uuid()
    sent = [psycopg2.extras.Json(value) if isinstance(value, dict) else value for value in VALUES.values()]
    connection = psycopg2.connect(server.dsn)
    with connection, connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO t VALUES ({', '.join(['%s'] * len(sent))})", sent)
        cursor.execute("SELECT *, %s FROM t", [timedelta(days=2)])
        assert plain(cursor.fetchone()) == [*VALUES.values(), timedelta(days=2)]
    connection.close()


def test_odbc(server: Server) -> None:
    create_table(server, SCALARS)
    target = f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={server.port};Database=deltasql;Uid=tester"
    connection = pyodbc.connect(f"{target};BoolsAsChar=0;UseDeclareFetch=1;Fetch=7")
    cursor = connection.cursor()
    cursor.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(SCALARS))})", [list(SCALARS.values())] * 20)
    connection.commit()
    assert [list(row) for row in cursor.execute("SELECT * FROM t WHERE c2 = ?", 70_000)] == [
        list(SCALARS.values())
    ] * 20
    assert [table.table_name for table in cursor.tables(schema="public")] == ["t"]
    assert [column.type_name for column in cursor.columns("t")][:4] == ["bool", "int2", "int4", "int8"]
    assert cursor.primaryKeys("t").fetchall() == cursor.statistics("t").fetchall() == []
    connection.close()


def run_client(*command: str | Path, **environment: str) -> None:
    finished = subprocess.run(command, env=isolated_environment() | environment, text=True, capture_output=True)
    assert (finished.returncode, finished.stdout) == (0, "ok\n"), finished.stderr


def test_node_postgres(server: Server) -> None:
    run_client("node", CLIENTS / "node.js", server.dsn, NODE_PATH=str(TOOLS / "node/node_modules"), TZ="UTC")


def test_jdbc(server: Server) -> None:
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/deltasql?user=tester"
    run_client("java", "-cp", f"{TOOLS}/jars/*", CLIENTS / "Jdbc.java", url)


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_sqlalchemy_and_pandas(server: Server, driver: str) -> None:
    engine = sa.create_engine(server.dsn.replace("postgresql:", f"postgresql+{driver}:"))
    frame = pd.DataFrame({"Şehir": ["İzmir", None], "n": [1, 2], "x": [0.5, None], "ok": [True, False]})
    frame["at"] = pd.to_datetime(["2024-02-29 01:02:03", "2025-01-01 00:00:00"])
    for mode in ("fail", "replace", "append"):
        frame.to_sql("cities", engine, if_exists=mode)
    twice = pd.concat([frame, frame]).sort_values("n").reset_index(drop=True)
    for read in (pd.read_sql("SELECT * FROM cities", engine), pd.read_sql_table("cities", engine)):
        read = read.drop(columns="index").sort_values("n").reset_index(drop=True)
        pd.testing.assert_frame_equal(read, twice, check_dtype=False)

    server.query("CREATE VIEW v AS SELECT n FROM cities; COMMENT ON TABLE cities IS 'Where we sell'")
    server.query("ALTER TABLE cities ADD CONSTRAINT counted CHECK (n > 0)")
    inspector, metadata = sa.inspect(engine), sa.MetaData()
    metadata.reflect(engine, views=True)
    assert sorted(metadata.tables) == ["cities", "v"]
    assert metadata.tables["cities"].comment == "Where we sell"
    types = [str(column.type) for column in metadata.tables["cities"].columns]
    assert types == ["BIGINT", "TEXT", "BIGINT", "DOUBLE PRECISION", "BOOLEAN", "TIMESTAMP"]
    assert [check["name"] for check in inspector.get_check_constraints("cities")] == ["counted"]
    assert "FROM cities" in inspector.get_view_definition("v")
    assert "public" in inspector.get_schema_names()
    engine.dispose()
