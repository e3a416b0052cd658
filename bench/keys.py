"""The suite of what a primary key costs, against ourselves without it."""

import random
import statistics
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import psycopg
from faulty_proxy import Proxy, proxy_to

from bench.engines import Ours, Run, literal
from bench.harness import Harness
from bench.queries import uploaded
from bench.report import Result
from bench.writes import ORDERS_CHECK, by_path, merge_statement, write_updates

COLUMNS = """o_orderkey bigint NOT NULL, o_custkey bigint, o_orderstatus text, o_totalprice numeric(15, 2),
    o_orderdate date, o_orderpriority text, o_clerk text, o_shippriority int, o_comment text"""
KEY = ", PRIMARY KEY (o_orderkey)"
ORDERS_PER_SCALE = 1_500_000
PROBES = 20


def load(ours: Ours, source: str, key: str) -> Run:
    ours.answer("DROP TABLE IF EXISTS t PURGE")
    ours.answer(f"CREATE TABLE t ({COLUMNS}{key})")
    run = ours.run(f"INSERT INTO t SELECT * FROM {source}")
    return replace(run, answer=ours.answer(ORDERS_CHECK))


def merge(ours: Ours, source: str, updates: Path, key: str) -> Run:
    load(ours, source, key)
    run = ours.run(merge_statement("t", updates))
    return replace(run, answer=ours.answer(ORDERS_CHECK))


def random_key(chance: random.Random, scale: float, taken: bool) -> int:
    """TPC-H uses the first 8 of every 32 order keys."""
    group = chance.randrange(int(ORDERS_PER_SCALE * scale) // 8)
    return 32 * group + chance.choice(range(1, 8) if taken else range(8, 32))


def traffic(ours: Ours, proxy: Proxy, key: int) -> tuple[int, int, bool]:
    """Inserts a key and rolls back. Returns the requests, the bytes that they read, and whether it was taken."""
    taken = True
    proxy.inject(None)
    with suppress(psycopg.errors.UniqueViolation), ours.connection.transaction(force_rollback=True):
        ours.answer(f"INSERT INTO t (o_orderkey) VALUES ({key})")
        taken = False
    return proxy.requests, proxy.reply_bytes, taken


def print_checks(harness: Harness, name: str, source: str) -> None:
    """The first check of a server also reads the log and the footers."""
    if not harness.only.search(name):
        return
    with harness.scratch() as folder:
        with harness.serve(folder) as loader:
            load(loader, source, KEY)
        with uploaded(harness, folder) as (minio, uri), proxy_to(minio.port) as proxy:
            print(f"\n| {name} | First: requests | KB | Median of {PROBES}: requests | KB |\n|---|--:|--:|--:|--:|")
            for title, taken in {"A free key": False, "A taken key": True}.items():
                chance = random.Random(1)
                with harness.serve(uri, minio.environment | {"AWS_ENDPOINT_URL": proxy.endpoint}) as ours:
                    probes = [traffic(ours, proxy, random_key(chance, harness.scale, taken)) for _ in range(PROBES)]
                requests, sizes, verdicts = zip(*probes, strict=True)
                if set(verdicts) != {taken}:
                    harness.failures.append(f"{name}: the wrong verdict on {title.lower()}")
                figures = [requests[0], sizes[0] / 1000, statistics.median(requests), statistics.median(sizes) / 1000]
                print(f"| {title} | {' | '.join(f'{figure:,.0f}' for figure in figures)} |", flush=True)


def keys(harness: Harness) -> list[Result]:
    warehouse = harness.data.warehouse("tpch", harness.scale)
    orders = by_path(warehouse / "orders")
    results = []
    with harness.scratch() as folder:
        updates, shuffled = folder / "updates.parquet", folder / "shuffled.parquet"
        write_updates(warehouse, updates)
        unsorted = f"read_parquet({literal(shuffled)})"
        with harness.serve(folder / "warehouse") as ours:
            ours.answer(f"COPY (SELECT * FROM {orders} ORDER BY o_custkey) TO {literal(shuffled)} (FORMAT parquet)")
            works = {
                "Loading orders with its key": partial(load, ours, orders),
                "Loading it out of key order": partial(load, ours, unsorted),
                "MERGE of 1% into orders with its key": partial(merge, ours, orders, updates),
            }
            for name, work in works.items():
                results += harness.compare(name, partial(work, KEY), "no key", partial(work, ""))
        print_checks(harness, f"Checking one key in SF{harness.scale:g}", orders)
        print_checks(harness, f"Checking one key in SF{harness.scale:g}, out of key order", unsorted)
    return results
