"""The suites of queries, against DuckDB on the tables' Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from peers import TOOLS, Minio
from pyarrow.fs import copy_files

from bench import fusion
from bench.data import table_files
from bench.engines import Ours, Peer, duck_answer, duck_views, literal, start_peer
from bench.harness import Harness
from bench.report import Result, geometric_mean, total

TITLES = {
    "tpch": "TPC-H",
    "tpcds": "TPC-DS",
    "weblog": "Web log",
    "h2o": "H2O",
    "clicks": "Clicks",
    "everyday": "Everyday",
}


def run_queries(harness: Harness, title: str, benchmark: str, ours: Ours, duck: Peer, peer_name: str) -> list[Result]:
    results = []
    for name, sql in harness.data.queries(benchmark).items():
        theirs = partial(duck.run, duck_answer, sql)
        results += harness.compare(f"{title} {name}", partial(ours.run, sql), peer_name, theirs, sql)
    return [geometric_mean(title, results), total(title, results)] if results else []


def local(benchmark: str, harness: Harness, remark: str = "") -> list[Result]:
    warehouse = harness.data.warehouse(benchmark, harness.scale)
    with harness.serve(warehouse) as ours, start_peer(harness.threads) as duck:
        duck.run(duck_answer, duck_views(table_files(warehouse)))
        title = f"{TITLES[benchmark]} SF{harness.scale:g}{remark}"
        return run_queries(harness, title, benchmark, ours, duck, "DuckDB")


def against_two(benchmark: str, harness: Harness) -> list[Result]:
    """A suite against DuckDB, and against whichever of DuckDB and DataFusion is faster on each query."""
    warehouse = harness.data.warehouse(benchmark, harness.scale)
    title = f"{TITLES[benchmark]} SF{harness.scale:g}"
    races = []
    with harness.serve(warehouse) as ours, start_peer(harness.threads) as duck, start_peer(harness.threads) as other:
        duck.run(duck_answer, duck_views(table_files(warehouse)))
        other.run(fusion.prepare, harness.threads, warehouse)
        for name, sql in harness.data.queries(benchmark).items():
            peers = {
                "DuckDB": partial(duck.run, duck_answer, sql),
                "DataFusion": partial(other.run, fusion.answer, sql),
            }
            if results := harness.race(f"{title} {name}", partial(ours.run, sql), peers, sql):
                races.append(results)
    if not races:
        return []
    ducks = [results[0] for results in races]
    faster = [replace(min(results, key=lambda result: result.peer.wall), peer_name="The faster") for results in races]
    return [geometric_mean(title, ducks), geometric_mean(title, faster), total(title, ducks)]


def one_thread(harness: Harness) -> list[Result]:
    """TPC-H on one thread. A ratio above that of the tpch suite means that we gain more from threads."""
    return local("tpch", replace(harness, threads=1), " on one thread")


@contextmanager
def uploaded(harness: Harness, warehouse: Path) -> Iterator[tuple[Minio, str]]:
    """Starts MinIO with a copy of a warehouse, and gives its URI."""
    with harness.scratch() as folder:
        minio = Minio(folder)
        try:
            bucket = minio.new_bucket()
            copy_files(str(warehouse), bucket, destination_filesystem=minio.filesystem)
            yield minio, f"s3://{bucket}"
        finally:
            minio.stop()


def from_minio(harness: Harness) -> list[Result]:
    """TPC-H from S3, against the DuckDB release for which PyPI has the httpfs extension."""
    warehouse = harness.data.warehouse("tpch", harness.scale)
    packages = next((TOOLS / "venv15").glob("lib/*/site-packages"))
    httpfs = next(packages.rglob("httpfs.duckdb_extension"))
    with (
        uploaded(harness, warehouse) as (minio, uri),
        harness.serve(uri, minio.environment) as ours,
        start_peer(harness.threads, packages) as duck,
    ):
        tables = {
            name: [f"{uri}/{name}/{Path(file).name}" for file in files]
            for name, files in table_files(warehouse).items()
        }
        duck.run(
            duck_answer,
            f"""LOAD {literal(httpfs)};
            CREATE SECRET (TYPE s3, KEY_ID {literal(minio.access_key)}, SECRET {literal(minio.secret_key)},
                ENDPOINT '127.0.0.1:{minio.port}', URL_STYLE 'path', USE_SSL false);
            {duck_views(tables)}""",
        )
        return run_queries(harness, f"TPC-H SF{harness.scale:g} from MinIO", "tpch", ours, duck, "DuckDB 1.5")
