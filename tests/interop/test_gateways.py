"""Programs that stand between a client and deltasql: PgBouncer, and PostgreSQL with postgres_fdw."""

import os
import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from peers import Server, free_port, isolated_environment, wait_until
from postgres import postgres
from tool_runs import run_tool, side_by_side


@contextmanager
def pgbouncer(server: Server, folder: Path) -> Iterator[str]:
    """The DSN of a pool of two connections, which clients hold for one transaction at a time."""
    port = free_port()
    (folder / "users.txt").write_text('"tester" ""\n')
    (folder / "pgbouncer.ini").write_text(f"""
[databases]
deltasql = host=127.0.0.1 port={server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = 2
""")
    # PgBouncer refuses to run as root.
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    command = ["/usr/sbin/pgbouncer", "--quiet", *user, "pgbouncer.ini"]
    with subprocess.Popen(command, cwd=folder, env=isolated_environment()) as process:
        try:
            wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None, "PgBouncer")
            yield f"postgresql://tester@127.0.0.1:{port}/deltasql"
        finally:
            process.kill()


def test_pgbouncer_shares_connections_between_transactions(server: Server, tmp_path: Path) -> None:
    server.query("""
        CREATE TABLE accounts AS SELECT n AS id, 100 AS balance FROM generate_series(0, 7) n;
        CREATE TABLE transfers (payer int, zone text)""")

    def pay(payer: int) -> set[int]:
        backends = set()
        # This PgBouncer does not carry prepared statements from one connection to another.
        with psycopg.connect(dsn, prepare_threshold=None) as connection:
            connection.execute(f"SET TIME ZONE 'Etc/GMT+{payer + 1}'")
            connection.commit()
            for attempt in range(10):
                connection.execute("UPDATE accounts SET balance = balance - 1 WHERE id = %s", [payer])
                connection.execute("UPDATE accounts SET balance = balance + 1 WHERE id = 0")
                connection.execute("INSERT INTO transfers VALUES (%s, current_setting('TimeZone'))", [payer])
                backends.add(connection.execute("SELECT pg_backend_pid()").fetchone()[0])
                if attempt % 5 == 0:
                    with pytest.raises(psycopg.errors.DivisionByZero):
                        connection.execute("SELECT 1 / 0")
                connection.commit()
        return backends

    with pgbouncer(server, tmp_path) as dsn:
        assert len(set.union(*side_by_side(pay, range(1, 7)))) <= 2
        with psycopg.connect(dsn, autocommit=True) as connection:
            with connection.cursor().copy("COPY transfers FROM STDIN") as copy:
                copy.write_row((0, "Etc/GMT+1"))
        run_tool("pgbench", "--initialize", dsn, cwd=tmp_path)
        report = run_tool("pgbench", "--client=6", "--transactions=10", "--protocol=extended", dsn, cwd=tmp_path)
    assert "processed: 60/60" in report
    assert server.query("SELECT balance FROM accounts ORDER BY id") == [(148,), *[(92,)] * 6, (100,)]
    # Each client kept its own time zone, on whichever connection it got.
    assert server.query("SELECT count(*) FROM transfers WHERE zone = 'Etc/GMT+' || payer + 1") == [(49,)]
    assert server.query(
        "SELECT (SELECT sum(abalance) FROM pgbench_accounts) - sum(delta), count(*) FROM pgbench_history"
    ) == [(0, 60)]


def test_postgres_fdw_reads_and_writes_with_remote_estimates(server: Server) -> None:
    server.query("""
        CREATE SCHEMA lake;
        CREATE TABLE lake.items AS
        SELECT n AS id, 'Item ' || n AS name, ARRAY['a', 'b'] AS tags FROM generate_series(0, 9) n;
        CREATE TABLE lake.sales (id bigint NOT NULL, item int, price numeric(8, 2) DEFAULT 1, at timestamptz);
        INSERT INTO lake.sales
        SELECT n, n % 10, n % 7 + 0.5, timestamptz '2024-01-01' + n * interval '1 hour'
        FROM generate_series(1, 5000) n""")
    with postgres() as local:

        def rows(query: str) -> list[tuple[object, ...]]:
            return local.execute(query).fetchall()

        local.execute(f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER lake FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                host '127.0.0.1', port '{server.port}', dbname 'deltasql',
                use_remote_estimate 'true', batch_size '100');
            CREATE USER MAPPING FOR tester SERVER lake;
            IMPORT FOREIGN SCHEMA lake FROM SERVER lake INTO public OPTIONS (import_default 'true');
            CREATE TABLE favourites AS SELECT 3 AS item UNION SELECT 4;
            ANALYZE favourites""")

        (estimate,) = re.findall(r"rows=(\d+)", rows("EXPLAIN SELECT * FROM sales WHERE id <= 1000")[0][0])
        assert 900 <= int(estimate) <= 1100
        report = "SELECT name, count(*), sum(price) FROM sales s JOIN items i ON i.id = item GROUP BY 1 ORDER BY 1"
        assert "Aggregate on ((sales s) INNER JOIN (items i))" in str(rows(f"EXPLAIN {report}"))
        assert rows(report) == server.query(f"SET search_path = lake; {report}")
        assert rows("SELECT item, count(*) FROM sales JOIN favourites USING (item) GROUP BY 1 ORDER BY 1") == [
            (3, 500),
            (4, 500),
        ]
        local.execute("ANALYZE items")
        assert rows("SELECT reltuples FROM pg_class WHERE relname = 'items'") == [(10,)]

        with local.transaction():
            local.execute("INSERT INTO sales (id, item) SELECT n, 10 FROM generate_series(5001, 5250) n")
            local.execute("INSERT INTO items VALUES (10, 'New', '{c}')")
            with local.transaction(force_rollback=True):
                local.execute("TRUNCATE sales")
            local.execute("UPDATE sales SET price = price * 2 WHERE item = 10")
            assert rows("DELETE FROM sales WHERE id = 1 RETURNING item") == [(1,)]
    assert server.query("SELECT count(*), sum(price) FILTER (WHERE item = 10) FROM lake.sales") == [(5249, 500)]
    assert server.query("SELECT tags FROM lake.items WHERE id = 10") == [(["c"],)]
