"""Every TPC-H and TPC-DS query of the corpus gives DuckDB's answer, from Delta tables that delta-rs wrote."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import pytest
from peers import Binary, Launcher

from bench.answers import Answer, difference
from bench.data import load_folder, table_files
from bench.engines import Ours, duck_answer, duck_views

QUERIES = [("tpch", number) for number in range(1, 23)] + [("tpcds", number) for number in range(1, 100)]


@pytest.fixture(scope="module")
def engines(binary: Binary, corpus: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[str], Ours]]:
    """Points both engines at a benchmark's tables."""
    folder = tmp_path_factory.mktemp("tpc")
    with Launcher(binary, folder) as launch:

        @cache
        def load(benchmark: str) -> tuple[Ours, str]:
            load_folder(next((corpus / benchmark).glob("sf*")), folder / benchmark)
            return Ours(launch(folder / benchmark)), duck_views(table_files(folder / benchmark))

        def use(benchmark: str) -> Ours:
            ours, views = load(benchmark)
            duck_answer(views)
            return ours

        yield use


@pytest.mark.parametrize(("benchmark", "number"), QUERIES)
def test_answer_is_duckdbs(engines: Callable[[str], Ours], corpus: Path, benchmark: str, number: int) -> None:
    sql = (corpus / benchmark / "queries" / f"q{number:02}.sql").read_text()
    assert difference(sql, engines(benchmark).answer(sql), duck_answer(sql)) is None


@pytest.mark.parametrize(
    ("order", "rows", "same"),
    [
        ("", [(2, 3.0), (1, 2.0), (1, 1.0)], True),
        ("ORDER BY a", [(1, 2.0), (1, 1.0 + 1e-8), (2, 3.0)], True),
        ("ORDER BY a", [(2, 3.0), (1, 1.0), (1, 2.0)], False),
        ("ORDER BY a", [(1, 1.0), (1, 2.0), (2, 4.0)], False),
        ("ORDER BY a LIMIT 3", [(1, 1.0), (1, 2.0), (2, 4.0)], True),
        ("ORDER BY a LIMIT 3", [(1, 1.0), (1, 1.0), (2, 3.0)], False),
        ("ORDER BY a, -b LIMIT 3", [(1, 1.0), (1, 2.0), (2, 4.0)], False),
        ("", [(1, 1.0), (1, 2.0), (2, None)], False),
    ],
)
def test_only_ties_may_differ(order: str, rows: list[tuple[object, ...]], same: bool) -> None:
    want = Answer(["a", "b"], [(1, 1.0), (1, 2.0), (2, 3.0)])
    assert (difference(f"SELECT a, b FROM t {order}", Answer(want.columns, rows), want) is None) == same
