"""Runs in Spark's own environment: streams three batches into a file sink of each format, under a folder."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession


def main(folder: Path) -> None:
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.streaming.fileSink.log.compactInterval": "2",
    }
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    source = folder / "source"
    source.mkdir()
    for batch in range(3):
        (source / f"{batch}.csv").write_text(f"{batch},a/b c\n")
    for kind in ("parquet", "csv", "json"):
        rows = spark.readStream.schema("n bigint, k string").option("maxFilesPerTrigger", 1).csv(str(source))
        writer = rows.writeStream.format(kind).partitionBy("k").trigger(availableNow=True)
        writer.start(
            str(folder / kind), checkpointLocation=str(folder / f"{kind}-state"), header=True
        ).awaitTermination()
    spark.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
