"""Runs in Spark's own environment: answers pickled SQL on standard input with pickled rows or an error."""

import json
import os
import pickle
import sys
from pathlib import Path

from pyspark.sql import SparkSession


def main(jars: Path, folder: Path, tuning: dict[str, str]) -> None:
    # The JVM inherits the standard streams, and must not write between the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": str(jars / "*"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.warehouse.dir": str(folder),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.codegen.cache.maxEntries": "2000",
        "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    }
    spark = SparkSession.builder.config(map=settings | tuning).getOrCreate()
    requests = open(sys.stdin.fileno(), "rb")
    while requests.peek():
        reply: list[tuple[object, ...]] | str
        try:
            reply = [tuple(row.asDict(recursive=True).values()) for row in spark.sql(pickle.load(requests)).collect()]
        except Exception as error:
            reply = str(error)[:3000]
        pickle.dump(reply, replies)
        replies.flush()
    spark.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3]))
