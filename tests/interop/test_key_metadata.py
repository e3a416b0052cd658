"""What clients are told of keys and indexes, and what other engines make of a table that has them."""

import subprocess
from pathlib import Path

import pyarrow as pa
import pyodbc
import pytest
import sqlalchemy as sa
from deltalake import DeltaTable, write_deltalake
from peers import TOOLS, Server, isolated_environment

SCHEMA = """
CREATE TABLE parent (a int, b int, PRIMARY KEY (b, a));
CREATE TABLE child (
  id int PRIMARY KEY, a int, b int, name text UNIQUE,
  CONSTRAINT up FOREIGN KEY (b, a) REFERENCES parent ON DELETE CASCADE);
CREATE INDEX recent ON child (lower(name), a DESC) WHERE b > 0;
"""


@pytest.fixture
def keyed(server: Server) -> Server:
    server.psql(SCHEMA)
    return server


def test_psql(keyed: Server) -> None:
    def described(command: str) -> list[str]:
        return [line.strip() for line in keyed.try_psql("-P", "tuples_only=off", "-c", command).stdout.splitlines()]

    reference = "FOREIGN KEY (b, a) REFERENCES parent(b, a) ON DELETE CASCADE"
    assert {
        '"child_pkey" PRIMARY KEY, btree (id)',
        '"child_name_key" UNIQUE CONSTRAINT, btree (name)',
        '"recent" btree (lower(name), a DESC) WHERE b > 0',
        f'"up" {reference}',
    } <= set(described(r"\d child"))
    assert f'TABLE "child" CONSTRAINT "up" {reference}' in described(r"\d parent")
    assert "(4 rows)" in described(r"\di")


def test_sqlalchemy(keyed: Server) -> None:
    engine = sa.create_engine(f"postgresql+psycopg://tester@127.0.0.1:{keyed.port}/deltasql")
    inspector = sa.inspect(engine)
    assert inspector.get_pk_constraint("parent")["constrained_columns"] == ["b", "a"]
    assert [key["column_names"] for key in inspector.get_unique_constraints("child")] == [["name"]]
    [up] = inspector.get_foreign_keys("child")
    assert (up["referred_table"], up["referred_columns"]) == ("parent", ["b", "a"])
    assert up["options"] == {"ondelete": "CASCADE"}
    name_key, recent = inspector.get_indexes("child")
    assert name_key["duplicates_constraint"] == "child_name_key"
    assert (recent["expressions"], recent["column_sorting"]) == (["lower(name)", "a"], {"a": ("desc",)})
    assert recent["dialect_options"]["postgresql_where"] == "(b > 0)"
    engine.dispose()


def test_jdbc(keyed: Server) -> None:
    url = f"jdbc:postgresql://127.0.0.1:{keyed.port}/deltasql?user=tester"
    command = ["java", "-cp", f"{TOOLS}/jars/*", str(Path(__file__).parent / "clients/JdbcKeys.java"), url]
    finished = subprocess.run(command, env=isolated_environment(), text=True, capture_output=True)
    assert sorted(finished.stdout.splitlines()) == [
        "child a",
        "child b",
        "child_name_key name A",
        "child_pkey id A",
        "parent_pkey a 2",
        "parent_pkey b 1",
        "recent a D",
        "recent lower(name) A",
        "up a parent_pkey a 0",
        "up b parent_pkey b 0",
    ], finished.stderr


def test_odbc(keyed: Server) -> None:
    target = f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={keyed.port};Database=deltasql;Uid=tester"
    connection = pyodbc.connect(target)
    cursor = connection.cursor()
    assert [key.column_name for key in cursor.primaryKeys("parent")] == ["b", "a"]
    assert [key.fkcolumn_name for key in cursor.foreignKeys(foreignTable="child")] == ["b", "a"]
    assert {index.index_name for index in cursor.statistics("child")} == {"child_pkey", "child_name_key", "recent"}
    connection.close()


def test_delta_rs_writes_the_table_and_keeps_its_keys(keyed: Server) -> None:
    [(location,)] = keyed.query("SELECT location FROM (DESCRIBE DETAIL parent) d")
    protocol = DeltaTable(location).protocol()
    assert (protocol.min_reader_version, protocol.min_writer_version) == (1, 2)
    columns = pa.schema([pa.field(name, pa.int32(), nullable=False) for name in "ab"])
    write_deltalake(location, pa.table({"a": [1, 1], "b": [2, 2]}, schema=columns), mode="append")
    assert keyed.query("SELECT count(*) FROM parent") == [(2,)]
    validated = keyed.try_psql("-c", "ALTER TABLE parent VALIDATE CONSTRAINT parent_pkey")
    assert "duplicated" in validated.stderr
