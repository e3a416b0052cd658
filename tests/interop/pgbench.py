"""Runs PostgreSQL's pgbench against any server, and reads its report."""

import re
import subprocess
from dataclasses import dataclass

import psycopg
from peers import isolated_environment
from postgres import postgres_programs

# The TPC-B script adds each amount to all four tables.
SUMS = """SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
    (SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history)"""


@dataclass(frozen=True)
class Report:
    transactions: int
    per_second: float


def pgbench(dsn: str, *options: str, script: str = "") -> str:
    """Returns what it printed. It passes over some errors, but none is passed over here."""
    command = [str(postgres_programs() / "pgbench"), *options, *(["--file=-"] if script else []), dsn]
    finished = subprocess.run(
        command, input=script + "\n", env=isolated_environment(), text=True, capture_output=True, timeout=600
    )
    if finished.returncode != 0 or "error" in finished.stderr.lower():
        raise psycopg.Error(finished.stderr)
    return finished.stdout


def run_clients(dsn: str, clients: int, *options: str, script: str = "") -> Report:
    """Fails if any transaction does."""
    printed = pgbench(dsn, f"--client={clients}", *options, script=script)
    figures = dict(re.findall(r"^([a-z ]+?)(?::| =) ([\d.]+)", printed, re.M))
    if figures["number of failed transactions"] != "0":
        raise psycopg.Error(printed)
    return Report(int(figures["number of transactions actually processed"]), float(figures["tps"]))
