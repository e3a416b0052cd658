"""Generates the data sets once, as warehouses of Delta tables that delta-rs writes with its defaults."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, convert_to_deltalake, write_deltalake
from peers import TOOLS

HERE = Path(__file__).parent
ROWS_PER_FAKE_FILE = 1000
ROWS_PER_SCALE = 10_000_000


@cache
def generator() -> duckdb.DuckDBPyConnection:
    """The DuckDB that makes tables, with draw(row, column) for a repeatable random number."""
    connection = duckdb.connect()
    # Hashed once, the columns of a row would share their low bits.
    connection.execute("""SET enable_progress_bar = false;
        CREATE MACRO draw(a, b) AS hash(hash(a, b)), (a, b, c) AS hash(hash(hash(a, b), c))""")
    return connection


def write_table(source: Path, table: Path) -> None:
    """Copies a Parquet file into a Delta table."""
    file = pq.ParquetFile(source)
    write_deltalake(table, pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches()))


def link_table(original: Path, table: Path) -> None:
    """Copies a table by hard links, since no write changes a file."""
    shutil.copytree(original, table, copy_function=lambda source, link: Path(link).hardlink_to(source))


def load_folder(sources: Path, warehouse: Path) -> None:
    for source in sorted(sources.glob("*.parquet")):
        write_table(source, warehouse / source.stem)


def table_files(warehouse: Path) -> dict[str, list[str]]:
    """The data files of each table, which is what DuckDB reads."""
    return {log.parent.name: DeltaTable(log.parent).file_uris() for log in sorted(warehouse.glob("*/_delta_log"))}


def read_queries(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text() for path in sorted(folder.glob("*.sql"))}


def export(benchmark: str, folder: Path, *scale: str) -> None:
    subprocess.run([TOOLS / "venv15/bin/python", HERE / "tpc_export.py", benchmark, folder, *scale], check=True)


@dataclass(frozen=True)
class Data:
    """A folder of data sets, each made when it is first asked for."""

    root: Path

    def cached(self, name: str, make: Callable[[Path], None]) -> Path:
        folder = self.root / name
        if not folder.exists():
            print(f"generating {folder}", file=sys.stderr)
            unfinished = self.root / f".{name}"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(folder)
        return folder

    def queries(self, benchmark: str) -> dict[str, str]:
        if (own := HERE / benchmark / "queries").exists():
            return read_queries(own)
        return read_queries(self.cached(f"{benchmark}-queries", lambda folder: export(benchmark, folder)))

    def warehouse(self, benchmark: str, scale: float) -> Path:
        def make(warehouse: Path) -> None:
            with tempfile.TemporaryDirectory(dir=self.root) as scratch:
                generate(benchmark, scale, Path(scratch))
                load_folder(Path(scratch), warehouse)

        return self.cached(f"{benchmark}-sf{scale:g}", make)

    def lineitem_csv(self, scale: float) -> Path:
        def make(folder: Path) -> None:
            files = table_files(self.warehouse("tpch", scale))["lineitem"]
            duckdb.read_parquet(files).write_csv(str(folder / "lineitem.csv"))

        return self.cached(f"csv-sf{scale:g}", make) / "lineitem.csv"

    def small_files(self, count: int) -> Path:
        """A table of `orders`, in as many files."""

        def make(table: Path) -> None:
            orders = DeltaTable(self.warehouse("tpch", 1) / "orders").to_pyarrow_table()
            size = orders.num_rows // count
            for i in range(count):
                pq.write_table(orders.slice(i * size, size), table / f"part-{i:05}.parquet")
            convert_to_deltalake(table)

        return self.cached(f"small-files-{count}", make)

    def long_log(self, count: int) -> Path:
        """A checkpointed table that lists as many files, of which only the one with the lowest ids exists."""

        def make(table: Path) -> None:
            write_deltalake(table, pa.table({"id": range(ROWS_PER_FAKE_FILE)}))
            with (table / "_delta_log" / f"{1:020}.json").open("w") as commit:
                commit.writelines(json.dumps({"add": fake_file(i)}) + "\n" for i in range(1, count))
            DeltaTable(table).create_checkpoint()

        return self.cached(f"long-log-{count}", make)


def fake_file(number: int) -> dict[str, object]:
    first = number * ROWS_PER_FAKE_FILE
    stats = {
        "numRecords": ROWS_PER_FAKE_FILE,
        "minValues": {"id": first},
        "maxValues": {"id": first + ROWS_PER_FAKE_FILE - 1},
        "nullCount": {"id": 0},
    }
    return {
        "path": f"part-{number:08}.parquet",
        "partitionValues": {},
        "size": 8000,
        "modificationTime": 0,
        "dataChange": True,
        "stats": json.dumps(stats),
    }


def generate(benchmark: str, scale: float, folder: Path) -> None:
    """Writes a benchmark's tables as Parquet files."""
    if benchmark == "tpch":
        command = [str(TOOLS / "venv/bin/tpchgen-cli"), "parquet", "--scale-factor", f"{scale:g}"]
        subprocess.run([*command, "--output-dir", str(folder)], check=True)
    elif benchmark == "tpcds":
        export(benchmark, folder, f"{scale:g}")
    else:
        for table, template in read_queries(HERE / benchmark).items():
            query = template.replace("$rows", str(int(scale * ROWS_PER_SCALE)))
            generator().execute(f"COPY ({query}) TO ? (FORMAT parquet)", [str(folder / f"{table}.parquet")])
