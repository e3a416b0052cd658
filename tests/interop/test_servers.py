"""Servers that are killed, stopped, crowded and balanced lose no acknowledged write.

DELTASQL_KILL_ROUNDS, DELTASQL_SOAK_SECONDS and DELTASQL_SOAK_CLIENTS lengthen the runs.
"""

import itertools
import os
import random
import re
import signal
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
from deltalake import DeltaTable
from peers import Binary, Launcher, Minio, Server, free_port, repeating, wait_until


class Ledger:
    """Inserts distinct numbers, and remembers which were acknowledged."""

    def __init__(self) -> None:
        self.numbers = itertools.count()
        self.attempted: set[int] = set()
        self.acknowledged: set[int] = set()

    def insert(self, connection: psycopg.Connection) -> None:
        n = next(self.numbers)
        self.attempted.add(n)
        connection.execute("INSERT INTO ledger VALUES (%s, 0)", [n])
        self.acknowledged.add(n)

    def check(self, stored: list[int]) -> None:
        assert len(stored) == len(set(stored))
        assert self.acknowledged <= set(stored) <= self.attempted

    def read(self, connection: psycopg.Connection) -> None:
        known = set(self.acknowledged)
        seen = [n for (n,) in connection.execute("SELECT n FROM ledger")]
        assert known <= set(seen) and len(seen) == len(set(seen))


CREATE_LEDGER = "CREATE TABLE ledger (n bigint, touched int) TBLPROPERTIES ('delta.checkpointInterval' = '3')"


def test_kill_9_amid_writes_checkpoints_and_vacuum(serve: Launcher, tmp_path: Path) -> None:
    chance, ledger = random.Random(1), Ledger()

    def work(server: Server, seed: float) -> None:
        steps = random.Random(seed)
        with suppress(psycopg.OperationalError), server.connect() as connection:
            connection.execute("SET deltasql.retention_check = off")
            while True:
                ledger.insert(connection)
                # One writer, because a VACUUM that retains nothing may take another's uncommitted files.
                statements = [
                    "OPTIMIZE ledger",
                    "VACUUM ledger RETAIN 0 HOURS",
                    "UPDATE ledger SET touched = 1 - touched",
                ]
                connection.execute(steps.choice(statements))

    serve(tmp_path).query(CREATE_LEDGER)
    with ThreadPoolExecutor() as pool:
        for _ in range(int(os.environ.get("DELTASQL_KILL_ROUNDS", 25))):
            server = serve(tmp_path)
            ledger.check([n for (n,) in server.query("SELECT n FROM ledger")])
            working = pool.submit(work, server, chance.random())
            time.sleep(chance.uniform(0.02, 0.15))
            server.stop(signal.SIGKILL)
            working.result()
            ledger.check(DeltaTable(tmp_path / "ledger").to_pyarrow_table()["n"].to_pylist())
    assert ledger.acknowledged


def test_sigterm_drains(server: Server) -> None:
    with server.connect(autocommit=False) as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS n")
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: "draining" in server.log.read_text(), "the drain to begin")
        connection.commit()
    assert server.process.wait(60) == 0
    assert DeltaTable(f"{server.warehouse}/t").to_pyarrow_table().to_pylist() == [{"n": 1}]


def test_listening_beyond_loopback_needs_users(binary: Binary) -> None:
    finished = binary.run("serve", "--listen", "0.0.0.0:0", "--warehouse", "memory://")
    assert finished.returncode == 2 and "needs --users" in finished.stderr


def test_psql_logs_in_with_scram_over_tls(binary: Binary, serve: Launcher, tmp_path: Path) -> None:
    users, certificate, key = (str(tmp_path / name) for name in ("users.json", "cert.pem", "key.pem"))
    assert binary.run("user", "add", "tester", "--users", users, "--read", "public", stdin="pässword\n").returncode == 0
    assert "pässword" not in Path(users).read_text()
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*request, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    server = serve("memory://", "--users", users, "--tls-cert", certificate, "--tls-key", key)
    address = f"{server.dsn}?sslmode=verify-full&sslrootcert={certificate}"
    server.dsn = f"{address}&password=p%C3%A4ssword"
    assert server.psql("SELECT current_user") == ["tester"]
    server.dsn = f"{address}&password=wrong"
    assert "password authentication failed" in server.try_psql("-c", "SELECT 1").stderr


