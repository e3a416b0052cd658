"""Finds a way to run each entry on both engines, times it, and ranks the results."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain

import duckdb
import psycopg

from bench.answers import difference
from bench.cliffs import calls, shapes, syntax, tables
from bench.cliffs.dialect import known_difference
from bench.cliffs.entry import Entry, digest
from bench.data import table_files
from bench.engines import Ours, Peer, duck_answer, duck_views, start_peer
from bench.harness import Harness
from bench.report import Cost, Result, geometric_mean

CLIFF_RATIO = 1.25
CLIFF_SECONDS = 0.02
# How many calls that we run DuckDB may refuse before a signature counts as ours alone.
MAX_REFUSALS = 4


@dataclass(frozen=True)
class Timed:
    result: Result
    sql: str


@dataclass
class Finder:
    harness: Harness
    ours: Ours
    duck: Peer
    timed: list[Timed] = field(default_factory=list)
    # The name of an entry, what became of it, and why.
    remarks: list[tuple[str, str, str]] = field(default_factory=list)
    identities: set[str] = field(default_factory=set)

    def seconds(self, cost: Cost) -> float:
        return cost.cpu if self.harness.by_cpu else cost.wall

    def ratio(self, result: Result) -> float:
        return self.seconds(result.ours) / self.seconds(result.peer)

    def is_cliff(self, result: Result, ratio: float = CLIFF_RATIO) -> bool:
        return self.seconds(result.ours) > CLIFF_SECONDS and self.ratio(result) > ratio

    def settle(self, entry: Entry) -> tuple[str, str] | None:
        """The digests, ours and DuckDB's, of the first candidate that both run on a few rows."""
        verdict, reason = ("not callable", "no arguments fit") if entry.is_shared else ("not shared", "no such name")
        refusals = 0
        for query in entry.candidates:
            try:
                typed = f"SELECT CAST(pg_typeof(x) AS text) FROM ({query}) results LIMIT 1".replace("$t", "trial")
                type_name = str(self.ours.answer(f"SELECT ({typed})").rows[0][0] or "bigint")
                ours, theirs = digest(query, type_name, False), digest(entry.duck or query, type_name, True)
                self.ours.answer(ours.replace("$t", "trial"))
                self.duck.run(duck_answer, theirs.replace("$t", "trial"))
                return ours, theirs
            except psycopg.Error as error:
                if verdict == "not callable":
                    reason = str(error)
            except duckdb.Error as error:
                verdict, reason = "not shared", str(error)
                refusals += 1
                if refusals == MAX_REFUSALS:
                    break
        self.remarks.append((entry.name, verdict, reason.splitlines()[0]))
        return None

    def time(self, name: str, ours: str, theirs: str) -> None:
        """Runs an entry once, and again for the record if it comes near to being a cliff."""
        try:
            ours_first, theirs_first = self.ours.run(ours), self.duck.run(duck_answer, theirs)
        except (psycopg.Error, duckdb.Error) as error:
            self.harness.failures.append(f"{name}: {str(error).splitlines()[0]}")
            return
        if fault := difference("", ours_first.answer, theirs_first.answer):
            if reason := known_difference(name):
                self.remarks.append((name, "differing by dialect", reason))
            else:
                self.harness.failures.append(f"{name}: {fault}\n    {ours}")
        result = Result(name, "DuckDB", Cost.median([ours_first]), Cost.median([theirs_first]))
        if self.is_cliff(result, ratio=1):
            pairs = [(self.ours.run(ours), self.duck.run(duck_answer, theirs)) for _ in range(self.harness.runs)]
            result = Result(name, "DuckDB", *(Cost.median(runs) for runs in zip(*pairs, strict=True)))
        self.timed.append(Timed(result, ours))

    def visit(self, entry: Entry) -> None:
        forms = [form for form in entry.forms if self.harness.only.search(f"{entry.name} {form}")]
        if not forms or entry.identity in self.identities:
            return
        if digests := self.settle(entry):
            self.identities.add(entry.identity or entry.name)
            for form in forms:
                self.time(f"{entry.name} {form}", *(sql.replace("$t", form) for sql in digests))

    def report(self) -> list[Result]:
        ranked = sorted(self.timed, key=lambda timed: -self.ratio(timed.result))
        cliffs = [timed for timed in ranked if self.is_cliff(timed.result)]
        for timed in ranked:
            print(timed.result.row() + (" CLIFF" if timed in cliffs else ""))
        print("", *(f"{timed.result.name}: {' '.join(timed.sql.split())}" for timed in cliffs), sep="\n")
        if self.harness.list_skipped:
            print("", *(": ".join(remark) for remark in self.remarks), sep="\n")
        counts = Counter(verdict for _, verdict, _ in self.remarks)
        tally = "".join(f", {count} {verdict}" for verdict, count in sorted(counts.items()))
        print(f"\n{len(ranked)} entries timed, {len(cliffs)} cliffs{tally}.")
        results = [timed.result for timed in ranked]
        return [geometric_mean(f"Cliffs SF{self.harness.scale:g}", results)] if results else []


def find(harness: Harness) -> list[Result]:
    warehouse = tables.warehouse(harness.data, harness.scale)
    with harness.serve(warehouse) as ours, start_peer(harness.threads) as duck:
        duck.run(duck_answer, duck_views(table_files(warehouse)))
        finder = Finder(harness, ours, duck)
        listed = duck.run(duck_answer, "SELECT DISTINCT function_name FROM duckdb_functions()").answer
        for entry in chain(calls.entries({name for (name,) in listed.rows}), syntax.entries(), shapes.entries()):
            finder.visit(entry)
    return finder.report()
