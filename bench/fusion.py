"""DataFusion, as it runs inside a peer's process."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from bench.answers import Answer
from bench.engines import PeerError

if TYPE_CHECKING:
    from datafusion import SessionContext


@cache
def session() -> "SessionContext":
    # Imported here, so that the other peers' processes do not count its memory.
    from datafusion import SessionContext

    return SessionContext()


def prepare(threads: int, warehouse: Path) -> None:
    """Names each table's folder, all of whose Parquet files are in its only version."""
    session().sql(f"SET datafusion.execution.target_partitions = {threads}")
    for table in warehouse.iterdir():
        session().register_parquet(table.name, table)


def answer(sql: str) -> Answer:
    try:
        table = session().sql(sql).to_arrow_table()
    except Exception as error:  # It raises no narrower class.
        raise PeerError(str(error)) from None
    return Answer(table.column_names, list(zip(*(column.to_pylist() for column in table.columns), strict=True)))
