"""The suite of small transactions, against PostgreSQL on the same disk. Both sync before they answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import psycopg
from pgbench import SUMS, pgbench, run_clients
from postgres import postgres
from psycopg.rows import TupleRow

from bench.engines import NO_ANSWER, Run
from bench.harness import Harness
from bench.report import Result

Connection = psycopg.Connection[TupleRow]

CLIENTS = 16
ROWS = 100_000
TIMED_TRANSACTIONS = 1000
ANY_ROW = f"\\set id random(1, {ROWS})\n"
INSERT = "INSERT INTO items VALUES (:id, 0, 'new')"
ADDED_ROWS = f"SELECT count(DISTINCT id) - {ROWS} FROM items"


def address(connection: Connection) -> str:
    info = connection.info
    return f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"


def create_items(connection: Connection) -> None:
    connection.execute("DROP TABLE IF EXISTS items")
    connection.execute("CREATE TABLE items (id bigint PRIMARY KEY, n int, name text)")
    connection.execute(f"INSERT INTO items SELECT i, 0, 'item ' || i FROM generate_series(1, {ROWS}) i".encode())
    connection.execute("ANALYZE items")


def create_bank(connection: Connection) -> None:
    pgbench(address(connection), "--initialize", "--quiet")


@dataclass(frozen=True)
class Workload:
    name: str
    # Empty for pgbench's own.
    script: str
    # Counts, in the tables, the transactions that committed.
    count: str = ""
    create: Callable[[Connection], None] = create_items


WORKLOADS = [
    Workload("Point SELECT", ANY_ROW + "SELECT n, name FROM items WHERE id = :id"),
    Workload(
        "INSERT of rising keys",
        f"\\set turn :turn + 1\n\\set id {ROWS} + :turn * {CLIENTS} + :client_id\n{INSERT}",
        ADDED_ROWS,
    ),
    Workload("INSERT of random keys", f"\\set id random({ROWS + 1}, {2**62})\n{INSERT}", ADDED_ROWS),
    Workload("Single-row UPDATE", ANY_ROW + "UPDATE items SET n = n + 1 WHERE id = :id", "SELECT sum(n) FROM items"),
    Workload(
        "TPC-B",
        "",
        f"SELECT count(*) FROM pgbench_history, ({SUMS}) s(a, t, b, h) WHERE a = h AND t = h AND b = h",
        create_bank,
    ),
]


def run_workload(harness: Harness, workload: Workload, connection: Connection) -> Run:
    workload.create(connection)
    options = ["--no-vacuum", "--protocol=prepared", "--define=turn=0", f"--time={harness.seconds}"]
    report = run_clients(address(connection), CLIENTS, *options, script=workload.script)
    if workload.count:
        [(stored,)] = connection.execute(workload.count.encode()).fetchall()
        if stored != report.transactions:
            raise psycopg.Error(f"{report.transactions} transactions were acknowledged, and {stored} are stored")
    return Run(TIMED_TRANSACTIONS / report.per_second, math.nan, math.nan, NO_ANSWER)


def print_shares(results: list[Result]) -> None:
    print("\n| Work | Ours, per second | PostgreSQL, per second | Share of its rate |\n|---|--:|--:|--:|")
    for result in results:
        rates = (f"{TIMED_TRANSACTIONS / cost.wall:,.0f}" for cost in (result.ours, result.peer))
        print(f"| {result.name} | {' | '.join(rates)} | {1 / result.ratio:.3f} |")
    print(flush=True)


def against_postgres(harness: Harness) -> list[Result]:
    results = []
    with harness.scratch() as folder, harness.serve(folder) as ours, postgres(durable_in=harness.data.root) as peer:
        for workload in WORKLOADS:
            results += harness.compare(
                workload.name,
                partial(run_workload, harness, workload, ours.connection),
                f"PostgreSQL {peer.info.server_version // 10_000}",
                partial(run_workload, harness, workload, peer),
            )
    print_shares(results)
    return results
