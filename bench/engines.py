"""The engines, each in a process of its own, so that its CPU time and memory can be read from outside."""

import ctypes
import math
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

import duckdb
from peers import Server, isolated_environment
from psycopg import sql as quoting

from bench.answers import Answer


@dataclass(frozen=True)
class Run:
    """One execution: seconds, seconds, bytes, and what it returned."""

    wall: float
    cpu: float
    memory: float
    answer: Answer


NO_ANSWER = Answer([], [])


class PeerError(Exception):
    """A peer cannot run a query."""


def literal(text: object) -> str:
    """Quotes a path or other text for SQL."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: object) -> str:
    return quoting.Identifier(str(name)).as_string()


def cpu_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    if failure := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(failure, os.strerror(failure))
    return time.clock_gettime(clock.value)


def measure(pid: int, work: Callable[[], Answer | None]) -> Run:
    process = Path(f"/proc/{pid}")
    (process / "clear_refs").write_text("5")  # Resets the peak of resident memory.
    cpu, wall = cpu_seconds(pid), time.perf_counter()
    answer = work()
    wall, cpu = time.perf_counter() - wall, cpu_seconds(pid) - cpu
    peak = int(re.findall(r"VmHWM:\s*(\d+) kB", (process / "status").read_text())[0])
    return Run(wall, cpu, peak * 1024, answer or NO_ANSWER)


class Ours:
    """One connection to a server."""

    def __init__(self, server: Server) -> None:
        self.pid = server.process.pid
        self.connection = server.connect()
        self.connection.prepare_threshold = None

    def answer(self, sql: str) -> Answer:
        cursor = self.connection.execute(sql.encode())
        if cursor.description is None:
            return NO_ANSWER
        return Answer([column.name for column in cursor.description], cursor.fetchall())

    def run(self, sql: str) -> Run:
        return measure(self.pid, lambda: self.answer(sql))


@cache
def duck() -> duckdb.DuckDBPyConnection:
    """This process's DuckDB, with PostgreSQL's null ordering and division. Like us, it caches footers but not data."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("""
        SET default_null_order = 'nulls_last_on_asc_first_on_desc'; SET integer_division = true; SET TimeZone = 'UTC';
        SET parquet_metadata_cache = true; SET enable_external_file_cache = false; SET enable_progress_bar = false""")
    return connection


def duck_answer(sql: str) -> Answer:
    cursor = duck().execute(sql)
    return Answer([column[0] for column in cursor.description or []], cursor.fetchall())


def duck_views(tables: Mapping[str, list[str]]) -> str:
    """The statements that name each table's Parquet files."""
    return ";".join(
        f"CREATE OR REPLACE VIEW {identifier(name)} AS FROM read_parquet([{', '.join(map(literal, files))}])"
        for name, files in tables.items()
    )


def measure_here(work: Callable[..., Answer | None], *args: object) -> Run:
    return measure(os.getpid(), lambda: work(*args))


@dataclass(frozen=True)
class Peer:
    """A Python process that runs DuckDB or delta-rs, and times itself."""

    pool: ProcessPoolExecutor

    def run(self, work: Callable[..., Answer | None], *args: object) -> Run:
        return self.pool.submit(measure_here, work, *args).result()


@contextmanager
def start_peer(threads: int, packages: Path | None = None) -> Iterator[Peer]:
    """Starts a peer, whose imports come from `packages` first."""
    search_path = [str(packages), *sys.path] if packages else sys.path
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with patch.object(sys, "path", search_path), patch.dict(os.environ, TOKIO_WORKER_THREADS=str(threads)):
            Peer(pool).run(duck_answer, f"SET threads = {threads}")
        yield Peer(pool)


def run_program(*command: str | Path) -> Run:
    """Measures a whole process, whose answer is its last line. Its peak memory would include ours, so it has none."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=isolated_environment(), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        lines = process.stdout.read().splitlines()
        usage = os.wait4(process.pid, 0)[2]
    answer = Answer(["line"], [(line,) for line in lines[-1:]])
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, math.nan, answer)