def test_many_clients_leave_nothing_behind(serve: Launcher, tmp_path: Path) -> None:
    address, ledger = f"127.0.0.1:{free_port()}", Ledger()
    server = serve(tmp_path, "--metrics-listen", address, "--memory-limit", "512MB")
    server.query(f"{CREATE_LEDGER}; CREATE TABLE numbers AS SELECT n FROM generate_series(1, 50000) n")

    def gauges() -> dict[str, float]:
        with urllib.request.urlopen(f"http://{address}/metrics") as page:
            return {name: float(value) for name, value in re.findall(r"^(\w+) (\S+)$", page.read().decode(), re.M)}

    def work(number: int) -> None:
        with server.connect() as connection, suppress(psycopg.errors.SerializationFailure):
            ledger.insert(connection)
            ledger.read(connection)
            joined = "SELECT count(DISTINCT a.n % 100), sum(b.n) FROM numbers a JOIN numbers b USING (n)"
            assert connection.execute(joined).fetchall() == [(100, 1_250_025_000)]
            with connection.transaction(), connection.cursor("abandoned") as cursor:
                assert cursor.execute("SELECT n FROM numbers ORDER BY n DESC").fetchone() == (50_000,)
            if number % 20 == 0:
                connection.execute("OPTIMIZE ledger")

    before, seconds = gauges(), float(os.environ.get("DELTASQL_SOAK_SECONDS", 5))
    watched = ["go_goroutines", "process_open_fds", "process_resident_memory_bytes"]
    with repeating(int(os.environ.get("DELTASQL_SOAK_CLIENTS", 20)), work):
        for _ in range(5):
            time.sleep(seconds / 5)
            print(len(ledger.acknowledged), {name: value for name, value in gauges().items() if name in watched})
    wait_until(lambda: gauges()["deltasql_connections"] == 0, "the connections to end")
    after = gauges()
    assert after["deltasql_memory_reserved_bytes"] == 0
    assert all(after[name] <= before[name] + 5 for name in watched[:2]), (before, after)
    assert urllib.request.urlopen(f"http://{address}/readyz").status == 200
    ledger.check([n for (n,) in server.query("SELECT n FROM ledger")])


def test_three_servers_behind_haproxy(serve: Launcher, minio: Minio, bucket: str, tmp_path: Path) -> None:
    servers = [serve(f"s3://{bucket}", environment=minio.environment) for _ in range(3)]

    def create(server: Server) -> bool:
        with suppress(psycopg.errors.DuplicateTable):
            server.query(CREATE_LEDGER)
            return True
        return False

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(create, servers)) == [False, False, True]
    servers[0].query("CREATE SCHEMA reports; CREATE VIEW reports.size AS SELECT count(*) FROM ledger")
    assert servers[1].query("TABLE reports.size") == [(0,)]

    port, ledger, configuration = free_port(), Ledger(), tmp_path / "haproxy.cfg"
    backends = "".join(f" server s{s.port} 127.0.0.1:{s.port} check inter 200ms\n" for s in servers)
    timeouts = " timeout connect 5s\n timeout client 1m\n timeout server 1m\n"
    configuration.write_text(f"listen deltasql\n bind 127.0.0.1:{port}\n mode tcp\n{timeouts}{backends}")

    def work(_: int) -> None:
        dsn = f"postgresql://tester@127.0.0.1:{port}/deltasql"
        try:
            with psycopg.connect(dsn, autocommit=True) as connection:
                ledger.insert(connection)
                ledger.read(connection)
        except psycopg.OperationalError as error:
            assert error.sqlstate is None, "only lost connections are expected"

    with subprocess.Popen(["/usr/sbin/haproxy", "-q", "-f", configuration]) as balancer:
        try:
            wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None, "HAProxy")
            with repeating(6, work):
                wait_until(lambda: len(ledger.acknowledged) >= 20, "writes through three servers")
                servers[0].stop(signal.SIGKILL)
                wait_until(lambda: len(ledger.acknowledged) >= 45, "writes through two servers")
        finally:
            balancer.kill()
    ledger.check([n for (n,) in servers[1].query("SELECT n FROM ledger")])
    theirs = DeltaTable(f"s3://{bucket}/ledger", storage_options=minio.storage_options)
    ledger.check(theirs.to_pyarrow_table()["n"].to_pylist())
