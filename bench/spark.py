"""The suite against a warm Spark with Delta Lake: the example jobs, and the writes that delta-rs lacks."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from peers import ROOT
from spark_peer import Spark

from bench.answers import Answer
from bench.data import link_table, write_table
from bench.engines import Run, measure
from bench.harness import Harness
from bench.report import Result
from bench.writes import ORDERS_CHECK, WITH_VECTORS, checked, write_updates

EXAMPLES = ROOT / "examples"


@dataclass(frozen=True)
class Engine:
    pid: int
    answer: Callable[[str], Answer]

    def run(self, statements: Sequence[str]) -> Run:
        """Times statements, and answers with the rows of the last."""
        return measure(self.pid, lambda: [self.answer(sql) for sql in statements][-1])


@contextmanager
def start_spark(folder: Path, threads: int) -> Iterator[Engine]:
    """Code generation and the JIT are on. The counts of partitions, whose defaults suit a cluster, suit one machine."""
    spark = Spark(
        folder,
        {
            "spark.master": f"local[{threads}]",
            "spark.driver.memory": "4g",
            "spark.sql.shuffle.partitions": str(threads),
            "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(threads),
            "spark.databricks.delta.snapshotPartitions": str(threads),
        },
    )
    try:
        [(pid,)] = spark.query("SELECT reflect('java.lang.ProcessHandle', 'current')")
        yield Engine(int(str(pid)), lambda sql: Answer([], spark.query(sql)))
    finally:
        spark.stop()


@dataclass(frozen=True)
class Job:
    """An example, whose twin in Spark SQL has the same name in spark_jobs."""

    name: str
    script: str
    csv: str
    # A query that both engines run afterwards, on what they wrote.
    check: str = ""


JOBS = [
    Job("Upsert and look back", "upsert.sql", "", 'SELECT * FROM delta.:"table" ORDER BY id'),
    Job("CSV to a folder and back", "csv_round_trip.sql", "cities.csv"),
    Job(
        "Partition, compact and ZORDER",
        "layout.sql",
        "pantry.csv",
        "SELECT count(*), min(FOODNAME), (SELECT count(*) FROM food_by_group) FROM food",
    ),
]


def statements(script: str, **variables: object) -> list[str]:
    """Splits a script, and fills in its psql variables with quotes that both engines read."""

    def value(found: re.Match[str]) -> str:
        quote = "'" if found[1] == "'" else "`"
        text = str(variables[found[2]])
        if re.search(r"['`\\]", text):
            raise ValueError(f"the two engines would read the quotes or backslashes in {text} differently")
        return quote + text + quote

    parts = re.sub(r"(?m)^--.*", "", script).split(";")
    return [re.sub(r""":(['"])(\w+)\1""", value, part) for part in parts if part.strip()]


def run_job(engine: Engine, scripts: Path, job: Job, scratch: Path) -> Run:
    folder = tempfile.mkdtemp(dir=scratch)
    fill = partial(statements, table=f"{folder}/table", folder=f"{folder}/out/", csv=scratch / job.csv)
    run = engine.run(fill((scripts / job.script).read_text()))
    written = [row for sql in fill(job.check) for row in engine.answer(sql).rows]
    return replace(run, answer=Answer([], run.answer.rows + written))


@dataclass(frozen=True)
class Write:
    """Statements on `orders`, which both engines take as they are."""

    name: str
    preparation: str
    sql: str


TABLE = 'delta.:"table"'
VECTORS = WITH_VECTORS.format(table=TABLE)
WRITES = [
    Write(
        "MERGE of 1% with deletion vectors",
        VECTORS,
        f'MERGE INTO {TABLE} t USING delta.:"updates" s ON t.o_orderkey = s.o_orderkey'
        " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    ),
    Write(
        "UPDATE of 1% with deletion vectors",
        VECTORS,
        f"UPDATE {TABLE} SET o_totalprice = o_totalprice + 1 WHERE o_custkey % 100 = 1",
    ),
    Write("DELETE of 1% with deletion vectors", VECTORS, f"DELETE FROM {TABLE} WHERE o_custkey % 100 = 1"),
    Write("Clustering orders", f"ALTER TABLE {TABLE} CLUSTER BY (o_custkey, o_orderdate)", f"OPTIMIZE {TABLE}"),
]


def run_write(engine: Engine, write: Write, orders: Path, updates: Path) -> Run:
    # Spark caches a table's log by its path, so each run has a new one.
    table = Path(tempfile.mkdtemp(dir=updates.parent)) / "table"
    link_table(orders, table)
    fill = partial(statements, table=table, updates=updates)
    engine.run(fill(write.preparation))
    run = engine.run(fill(write.sql))
    commits = len(list(table.glob("_delta_log/*.json")))
    [totals] = checked(run, table, ORDERS_CHECK).answer.rows
    return replace(run, answer=Answer([], [(*totals, commits)]))


def against_spark(harness: Harness) -> list[Result]:
    warehouse = harness.data.warehouse("tpch", harness.scale)
    results = []
    with (
        harness.scratch() as scratch,
        harness.serve(scratch / "warehouse") as server,
        start_spark(scratch, harness.threads) as spark,
    ):
        ours, updates = Engine(server.pid, server.answer), scratch / "updates"
        write_updates(warehouse, scratch / "updates.parquet")
        write_table(scratch / "updates.parquet", updates)
        for source in EXAMPLES.glob("*.csv"):
            (scratch / source.name).write_bytes(source.read_bytes())
        for job in JOBS:
            theirs = partial(run_job, spark, Path(__file__).with_name("spark_jobs"), job, scratch)
            results += harness.compare(job.name, partial(run_job, ours, EXAMPLES, job, scratch), "Spark", theirs)
        for write in WRITES:
            attempt = partial(run_write, write=write, orders=warehouse / "orders", updates=updates)
            results += harness.compare(write.name, partial(attempt, ours), "Spark", partial(attempt, spark))
    return results
