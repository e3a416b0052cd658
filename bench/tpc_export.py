"""Writes what DuckDB's TPC extensions supply: the queries, and TPC-DS's tables as Parquet.

It runs under the DuckDB release for which PyPI has those extensions, not the one that is measured.
"""

import sys
from importlib.resources import files
from pathlib import Path

import duckdb


def main(benchmark: str, folder: Path, scale: float | None) -> None:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    extension = next(Path(str(files(f"duckdb_extension_{benchmark}"))).rglob("*.duckdb_extension"))
    connection.load_extension(str(extension))
    if scale is None:
        for number, text in connection.sql(f"FROM {benchmark}_queries()").fetchall():
            (folder / f"q{number:02}.sql").write_text(text)
        return
    connection.execute("CALL dsdgen(sf = ?)", [scale])
    for (table,) in connection.sql("SHOW TABLES").fetchall():
        connection.table(table).write_parquet(str(folder / f"{table}.parquet"))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if sys.argv[3:] else None)
