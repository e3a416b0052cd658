"""The suite that checks --memory-limit: right answers, with resident memory under one and a half times the limit."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import psycopg
from peers import Launcher, Server

from bench.answers import Answer, difference
from bench.data import table_files
from bench.engines import Ours, duck_answer, duck_views, literal, measure
from bench.harness import Harness
from bench.report import Result

LIMIT_MB = 512
CEILING_MB = LIMIT_MB * 3 // 2
CROWD = 30
CROWD_QUERIES = ["q09", "q13", "q18", "q21", "q01"]
SORT_KEYS = "l_shipdate, l_partkey, l_orderkey, l_linenumber"
TOTALS = """SELECT count(*), sum(l_orderkey), sum(l_partkey * l_linenumber), sum(l_quantity), sum(l_extendedprice),
    sum(length(l_comment) * (l_suppkey % 7)), max(l_shipdate) FROM {}"""
MERGE = """MERGE INTO lineitem t USING {} s ON t.l_orderkey = s.l_orderkey AND t.l_linenumber = s.l_linenumber
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
MERGED = "(FROM lineitem ANTI JOIN {0} USING (l_orderkey, l_linenumber) UNION ALL FROM {0})"


@dataclass(frozen=True)
class Trial:
    """One server for all the work, so that what earlier work leaves behind counts too."""

    harness: Harness
    server: Server
    ours: Ours

    def check(self, name: str, work: Callable[[], Answer], fault_in: Callable[[Answer], str | None]) -> None:
        if not self.harness.only.search(name):
            return
        try:
            run = measure(self.ours.pid, work)
            peak = run.memory / 2**20
            fault = f"{peak:.0f} MB were resident" if peak > CEILING_MB else fault_in(run.answer)
        except psycopg.Error as error:
            fault = str(error)
        if fault:
            self.harness.failures.append(f"{name}: {fault}")
            print(f"| {name} | | failed | | | | | |", flush=True)
        else:
            print(f"| {name} in {LIMIT_MB} MB | | {run.wall * 1000:.0f} | | | | | {peak:.0f} |", flush=True)

    def query(self, name: str, sql: str) -> None:
        self.check(name, partial(self.ours.answer, sql), lambda got: difference(sql, got, duck_answer(sql)))

    def crowd(self, queries: list[str]) -> None:
        answers: list[Answer] = []

        def client(number: int) -> Answer:
            ours = Ours(self.server)
            with closing(ours.connection):
                return ours.answer(queries[number % len(queries)])

        def work() -> Answer:
            with ThreadPoolExecutor(CROWD) as pool:
                answers.extend(pool.map(client, range(CROWD)))
            return answers[0]

        def fault_in(_: Answer) -> str | None:
            for first, sql in enumerate(queries):
                want = duck_answer(sql)
                for got in answers[first :: len(queries)]:
                    if fault := difference(sql, got, want):
                        return fault
            return None

        self.check(f"{CROWD} queries at once", work, fault_in)

    def sort(self, file: Path) -> None:
        def fault_in(_: Answer) -> str | None:
            rows = f"(SELECT ({SORT_KEYS}) AS key, lag(({SORT_KEYS})) OVER () AS before FROM {literal(file)})"
            if duck_answer(f"SELECT count(*) FROM {rows} WHERE key <= before").rows != [(0,)]:
                return "rows are out of order"
            return same_totals(literal(file), "lineitem")

        sql = f"COPY (SELECT * FROM lineitem ORDER BY {SORT_KEYS}) TO {literal(file)} (FORMAT parquet)"
        self.check("Sort of lineitem", partial(self.ours.answer, sql), fault_in)

    def write(self, name: str, sql: str, expected: str) -> None:
        def fault_in(_: Answer) -> str | None:
            duck_answer(duck_views({"written": table_files(Path(self.server.warehouse))["lineitem"]}))
            return same_totals("written", expected)

        self.check(name, partial(self.ours.answer, sql), fault_in)


def same_totals(got: str, want: str) -> str | None:
    return difference("", duck_answer(TOTALS.format(got)), duck_answer(TOTALS.format(want)))


def write_updates(lineitem: list[str], updates: Path) -> None:
    """One row in ten, spread over the table. A tenth of them are given keys that it lacks."""
    duckdb.read_parquet(lineitem).filter("hash(l_orderkey) % 10 = 0").project(
        "* REPLACE (if(hash(l_partkey) % 10 = 0, -l_orderkey, l_orderkey) AS l_orderkey,"
        " (l_quantity + 1)::DECIMAL(15, 2) AS l_quantity)"
    ).write_parquet(str(updates))


def limited(harness: Harness) -> list[Result]:
    original, queries = harness.data.warehouse("tpch", harness.scale), harness.data.queries("tpch")
    tables = table_files(original)
    duck_answer(duck_views(tables))
    with harness.scratch() as folder, Launcher(harness.binary, folder) as launch:
        warehouse, updates = folder / "warehouse", folder / "updates.parquet"
        shutil.copytree(original, warehouse, copy_function=lambda source, link: Path(link).hardlink_to(source))
        flags = [f"--memory-limit={LIMIT_MB}MB", f"--threads={harness.threads}", f"--temp-dir={folder}"]
        server = launch(warehouse, *flags, f"--allow={folder}")
        trial = Trial(harness, server, Ours(server))
        for name, sql in queries.items():
            trial.query(f"TPC-H {name}", sql)
        trial.crowd([queries[name] for name in CROWD_QUERIES])
        trial.sort(folder / "sorted.parquet")
        trial.write("ZORDER of lineitem", "OPTIMIZE lineitem ZORDER BY (l_partkey, l_shipdate)", "lineitem")
        name, source = "MERGE of 10% into lineitem", f"read_parquet({literal(updates)})"
        if harness.only.search(name):
            write_updates(tables["lineitem"], updates)
            trial.write(name, MERGE.format(source), MERGED.format(source))
    return []
