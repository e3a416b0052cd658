"""Runs a data tool against deltasql and PostgreSQL, and reads back what it made."""

import subprocess
from collections import Counter
from collections.abc import Callable, Container, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psycopg
from peers import isolated_environment
from psycopg.rows import TupleRow, dict_row
from psycopg.sql import SQL, Identifier

CLIENTS = Path(__file__).parent / "clients"

NO_TRACKING = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def run_tool(*command: str | Path, cwd: Path, environment: dict[str, str] | None = None) -> str:
    """The output of a program that must succeed. What it keeps in the user's home goes to its folder."""
    env = isolated_environment() | NO_TRACKING | {"HOME": str(cwd), "TZ": "UTC"} | (environment or {})
    # Otherwise each start compiles some thousand modules.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    finished = subprocess.run(
        command, cwd=cwd, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL
    )
    assert finished.returncode == 0, finished.stdout[-20_000:]
    return finished.stdout


def side_by_side(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """The tools keep one core busy each, and the servers next to none."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, items))


def dsn_of(connection: psycopg.Connection[TupleRow]) -> str:
    info = connection.info
    return f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"


@dataclass
class Contents:
    """A table or view, whatever the order of its columns and rows."""

    kind: str
    types: dict[str, str]
    rows: Counter[frozenset[tuple[str, object]]]


def hashable(value: object) -> object:
    return repr(value) if isinstance(value, list | dict) else value


def contents(dsn: str, schema: str, ignored: Container[str] = ()) -> dict[str, Contents]:
    """Every table and view of a schema, without the columns that a tool fills with times or random IDs."""
    listing = """
        SELECT table_name, table_type, column_name, data_type
        FROM information_schema.tables JOIN information_schema.columns USING (table_schema, table_name)
        WHERE table_schema = %s"""
    found: dict[str, Contents] = {}
    with psycopg.connect(dsn) as connection:
        for table, kind, column, data_type in connection.execute(listing, [schema]):
            found.setdefault(table, Contents(kind, {}, Counter())).types[column] = data_type
        for table, held in found.items():
            for row in connection.cursor(row_factory=dict_row).execute(
                SQL("TABLE {}").format(Identifier(schema, table))
            ):
                held.rows[frozenset((name, hashable(value)) for name, value in row.items() if name not in ignored)] += 1
    return found


def assert_same(ours: dict[str, Contents], theirs: dict[str, Contents]) -> None:
    assert ours.keys() == theirs.keys(), ours.keys() ^ theirs.keys()
    for name, expected in theirs.items():
        got = ours[name]
        assert (got.kind, got.types) == (expected.kind, expected.types), (name, got.types, expected.types)
        extra, missing = got.rows - expected.rows, expected.rows - got.rows
        assert not extra and not missing, f"{name} has {list(extra)[:2]}, and lacks {list(missing)[:2]}"
