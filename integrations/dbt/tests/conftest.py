"""Points dbt's own adapter tests at the server on DELTASQL_PORT, through the adapter in DELTASQL_ADAPTER."""

import gc
import os
import re
from collections.abc import Iterator

import pytest
from dbt_common.behavior_flags import BehaviorFlagRendered

pytest_plugins = ["dbt.tests.fixtures.project"]


@pytest.fixture(scope="session", autouse=True)
def quick_starts() -> Iterator[None]:
    """dbt starts hundreds of times, and much of a start is collecting garbage and naming a module for a warning."""
    gc.freeze()
    gc.set_threshold(100_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BehaviorFlagRendered, "_default_source", staticmethod(lambda: "dbt.adapters"))
        yield


@pytest.fixture(scope="class")
def dbt_profile_target() -> dict[str, str | int]:
    return {
        "type": os.environ["DELTASQL_ADAPTER"],
        "host": "127.0.0.1",
        "port": int(os.environ["DELTASQL_PORT"]),
        "user": "tester",
        "pass": "",
        "dbname": "deltasql",
        "threads": 4,
    }


@pytest.fixture(scope="class")
def logs_dir(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """Keeps dbt's logs out of the source tree."""
    folder = str(tmp_path_factory.mktemp("logs"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DBT_LOG_PATH", folder)
        yield folder


def pytest_runtest_call(item: pytest.Function) -> None:
    """Four tests compare SQL text. Where dbt-postgres creates and then inserts, the adapter has one statement."""
    expected = item.funcargs.get("expected_sql")
    if isinstance(expected, str) and os.environ["DELTASQL_ADAPTER"] == "deltasql":
        replacing = expected.replace("create table", "create or replace table")
        item.funcargs["expected_sql"] = re.sub(r";\s*insert into <model_identifier> \([^)]*\)", "as", replacing)
