"""The suite of statements that could take any memory or time: each must keep to --memory-limit, and heed a cancel."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg
from peers import Launcher

from bench.engines import Ours, literal, measure
from bench.harness import Harness
from bench.report import Result

LIMIT_MB = 256
CEILING_MB = 450
CANCEL_SECONDS = 0.1
# A statement that ends sooner is not worth cancelling.
LONG_SECONDS = 0.5
TOO_LARGE = "53200"
TIMED_OUT = "57014"


@dataclass(frozen=True)
class Case:
    """A statement that can be run twice. It gives `want`: the first value of its last row, its count, or a SQLSTATE."""

    name: str
    sql: str
    want: int | str
    setup: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    # The share of its time after which it is cancelled.
    cancel_at: float = 0.5


def total(n: int) -> int:
    return n * (n + 1) // 2


def made_values(scale: float) -> Iterator[Case]:
    n = int(4000 * scale)
    rows = f"generate_series(1, {n}) i"
    text = "repeat('x', 1000000 + i)"
    for name, size, each in [
        ("repeat", f"octet_length(upper({text}))", 1000000),
        ("lpad", "octet_length(lpad('', 1000000 + i, 'ab'))", 1000000),
        ("replace", "octet_length(replace(repeat('x', i) || 'y', 'y', repeat('z', 1000000)))", 1000000),
        ("a long constant", "octet_length(repeat('x', 1000000) || repeat('y', i))", 1000000),
        ("to_json", f"octet_length(to_json({text})::text)", 1000002),
        ("sequence", "cardinality(sequence(1, i + 200000))", 200000),
        ("array_fill", "cardinality(array_fill(i, ARRAY[i + 200000]))", 200000),
        ("string_to_array", "cardinality(string_to_array(repeat('a,', i + 50000), ','))", 50001),
        ("an array as text", "octet_length(array_fill(1, ARRAY[i + 50000])::text) / 2", 50000),
    ]:
        yield Case(name, f"SELECT sum({size}) FROM {rows}", n * each + total(n))
    yield Case("a wide filter", f"SELECT count(*) FROM {rows} WHERE upper({text}) > 'A'", n)
    condition = "upper(repeat('x', 1000000 + i + j)) > 'A'"
    yield Case("a wide join", f"SELECT count(*) FROM {rows} JOIN generate_series(1, {n}) j ON i = j AND {condition}", n)
    yield Case("a wide aggregate", f"SELECT octet_length(max({text})) FROM {rows}", 1000000 + n)
    yield Case("a wide result", f"SELECT i, {text} FROM {rows}", n)
    yield Case("80 MB to an array", "SELECT cardinality(string_to_array(repeat('a,', 40000000), ','))", TOO_LARGE)
    yield Case("40 MB to an array", "SELECT regexp_split_to_array(repeat('a,', 20000000), ',')", TOO_LARGE)
    largest = "SELECT repeat(i::text, 60000000) AS s FROM generate_series(1, 9) i"
    yield Case("the largest values", f"CREATE OR REPLACE TABLE largest AS {largest}", 9)


def stored_values(scale: float, folder: Path) -> Iterator[Case]:
    n = int(12800 * scale)
    rows = f"SELECT i, i % 97 AS k, repeat(md5(i::text), 6250) AS s FROM generate_series(1, {n}) i"
    wide = (f"CREATE TABLE IF NOT EXISTS wide AS {rows}",)
    same = (f"CREATE TABLE IF NOT EXISTS same AS SELECT repeat('x', 200000) AS s, i FROM generate_series(1, {n}) i",)
    lists = (f"CREATE TABLE lists AS SELECT array_fill(i, ARRAY[50000]) AS l FROM generate_series(1, {n}) i",)
    yield Case("CREATE TABLE AS of wide rows", f"CREATE OR REPLACE TABLE made AS {rows}", n)
    yield Case("a scan of wide rows", "SELECT sum(octet_length(upper(s))) FROM wide", n * 200000, wide)
    yield Case(
        "a wide dictionary", "SELECT sum(octet_length(s || 'y' || left(i::text, 0))) FROM same", n * 200001, same
    )
    yield Case("a scan of long lists", "SELECT sum(l[50000]) FROM lists", total(n), lists)
    yield Case("a sort of wide rows", "SELECT i, s FROM wide ORDER BY -i", 1, wide)
    yield Case("a wide sort key", "SELECT count(*) FROM (SELECT i FROM wide ORDER BY upper(s) OFFSET 1) t", n - 1, wide)
    yield Case("ZORDER of wide rows", "OPTIMIZE wide ZORDER BY (k, i)", "", wide)
    yield Case("UPDATE of wide rows", "UPDATE wide SET s = upper(s) WHERE i % 2 = 0", n // 2, wide)
    yield Case(
        "UPDATE in a wide dictionary", "UPDATE same SET s = s || 'y' WHERE i % 1000 = 1", (n + 999) // 1000, same
    )
    for kind in ["csv", "json"]:
        file = literal(folder / f"wide.{kind}")
        export = f"COPY wide TO {file} (FORMAT {kind})"
        yield Case(f"wide rows to {kind}", export, n, wide)
        target = f"CREATE TABLE from_{kind} (LIKE wide)"
        yield Case(
            f"wide rows from {kind}", f"COPY from_{kind} FROM {file} (FORMAT {kind})", n, (*wide, export, target)
        )
    noise = " || ".join(f"sha512((i || '{part}')::bytea)" for part in range(4))
    random = f"SELECT {noise} AS b FROM generate_series(1, {n * 800}) i"
    yield Case("a temporary table", f"CREATE TEMP TABLE t AS {random}", n * 800, between=("DROP TABLE t",))


def operators(scale: float) -> Iterator[Case]:
    n = int(2560000 * scale)
    rows = f"(SELECT i, lpad(i::text, 1000, '0') AS s FROM generate_series(1, {n}) i) t"
    few = "(SELECT j, lpad(j::text, 1000, '0') AS r FROM generate_series(1, 3) j) u"
    queries: list[tuple[str, str, int | str]] = [
        (
            "one window partition",
            f"SELECT count(*) FROM (SELECT s, lag(s) OVER (ORDER BY -i) p FROM {rows}) w WHERE p > s",
            n - 1,
        ),
        (
            "one frame's distinct count",
            f"SELECT max(c) FROM (SELECT count(DISTINCT s) OVER (ORDER BY i) c FROM {rows}) w",
            n,
        ),
        (
            "one frame's quantile",
            f"SELECT max(q)::bigint FROM (SELECT quantile_disc(s, 1) OVER (ORDER BY i) q FROM {rows}) w",
            n,
        ),
        (
            "one frame's mode",
            f"SELECT max(m)::bigint FROM (SELECT mode(s) OVER (ORDER BY i / {n}) m FROM {rows}) w",
            1,
        ),
        (
            "many frames' lists",
            f"SELECT max(cardinality(l)) FROM (SELECT array_agg(s) OVER (ORDER BY i) l FROM {rows} WHERE i <= 2200) w",
            min(n, 2200),
        ),
        ("one percentile", f"SELECT (percentile_disc(1) WITHIN GROUP (ORDER BY s))::bigint FROM {rows}", n),
        ("one ordered aggregate", f"SELECT first(s ORDER BY -i)::bigint FROM {rows}", n),
        ("many lists", f"SELECT sum(cardinality(l)) FROM (SELECT array_agg(s) l FROM {rows} GROUP BY i % 500) g", n),
        ("one list", f"SELECT cardinality(array_agg(s)) FROM {rows}", TOO_LARGE),
        ("mixed DISTINCT", f"SELECT count(DISTINCT s) + count(DISTINCT i) + count(*) FROM {rows}", 3 * n),
        (
            "one join key",
            f"SELECT count(*) FROM {rows} FULL JOIN {rows}2 ON t.i / {n} = t2.i - 1 AND t.s < t2.s",
            2 * n,
        ),
        ("a nested loop", f"SELECT count(*) FROM {few} LEFT JOIN {rows} ON strpos(s, r) > 0", 3),
        ("NOT IN", f"SELECT count(*) FROM {few} WHERE r || 'x' NOT IN (SELECT s FROM {rows})", 3),
        ("IN as a value", f"SELECT sum((r IN (SELECT s FROM {rows}))::int) FROM {few}", 3),
        (
            "a recursive UNION",
            f"WITH RECURSIVE r AS (SELECT i, s FROM {rows} WHERE i <= {n // 8} UNION"
            f" SELECT i + {n // 8}, s FROM r WHERE i <= {n // 8 * 7}) SELECT count(*) FROM r",
            n // 8 * 8,
        ),
    ]
    for name, sql, want in queries:
        yield Case(name, sql, want)
    target = ("CREATE OR REPLACE TABLE target (i int, s text)",)
    # Its rows are sent after the commit, which a cancel cannot undo.
    yield Case("RETURNING", f"INSERT INTO target SELECT * FROM {rows} RETURNING 1, s", 1, target, cancel_at=0.05)
    keyed = ("CREATE OR REPLACE TABLE keyed (i int, s text PRIMARY KEY)",)
    upsert = f"INSERT INTO keyed SELECT * FROM {rows} ON CONFLICT DO NOTHING"
    yield Case("ON CONFLICT", upsert, n, keyed, keyed)
    # Marks take a bit for each row, so this is the least input that has them spill.
    many = int(400000000 * scale) // 4000
    masked = (
        "CREATE OR REPLACE TABLE marked TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
        f" AS SELECT j::smallint FROM generate_series(1, {many}) i, generate_series(1, 4000) j",
    )
    yield Case("the marks of a DELETE", "DELETE FROM marked WHERE j % 2000 = 0", 2 * many, masked, masked)


def long_statements(scale: float) -> Iterator[Case]:
    one = ("CREATE TABLE IF NOT EXISTS one AS SELECT 1 AS a",)
    joins = " ".join(f"JOIN one t{i} ON t{i}.a = t{i - 1}.a" for i in range(1, 400))
    yield Case("400 joins", f"SELECT count(*) FROM one t0 {joins}", 1, one)
    subqueries = ", ".join(f"(SELECT max(a) FROM one WHERE a <= t.a + {i})" for i in range(400))
    yield Case("400 subqueries", f"SELECT {subqueries} FROM one t", 1, one)
    ctes = ", ".join(f"c{i} AS (SELECT a + 1 AS a FROM c{i - 1})" for i in range(1, 2000))
    yield Case("2,000 CTEs", f"WITH c0 AS (SELECT a FROM one), {ctes} SELECT a FROM c1999", 2000, one)
    for name, test in [
        ("a slow pattern", "LIKE '%' || repeat('a_', 100000) || 'b%'"),
        ("a slow regular expression", "~ (repeat('(a|aa){0,200}', 5) || '[bc]')"),
    ]:
        yield Case(name, f"SET statement_timeout = '1s'; SELECT repeat('a', 10000000) {test}", TIMED_OUT)
    endless = "n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n), m(j) AS (SELECT i FROM n UNION ALL SELECT j FROM m)"
    yield Case("an endless recursion", f"WITH RECURSIVE {endless} SELECT j FROM m LIMIT 5", 5)
    n = int(300000 * scale)
    values = ", ".join(f"({i}, 'row {i}', 0.5)" for i in range(n))
    listed = ("CREATE OR REPLACE TABLE listed (i int, s text, f float8)",)
    yield Case("long VALUES", f"INSERT INTO listed VALUES {values}", n, listed)


def outcome(ours: Ours, sql: str) -> int | str:
    """Takes a result a row at a time, so that the client holds none of it."""
    try:
        with ours.connection.cursor() as cursor:
            if not sql.startswith(("SELECT", "WITH")) and "RETURNING" not in sql:
                count = cursor.execute(sql.encode()).rowcount
                return "" if sql.startswith("OPTIMIZE") else count
            return int(deque(cursor.stream(sql.encode()), maxlen=1)[0][0])
    except psycopg.Error as error:
        return error.sqlstate or str(error)


def cancel_delay(ours: Ours, work: Callable[[], int | str], after: float) -> float:
    """Returns how long the work went on after a cancel."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        wait([running], after)
        start = time.perf_counter()
        ours.connection.cancel_safe()
        running.result()
        return time.perf_counter() - start


