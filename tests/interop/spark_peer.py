"""The real Spark with Delta Lake, in local mode, in a process of its own."""

import json
import pickle
import subprocess
from collections.abc import Mapping
from pathlib import Path

from peers import START_SECONDS, TOOLS, isolated_environment

Row = tuple[object, ...]

# On tables of a few rows, compiling costs more than it saves.
SMALL_TABLES = {
    "spark.master": "local[2]",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
}


class SparkError(Exception):
    """Spark refused a statement."""


class Spark:
    def __init__(self, folder: Path, tuning: Mapping[str, str] = SMALL_TABLES) -> None:
        home, worker = TOOLS / "spark", Path(__file__).with_name("spark_worker.py")
        python = home / "venv/bin/python"
        with (folder / "spark.log").open("w") as log:
            self.process = subprocess.Popen(
                [python, worker, home / "jars", folder, json.dumps(tuning)],
                cwd=folder,
                env=isolated_environment()
                | {"TZ": "UTC", "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def query(self, sql: str) -> list[Row]:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        pickle.dump(sql, self.process.stdin)
        self.process.stdin.flush()
        reply: list[Row] | str = pickle.load(self.process.stdout)
        if isinstance(reply, str):
            raise SparkError(f"{sql}\n{reply}")
        return reply

    def stop(self) -> None:
        self.process.communicate(timeout=START_SECONDS)
