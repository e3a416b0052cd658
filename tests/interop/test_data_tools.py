"""dlt, SQLMesh, Alembic, ADBC and Ibis: each runs one job against deltasql and PostgreSQL, and leaves equal tables."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from peers import TOOLS, Server
from postgres import postgres
from tool_runs import CLIENTS, Contents, assert_same, contents, dsn_of, run_tool, side_by_side

RunJob = Callable[..., dict[str, Contents]]


@pytest.fixture
def run_job(server: Server, tmp_path: Path) -> Iterator[RunJob]:
    with postgres() as connection:
        targets = {"deltasql": server.dsn, "postgres": dsn_of(connection)}

        def compare(script: str, schema: str = "public", ignored: tuple[str, ...] = ()) -> dict[str, Contents]:
            def run(name: str) -> dict[str, Contents]:
                (tmp_path / name).mkdir()
                run_tool(TOOLS / "etl/bin/python", CLIENTS / script, targets[name], cwd=tmp_path / name)
                return contents(targets[name], schema, ignored)

            ours, theirs = side_by_side(run, targets)
            assert_same(ours, theirs)
            return ours

        yield compare


def test_dlt_merges_nested_data_whose_schema_changes(run_job: RunJob, server: Server) -> None:
    random = ("_dlt_id", "_dlt_parent_id", "_dlt_root_id", "_dlt_load_id", "load_id", "inserted_at", "created_at")
    tables = run_job("dlt_job.py", "shop", (*random, "schema", "state", "version_hash"))
    assert tables["orders"].types.keys() >= {"customer__address__zip", "rating__v_text"}
    assert "discount__percent" in tables["orders__lines"].types
    assert tables["orders"].rows.total() == 47
    # Each line that is left belongs to its order's latest version.
    assert server.query("""
        SELECT count(*) FILTER (WHERE l.count = (o.raw ->> 'day')::int) = count(*) AND count(*) > 0
        FROM shop.orders__lines l LEFT JOIN shop.orders o ON o._dlt_id = l._dlt_parent_id""") == [(True,)]


def test_sqlmesh_plans_and_promotes(run_job: RunJob, server: Server) -> None:
    tables = run_job("sqlmesh_job.py", "shop")
    assert tables.keys() == {"prices", "sales", "last_sales", "item_history", "revenue", "total"}
    assert server.query("SELECT count(*), count(channel) FROM shop.sales") == [(100, 20)]
    assert server.query("SELECT to_regnamespace('shop__dev')") == [(None,)]


def test_alembic_migrates_both_ways_and_then_finds_nothing(run_job: RunJob, server: Server) -> None:
    tables = run_job("alembic_job.py", ignored=("token", "joined", "seen"))
    assert tables.keys() == {"alembic_version", "customers", "orders", "shops"}
    assert server.query("TABLE alembic_version") == [("v2",)]


def test_adbc_ingests_and_reads_arrow(run_job: RunJob) -> None:
    tables = run_job("adbc_job.py")
    assert {name: table.rows.total() for name, table in tables.items()} == {
        "readings": 20_000,
        "others": 2,
        "summary": 4,
    }


def test_ibis_builds_tables_from_expressions(run_job: RunJob) -> None:
    tables = run_job("ibis_job.py")
    assert tables["enriched"].rows.total() == 300
    assert tables["by_region"].types.keys() == {"month", "north", "south", "unknown"}
