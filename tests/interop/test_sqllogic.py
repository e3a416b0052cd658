"""The SQL cases that need a real PostgreSQL, or minutes."""

import os
import subprocess
from pathlib import Path

import pytest
from postgres import postgres


def expect_pass(test: str, *flags: str, **variables: str) -> None:
    run = subprocess.run(
        ["go", "test", "-count=1", "-v", "-run", test, "./tests/sqllogic", *flags],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"--- PASS: {test}" in run.stdout


def test_cases_hold_on_postgresql() -> None:
    with postgres() as connection:
        address = f"postgresql://{connection.info.user}@127.0.0.1:{connection.info.port}/postgres?sslmode=disable"
        expect_pass("TestCasesHoldOnPostgreSQL", DELTASQL_TEST_POSTGRES=address)


@pytest.mark.usefixtures("corpus")
def test_the_corpus_of_sqllogictest() -> None:
    expect_pass("TestCorpus", "-corpus")
