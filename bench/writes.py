"""The suite of writes, against delta-rs. Each run starts from a fresh copy of its table."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from bench.answers import Answer
from bench.data import link_table, table_files
from bench.engines import Run, duck_answer, identifier, literal, start_peer
from bench.harness import Harness
from bench.report import Result

ZORDER_COLUMNS = ["l_partkey", "l_shipdate"]
WITH_VECTORS = "ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
LINEITEM_CHECK = "SELECT count(*), sum(l_partkey), max(l_comment) FROM t"
ORDERS_CHECK = "SELECT count(*), sum(o_orderkey), sum(o_totalprice), max(o_comment) FROM t"


@dataclass(frozen=True)
class Write:
    name: str
    # The table that the work starts from, if any.
    original: Path | None
    # Our statement, in which {table} stands for the table.
    sql: str
    peer: Callable[[Path], None]
    check: str
    # What we do to the table before the clock starts.
    preparation: str = ""


def by_path(table: Path) -> str:
    return f"delta.{identifier(table)}"


def copy_table(source: Path, table: Path) -> None:
    write_deltalake(table, DeltaTable(source).scan())


def merge(updates: Path, table: Path) -> None:
    source = pq.read_table(updates)
    merger = DeltaTable(table).merge(source, "t.o_orderkey = s.o_orderkey", source_alias="s", target_alias="t")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


def compact(table: Path) -> None:
    DeltaTable(table).optimize.compact()


def zorder(table: Path) -> None:
    DeltaTable(table).optimize.z_order(ZORDER_COLUMNS)


def checked(run: Run, table: Path, check: str) -> Run:
    """Gives a run the answer that delta-rs reads from its table, and removes the table."""
    rows = pa.table(QueryBuilder().register("t", DeltaTable(table)).execute(check).read_all())
    shutil.rmtree(table)
    return replace(run, answer=Answer(rows.column_names, [tuple(row.values()) for row in rows.to_pylist()]))


def write_updates(warehouse: Path, updates: Path) -> None:
    """One order in a hundred, spread over the table. A tenth of them are given keys that it lacks."""
    duckdb.read_parquet(table_files(warehouse)["orders"]).filter("hash(o_orderkey) % 100 = 0").project(
        "* REPLACE (if(hash(o_custkey) % 10 = 0, -o_orderkey, o_orderkey) AS o_orderkey,"
        " (o_totalprice + 1)::DECIMAL(15, 2) AS o_totalprice)"
    ).write_parquet(str(updates))


def merge_statement(table: str, updates: Path) -> str:
    return (
        f"MERGE INTO {table} t USING read_parquet({literal(updates)}) s ON t.o_orderkey = s.o_orderkey"
        " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )


def all_writes(harness: Harness, warehouse: Path, updates: Path) -> list[Write]:
    lineitem, orders = warehouse / "lineitem", warehouse / "orders"
    upsert = Write(
        "MERGE of 1% into orders",
        orders,
        merge_statement("{table}", updates),
        partial(merge, updates),
        ORDERS_CHECK,
    )
    copy = f"CREATE TABLE {{table}} AS SELECT * FROM {by_path(lineitem)}"
    sort = f"OPTIMIZE {{table}} ZORDER BY ({', '.join(ZORDER_COLUMNS)})"
    return [
        Write("CREATE TABLE AS of lineitem", None, copy, partial(copy_table, lineitem), LINEITEM_CHECK),
        upsert,
        replace(upsert, name="The same MERGE with deletion vectors", preparation=WITH_VECTORS),
        Write("Compacting 1,000 files", harness.data.small_files(1000), "OPTIMIZE {table}", compact, ORDERS_CHECK),
        Write("ZORDER of lineitem", lineitem, sort, zorder, LINEITEM_CHECK),
    ]


def compare_write(harness: Harness, write: Write, folder: Path) -> list[Result]:
    table = folder / "table"
    sizes = {}

    def attempt(engine: str, work: Callable[[], Run]) -> Run:
        shutil.rmtree(table, ignore_errors=True)
        if write.original:
            link_table(write.original, table)
        run = work()
        sizes[engine] = sum(file.stat().st_size for file in table.glob("*.parquet"))
        return checked(run, table, write.check)

    with harness.serve(folder / "warehouse") as ours, start_peer(harness.threads) as peer:

        def our_work() -> Run:
            ours.answer(write.preparation.replace("{table}", by_path(table)))
            return ours.run(write.sql.replace("{table}", by_path(table)))

        theirs = partial(attempt, "peer", partial(peer.run, write.peer, table))
        results = harness.compare(write.name, partial(attempt, "ours", our_work), "delta-rs", theirs)
    if write.original:
        return results
    return [replace(r, name=f"{r.name} (files: {sizes['ours'] / sizes['peer']:.2f})") for r in results]


def writes(harness: Harness) -> list[Result]:
    warehouse = harness.data.warehouse("tpch", harness.scale)
    with harness.scratch() as folder:
        write_updates(warehouse, folder / "updates.parquet")
        cases = all_writes(harness, warehouse, folder / "updates.parquet")
        return [result for write in cases for result in compare_write(harness, write, folder)]


def csv_load(harness: Harness) -> list[Result]:
    """lineitem from CSV into a Delta table, against DuckDB's copy of it to Parquet."""
    source = f"SELECT * FROM read_csv({literal(harness.data.lineitem_csv(harness.scale))})"
    with harness.scratch() as folder, harness.serve(folder / "warehouse") as ours, start_peer(harness.threads) as duck:
        table, file = folder / "table", literal(folder / "copy.parquet")

        def our_load() -> Run:
            return checked(ours.run(f"CREATE TABLE {by_path(table)} AS {source}"), table, LINEITEM_CHECK)

        def their_load() -> Run:
            run = duck.run(duck_answer, f"COPY ({source}) TO {file}")
            return replace(run, answer=duck_answer(f"WITH t AS (FROM read_parquet({file})) {LINEITEM_CHECK}"))

        return harness.compare("Loading lineitem from CSV", our_load, "DuckDB", their_load)
