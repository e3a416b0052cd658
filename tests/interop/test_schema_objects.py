"""Sequences, functions and partitions, as PostgreSQL's programs and other engines meet them."""

from pathlib import Path

from deltalake import DeltaTable
from peers import Launcher, Server
from pgbench import SUMS, pgbench, run_clients
from spark_peer import Spark


def test_pgbench_runs_on_partitions(server: Server) -> None:
    for method in ("range", "hash"):
        pgbench(server.dsn, "--initialize", "--quiet", "--partitions=3", f"--partition-method={method}")
        assert run_clients(server.dsn, 2, "--transactions=10").transactions == 20
        assert len(set(server.query(SUMS)[0])) == 1
        counts = [server.query(f"SELECT count(*) FROM pgbench_accounts_{n}")[0][0] for n in (1, 2, 3)]
        assert sum(counts) == 100_000 and min(counts) > 30_000
        assert DeltaTable(Path(server.warehouse) / "pgbench_accounts").to_pyarrow_dataset().count_rows() == 100_000


def test_a_killed_server_hands_out_no_value_twice(serve: Launcher, tmp_path: Path) -> None:
    first = serve(tmp_path / "warehouse")
    first.psql("CREATE SEQUENCE s; CREATE TABLE t (id serial)")
    draw = "SELECT nextval('s'), nextval('t_id_seq')"
    connection = first.connect(autocommit=False)
    seen = [connection.execute(draw).fetchall()[0] for _ in range(20)]
    first.stop()
    assert seen == [(n, n) for n in range(1, 21)]
    assert min(serve(tmp_path / "warehouse").query(draw)[0]) > 20


def test_psql_describes_them(server: Server) -> None:
    server.psql("""
        CREATE TABLE t (id serial, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
        CREATE TABLE t_rest PARTITION OF t DEFAULT;
        CREATE FUNCTION twice(n int) RETURNS int BEGIN ATOMIC SELECT 2 * n; END;""")
    for command, shown in {
        r"\ds": "public|t_id_seq|sequence|tester",
        r"\d t_id_seq": "integer|1|1|2147483647|1|no|1",
        r"\d+ t": "nextval('t_id_seq'::regclass)",
        r"\d+ t_rest": "day|date",
        r"\df+ twice": "public|twice|integer|n integer|func",
        r"\sf twice": "BEGIN ATOMIC",
    }.items():
        assert shown in "\n".join(server.psql(command)), command


def test_spark_generates_an_integer_serial_too(spark: Spark, server: Server) -> None:
    server.psql("""
        CREATE SEQUENCE s;
        CREATE TABLE t (id serial PRIMARY KEY, n int DEFAULT nextval('s'));
        INSERT INTO t DEFAULT VALUES;""")
    table = f"delta.`{server.warehouse}/t`"
    spark.query(f"INSERT INTO {table} (n) VALUES (7)")
    server.psql("INSERT INTO t DEFAULT VALUES")
    rows = server.query("SELECT id, n FROM t ORDER BY id")
    assert [n for _, n in rows] == [1, 7, 2]
    assert [tuple(row) for row in spark.query(f"SELECT id, n FROM {table} ORDER BY id")] == rows
    assert server.query(f"SELECT n FROM t WHERE id = {rows[1][0]}") == [(7,)]