def check(ours: Ours, case: Case) -> tuple[str, str | None]:
    """Returns the row to print, and what is wrong."""
    work = partial(outcome, ours, case.sql)
    got: list[int | str] = []
    run = measure(ours.pid, lambda: got.append(work()))
    peak, delay = run.memory / 2**20, 0.0
    if got == [case.want] and run.wall > LONG_SECONDS:
        for sql in case.between:
            ours.answer(sql)
        delay = cancel_delay(ours, work, run.wall * case.cancel_at)
    row = f"| {case.name}, cancelled in {delay * 1000:.0f} ms | | {run.wall * 1000:.0f} | | | | | {peak:.0f} |"
    if got != [case.want]:
        return row, f"got {got[0]}, not {case.want}"
    if peak > CEILING_MB:
        return row, f"{peak:.0f} MB were resident"
    return row, f"a cancel took {delay * 1000:.0f} ms" if delay > CANCEL_SECONDS else None


@contextmanager
def limited_server(harness: Harness, folder: Path) -> Iterator[Ours]:
    flags = [f"--memory-limit={LIMIT_MB}MB", f"--threads={harness.threads}", f"--temp-dir={folder}"]
    with Launcher(harness.binary, folder) as launch:
        ours = Ours(launch(folder / "warehouse", *flags, f"--allow={folder}"))
        with closing(ours.connection):
            yield ours


def unbounded(harness: Harness) -> list[Result]:
    """At scale 1, the inputs are ten times the limit."""
    with harness.scratch() as folder:
        serve = partial(limited_server, harness, folder)
        scale = harness.scale
        for case in [*made_values(scale), *stored_values(scale, folder), *operators(scale), *long_statements(scale)]:
            if not harness.only.search(case.name):
                continue
            # What the setup leaves in memory is not the statement's.
            with serve() as ours:
                for sql in case.setup:
                    ours.answer(sql)
            with serve() as ours:
                row, fault = check(ours, case)
            print(row, flush=True)
            if fault:
                harness.failures.append(f"{case.name}: {fault}")
    return []
