"""Whichever request to MinIO goes wrong, a table is at its old version or its new one, and the client is told which.

Each request meets one kind of fault. With DELTASQL_ALL_FAULTS=1 it meets them all.
"""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass

import psycopg
import pytest
from deltalake import DeltaTable, QueryBuilder
from faulty_proxy import Chooser, Fault, Proxy, proxy_to
from peers import Launcher, Minio, Server
from pyarrow import table

UNKNOWN = "08007"
CREATE = "CREATE TABLE {t} TBLPROPERTIES ('delta.checkpointInterval' = '2', %s) AS SELECT generate_series(1, 2) AS n"
TWO_FILES = [CREATE % "'purpose' = 'test'", "INSERT INTO {t} VALUES (3)"]
WITH_VECTORS = [CREATE % "'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'"]
MERGE = """MERGE INTO {t} t USING (VALUES (1), (7)) s (n) ON t.n = s.n
    WHEN MATCHED THEN UPDATE SET n = 5 WHEN NOT MATCHED THEN INSERT *"""

# A table's version and rows, or None if there is no table.
State = tuple[int, list[int]] | None


@dataclass(frozen=True)
class Write:
    setup: list[str]
    sql: str
    old: State
    new: State


WRITES = {
    "create": Write([], "CREATE TABLE {t} AS SELECT 1 AS n", None, (0, [1])),
    "insert and checkpoint": Write(TWO_FILES, "INSERT INTO {t} VALUES (4)", (1, [1, 2, 3]), (2, [1, 2, 3, 4])),
    "overwrite": Write(TWO_FILES[:1], "INSERT OVERWRITE {t} VALUES (4)", (0, [1, 2]), (1, [4])),
    "update": Write(TWO_FILES[:1], "UPDATE {t} SET n = 5 WHERE n = 1", (0, [1, 2]), (1, [2, 5])),
    "delete with vectors": Write(WITH_VECTORS, "DELETE FROM {t} WHERE n = 1", (0, [1, 2]), (1, [2])),
    "merge": Write(TWO_FILES[:1], MERGE, (0, [1, 2]), (1, [2, 5, 7])),
    "alter": Write(TWO_FILES[:1], "ALTER TABLE {t} ADD COLUMN m int", (0, [1, 2]), (1, [1, 2])),
    "optimize": Write(TWO_FILES, "OPTIMIZE {t}", (1, [1, 2, 3]), (2, [1, 2, 3])),
    "restore": Write(TWO_FILES, "RESTORE {t} TO VERSION AS OF 0", (1, [1, 2, 3]), (2, [1, 2])),
}


@dataclass(frozen=True)
class Rig:
    minio: Minio
    proxy: Proxy
    server: Server
    names: Iterator[int]

    def attempt(self, write: Write, choose: Chooser | None) -> tuple[str | None, State, int]:
        """Runs a write on a new table. Returns its SQLSTATE, what delta-rs then reads, and the number of requests."""
        name, failure = f"t{next(self.names)}", None
        with self.server.connect() as connection:
            for statement in write.setup:
                connection.execute(statement.format(t=name).encode())
            self.proxy.inject(choose)
            try:
                connection.execute(write.sql.format(t=name).encode())
            except psycopg.Error as error:
                failure = error.sqlstate
                assert failure not in (None, "XX000"), error
            requests = self.proxy.requests
            self.proxy.inject(None)
            state = self.read(name)
            try:
                ours = [n for (n,) in connection.execute(f"SELECT n FROM {name} ORDER BY n".encode())]
            except psycopg.errors.UndefinedTable:
                ours = None
        assert ours == (state and state[1])
        return failure, state, requests

    def read(self, name: str) -> State:
        uri, options = f"{self.server.warehouse}/{name}", self.minio.storage_options
        if not DeltaTable.is_deltatable(uri, options):
            return None
        stored = DeltaTable(uri, storage_options=options)
        rows = QueryBuilder().register("t", stored).execute("SELECT n FROM t ORDER BY n").read_all()
        return stored.version(), table(rows)["n"].to_pylist()


@pytest.fixture
def rig(serve: Launcher, minio: Minio, bucket: str) -> Iterator[Rig]:
    with proxy_to(minio.port) as proxy:
        server = serve(f"s3://{bucket}", environment=minio.environment | {"AWS_ENDPOINT_URL": proxy.endpoint})
        # The first commit also tests the service's conditional puts.
        server.query("CREATE TABLE first (n int)")
        yield Rig(minio, proxy, server, itertools.count())
        server.stop()


def only(request: int, fault: Fault) -> Chooser:
    return lambda number, _: fault if number == request else None


def from_on(request: int, fault: Fault) -> Chooser:
    return lambda number, _: fault if number >= request else None


@pytest.mark.parametrize("kind", WRITES)
def test_each_request_of_a_write_fails_in_turn(rig: Rig, kind: str) -> None:
    write, faults = WRITES[kind], list(Fault)
    failure, state, requests = rig.attempt(write, None)
    assert (failure, state) == (None, write.new) and requests > 0
    for request in range(requests):
        plans = [(only, fault) for fault in faults] + [(from_on, Fault.DENY), (from_on, Fault.LOSE_REPLY)]
        if not os.environ.get("DELTASQL_ALL_FAULTS"):
            plans = [plans[(request + list(WRITES).index(kind)) % len(faults)]]
        for plan, fault in plans:
            failure, state, _ = rig.attempt(write, plan(request, fault))
            allowed = {None: [write.new], UNKNOWN: [write.old, write.new]}.get(failure, [write.old])
            assert state in allowed, f"{plan.__name__}({request}, {fault}) gave {failure}"


def is_commit(request: str) -> bool:
    return request.startswith("PUT") and "/_delta_log/" in request and ".json" in request


def test_a_commit_whose_replies_are_lost_is_read_back(rig: Rig) -> None:
    write = WRITES["update"]
    failure, state, _ = rig.attempt(write, lambda _, request: Fault.LOSE_REPLY if is_commit(request) else None)
    assert (failure, state) == (None, write.new)


def test_a_commit_that_cannot_be_read_back_is_unknown(rig: Rig) -> None:
    write, sent = WRITES["update"], []

    def lose_commit_then_deny(_: int, request: str) -> Fault | None:
        if sent:
            return Fault.DENY
        if is_commit(request):
            sent.append(request)
            return Fault.LOSE_REPLY
        return None

    assert rig.attempt(write, lose_commit_then_deny)[:2] == (UNKNOWN, write.new)
