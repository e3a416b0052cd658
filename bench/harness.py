"""What every suite shares: the settings, the engines, and the way that two of them are compared."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from peers import Binary, Launcher

from bench.answers import difference
from bench.data import Data
from bench.engines import Ours, PeerError, Run
from bench.report import Cost, Result


@dataclass
class Harness:
    binary: Binary
    data: Data
    threads: int
    runs: int
    scale: float
    only: re.Pattern[str]
    seconds: int = 10
    by_cpu: bool = False
    list_skipped: bool = False
    failures: list[str] = field(default_factory=list)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the same disk as the data."""
        self.data.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.data.root, prefix=".") as folder:
            yield Path(folder)

    @contextmanager
    def serve(self, warehouse: str | Path, environment: dict[str, str] | None = None) -> Iterator[Ours]:
        with self.scratch() as logs, Launcher(self.binary, logs) as launch:
            flags = ["--threads", str(self.threads), "--allow", str(self.data.root)]
            ours = Ours(launch(warehouse, *flags, environment=environment))
            with closing(ours.connection):
                yield ours

    def compare(
        self, name: str, ours: Callable[[], Run], peer_name: str, peer: Callable[[], Run], sql: str = ""
    ) -> list[Result]:
        return self.race(name, ours, {peer_name: peer}, sql)

    def race(
        self, name: str, ours: Callable[[], Run], peers: Mapping[str, Callable[[], Run]], sql: str = ""
    ) -> list[Result]:
        """Runs all in turn, once to warm up and then for the record, and prints a result for each peer.

        Every answer is checked against the first peer's. Another peer that fails or differs drops out.
        """
        if not self.only.search(name):
            return []
        judge, *others = peers
        our_runs: list[Run] = []
        peer_runs: dict[str, list[Run]] = {peer_name: [] for peer_name in peers}
        for _ in range(self.runs + 1):
            try:
                our_runs.append(ours())
                peer_runs[judge].append(peers[judge]())
                fault = difference(sql, our_runs[-1].answer, peer_runs[judge][-1].answer)
            except psycopg.Error as error:
                fault = str(error)
            if fault:
                self.failures.append(f"{name}: {fault}")
                print(f"| {name} | {judge} | failed | | | | | |", flush=True)
                return []
            for other in [other for other in others if other in peer_runs]:
                try:
                    peer_runs[other].append(peers[other]())
                    fault = difference(sql, peer_runs[other][-1].answer, peer_runs[judge][-1].answer)
                except PeerError as error:
                    fault = str(error)
                if fault:
                    del peer_runs[other]
                    print(f"| {name} | {other} | | left out: {fault.splitlines()[0][:80]} | | | | |", flush=True)
        cost = Cost.median(our_runs[1:])
        results = [Result(name, peer_name, cost, Cost.median(runs[1:])) for peer_name, runs in peer_runs.items()]
        print(*(result.row() for result in results), sep="\n", flush=True)
        return results
