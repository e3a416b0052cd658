"""Real servers race for a few names, on disk and on MinIO, and other engines see tables come and go.

DELTASQL_NAME_SEEDS lengthens the races.
"""

import os
import subprocess

import pytest
from deltalake import DeltaTable, write_deltalake
from peers import ROOT, Binary, Minio, Server, isolated_environment


@pytest.mark.parametrize("store", ["disk", "minio"])
def test_races_for_names_with_kill_9(store: str, binary: Binary, minio: Minio, bucket: str) -> None:
    settings = {"DELTASQL_TEST_PROGRAM": str(binary.path)}
    if store == "minio":
        settings |= minio.environment | {"DELTASQL_TEST_WAREHOUSE": f"s3://{bucket}"}
    seeds = os.environ.get("DELTASQL_NAME_SEEDS", "1")
    run = subprocess.run(
        ["go", "test", "-count=1", "-v", "./tests/names", "-run", "TestRacesThroughRealServers", "-seeds", seeds],
        cwd=ROOT,
        env=isolated_environment() | settings,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "--- PASS: TestRacesThroughRealServers" in run.stdout


def test_delta_rs_sees_a_table_dropped_restored_and_followed(s3_server: Server, minio: Minio) -> None:
    path, options = f"{s3_server.warehouse}/t", minio.storage_options

    def rows() -> list[int]:
        return sorted(DeltaTable(path, storage_options=options).to_pyarrow_table()["n"].to_pylist())

    s3_server.query("CREATE TABLE t AS SELECT 1 AS n")
    write_deltalake(
        path, DeltaTable(path, storage_options=options).to_pyarrow_table(), mode="append", storage_options=options
    )
    s3_server.query("DROP TABLE t")
    assert not DeltaTable.is_deltatable(path, storage_options=options)
    s3_server.query("UNDROP TABLE t")
    assert rows() == [1, 1]
    s3_server.query("DROP TABLE t; CREATE TABLE t AS SELECT 2 AS n")
    assert rows() == [2]
