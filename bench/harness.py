"""What every suite shares: the settings, the engines, and the way that two of them are compared."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from peers import Binary, Launcher

from bench.answers import difference
from bench.data import Data
from bench.engines import Ours, Run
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
        """Runs both in turn, once to warm up and then for the record, checking every answer. Prints the result."""
        if not self.only.search(name):
            return []
        pairs = []
        for _ in range(self.runs + 1):
            try:
                pairs.append((ours(), peer()))
                fault = difference(sql, pairs[-1][0].answer, pairs[-1][1].answer)
            except psycopg.Error as error:
                fault = str(error)
            if fault:
                self.failures.append(f"{name}: {fault}")
                print(f"| {name} | {peer_name} | failed | | | | | |", flush=True)
                return []
        our_runs, peer_runs = zip(*pairs[1:], strict=True)
        result = Result(name, peer_name, Cost.median(our_runs), Cost.median(peer_runs))
        print(result.row(), flush=True)
        return [result]
