"""The SQL cases that claim PostgreSQL's answers get them from a real server."""

import os
import subprocess
from pathlib import Path

from postgres import postgres


def test_cases_hold_on_postgresql() -> None:
    with postgres() as connection:
        address = f"postgresql://{connection.info.user}@127.0.0.1:{connection.info.port}/postgres?sslmode=disable"
        run = subprocess.run(
            ["go", "test", "-count=1", "-v", "-run", "TestCasesHoldOnPostgreSQL", "./tests/sqllogic"],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"DELTASQL_TEST_POSTGRES": address},
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "--- PASS: TestCasesHoldOnPostgreSQL" in run.stdout
