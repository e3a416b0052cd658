"""The benchmark's own suites run, with right answers, on a few rows."""

import re
from pathlib import Path

import pytest
from peers import Binary

from bench import queries
from bench.cliffs import finder
from bench.data import Data
from bench.harness import Harness


def tiny(binary: Binary, folder: Path, only: str) -> Harness:
    return Harness(binary, Data(folder), threads=2, runs=1, scale=0.001, only=re.compile(only), list_skipped=True)


@pytest.mark.parametrize("suite", ["h2o", "clicks", "everyday"])
def test_suite_has_duckdbs_answers(binary: Binary, tmp_path: Path, suite: str) -> None:
    harness = tiny(binary, tmp_path, "")
    against_duck, against_faster, _ = queries.against_two(suite, harness)
    assert harness.failures == []
    assert f"mean of {len(harness.data.queries(suite))} " in against_duck.name
    assert against_faster.peer.wall <= against_duck.peer.wall


def test_finder_times_or_names_each_entry(binary: Binary, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    harness = tiny(binary, tmp_path, r"^(upper|initcap|to_hex|corr|lag|cast\(date|full join|frame range)")
    finder.find(harness)
    printed = capsys.readouterr().out
    assert harness.failures == []
    for timed in "upper(text) dictionary", "cast(date,text) nullable", "full join at many flat", "lag(word) over few":
        assert f"| {timed} " in printed
    assert "initcap(text): not shared" in printed
    assert "to_hex(integer) flat: differing by dialect" in printed
