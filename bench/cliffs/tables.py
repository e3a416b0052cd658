"""The finder's tables: the same columns in each form of input, and a side for joins."""

import tempfile
from pathlib import Path

from bench.data import Data, generator, load_folder
from bench.engines import literal

FORMS = ("flat", "dictionary", "nullable")
ROWS_PER_SCALE = 2_000_000


def samples(rows: int, seed: str) -> str:
    return (Path(__file__).parent / "samples.sql").read_text().replace("$rows", str(rows)).replace("$seed", seed)


def definitions(rows: int, folder: Path) -> dict[str, str]:
    flat = literal(folder / "flat.parquet")
    columns = generator().sql(samples(10, "i")).columns[1:]
    holes = ", ".join(f"CASE WHEN draw(id, '{name}') % 5 > 0 THEN {name} END AS {name}" for name in columns)
    return {
        "flat": samples(rows, "i"),
        "dictionary": samples(rows, "hash(i) % 500"),
        "nullable": f"SELECT id, {holes} FROM {flat}",
        "trial": samples(500, "i"),
        # Each key is here once, and one in four of the samples' is missing.
        "side": f"""SELECT i AS key, 'customer-key-' || i AS key_text, i % 10 AS tenth, (hash(i) % 1000)::INT AS weight
            FROM range({rows // 8}) AS numbers(i) WHERE i % 4 <> 1 ORDER BY hash(i)""",
    }


def warehouse(data: Data, scale: float) -> Path:
    def make(target: Path) -> None:
        with tempfile.TemporaryDirectory(dir=data.root) as scratch:
            folder = Path(scratch)
            for name, query in definitions(int(scale * ROWS_PER_SCALE), folder).items():
                generator().execute(f"COPY ({query}) TO ? (FORMAT parquet)", [str(folder / f"{name}.parquet")])
            load_folder(folder, target)

    return data.cached(f"cliffs-sf{scale:g}", make)
