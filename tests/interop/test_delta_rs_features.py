"""delta-rs reads what deltasql writes, writes to it, and deltasql reads that."""

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from peers import Server
from scenarios import SCENARIOS, Scenario, latest_version, unordered


def rows_of(data: pa.Table) -> list[str]:
    return unordered(list(row.values()) for row in data.to_pylist(maps_as_pydicts="strict"))


def read(table: DeltaTable, condition: str = "true") -> pa.Table:
    return pa.table(QueryBuilder().register("t", table).execute(f"SELECT * FROM t WHERE {condition}").read_all())


@pytest.mark.parametrize("scenario", [s for s in SCENARIOS if s.delta_rs_reads], ids=lambda s: s.name)
def test_delta_rs_reads_every_version(server: Server, scenario: Scenario) -> None:
    location = scenario.build(server)
    for version in range(scenario.first_readable, latest_version(server) + 1):
        ours = server.query(f"SELECT * FROM t VERSION AS OF {version}")
        assert rows_of(read(DeltaTable(location, version=version))) == unordered(ours), version
    for condition in scenario.filters:
        ours = server.query(f"SELECT * FROM t WHERE {condition}")
        assert rows_of(read(DeltaTable(location), condition)) == unordered(ours), condition


@pytest.mark.parametrize("scenario", [s for s in SCENARIOS if s.delta_rs_writes], ids=lambda s: s.name)
def test_delta_rs_continues(server: Server, scenario: Scenario) -> None:
    location = scenario.build(server)
    before = server.query("SELECT * FROM t")
    write_deltalake(location, read(DeltaTable(location)), mode="append")
    assert unordered(server.query("SELECT * FROM t")) == unordered(before + before)

    DeltaTable(location).delete("id = 2")
    DeltaTable(location).create_checkpoint()
    for statement in scenario.again:
        server.query(statement)
    kept = [row for row in before if row[0] not in (2, 4)]
    assert unordered(server.query("SELECT * FROM t")) == unordered(kept + kept) == rows_of(read(DeltaTable(location)))


def test_delta_rs_reads_the_change_feed(server: Server) -> None:
    location = next(s for s in SCENARIOS if s.name == "rewrites").build(server)
    columns = ["id", "name", "p", "_change_type", "_commit_version"]
    theirs = pa.table(DeltaTable(location).load_cdf(starting_version=0).read_all()).select(columns)
    assert rows_of(theirs) == unordered(server.query(f"SELECT {', '.join(columns)} FROM table_changes('t', 0)"))


def test_delta_rs_sees_the_application_version(server: Server) -> None:
    location = next(s for s in SCENARIOS if s.name == "cleaned").build(server)
    assert DeltaTable(location).transaction_version("loader") == 7
