"""The real Spark with Delta Lake, in local mode, in a process of its own."""

import pickle
import subprocess
from pathlib import Path

from peers import START_SECONDS, TOOLS, isolated_environment

Row = tuple[object, ...]


class SparkError(Exception):
    """Spark refused a statement."""


class Spark:
    def __init__(self, folder: Path) -> None:
        home, worker = TOOLS / "spark", Path(__file__).with_name("spark_worker.py")
        python = home / "venv/bin/python"
        with (folder / "spark.log").open("w") as log:
            self.process = subprocess.Popen(
                [python, worker, home / "jars", folder],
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
