"""Each stated limit is met with a clear refusal, and what is below it works, in a server whose memory is capped."""

import json
import re
import resource
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from peers import Launcher, Server

MB = 1 << 20
CAP = 1024 * MB


@pytest.fixture
def capped(serve: Launcher, tmp_path: Path) -> Server:
    """A server that dies if it asks the system for more than CAP."""
    flags = ["--memory-limit=64MB", "--threads=2", "--max-connections=40", f"--allow={tmp_path}"]
    server = serve(tmp_path / "warehouse", *flags)
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP, CAP))
    return server


def refused(server: Server, sql: str, sqlstate: str, cause: str) -> None:
    with server.connect() as connection:
        with pytest.raises(psycopg.Error, match=cause) as failure:
            connection.execute(sql.encode())
        assert failure.value.sqlstate == sqlstate
        assert connection.execute("SELECT 1").fetchall() == [(1,)]


def repeated(count: int, pattern: str, separator: str = ",") -> str:
    return separator.join(pattern.format(i) for i in range(count))


def test_message_size(capped: Server) -> None:
    assert capped.query(f"SELECT length('{'x' * 16 * MB}')") == [(16 * MB,)]
    with capped.connect() as connection, socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as wire:
        wire.settimeout(60)
        wire.sendall(b"Q" + struct.pack(">i", 257 * MB))
        assert b"C54000" in wire.recv(1000)
    with socket.create_connection(("127.0.0.1", capped.port), 60) as wire:
        wire.sendall(struct.pack(">ihh", 10_001, 3, 0))
        assert b"C08P01" in wire.recv(1000)


def test_nesting(capped: Server) -> None:
    for opening, core, closing in [("(", "1", ")"), ("abs(", "1", ")"), ("(SELECT ", "1", ")"), ("NOT ", "true", "")]:
        assert capped.query(f"SELECT {opening * 200}{core}{closing * 200}") == [(1,)]
        refused(capped, f"SELECT {opening * 200_000}{core}{closing * 200_000}", "54001", "nested more than")


def test_connections(capped: Server) -> None:
    with ExitStack() as connections:
        for _ in range(40):
            connections.enter_context(capped.connect())
        with pytest.raises(psycopg.OperationalError, match="too many clients"):
            capped.connect()


def test_csv_record(capped: Server, tmp_path: Path) -> None:
    file = tmp_path / "long.csv"
    file.write_text(f"a,b\n1,{'x' * 4 * MB}\n")
    assert capped.query(f"SELECT length(b) FROM read_csv('{file}', header => true)") == [(4 * MB,)]
    file.write_text(f"a,b\n1,{'x' * 129 * MB}\n")
    refused(capped, f"SELECT length(b) FROM read_csv('{file}', header => true)", "54000", "longer than 128 MB")


def test_log_line(capped: Server) -> None:
    capped.query("CREATE TABLE t AS SELECT 1 AS n")
    for version, size in enumerate([4 * MB, 65 * MB], 1):
        assert capped.query("TABLE t") == [(1,)]
        commit = Path(capped.warehouse, "t/_delta_log", f"{version:020}.json")
        commit.write_text(json.dumps({"commitInfo": {"userMetadata": "x" * size}}))
    refused(capped, "TABLE t", "54000", "more than 64 MiB")


def thrift_integer(n: int) -> bytes:
    groups = [2 * n >> shift & 127 for shift in range(0, (2 * n).bit_length(), 7)]
    return bytes([*(group | 128 for group in groups[:-1]), groups[-1]])


def test_decoded_page(capped: Server, tmp_path: Path) -> None:
    file = tmp_path / "page.parquet"
    query = f"SELECT max(length(b)) FROM read_parquet('{file}')"
    rows = pa.table({"b": [b"x" * 4 * MB] * 2}, pa.schema([pa.field("b", pa.binary(), nullable=False)]))
    pq.write_table(rows, file, compression="zstd", use_dictionary=False, write_statistics=False, write_batch_size=1)
    assert capped.query(query) == [(4 * MB,)]

    # The first page's header and the footer are made to agree on a size that would take long to write.
    stored, metadata, claimed = file.read_bytes(), pq.read_metadata(file), thrift_integer(1025 * MB)
    end = len(stored) - 8 - metadata.serialized_size
    page = stored[:end].replace(thrift_integer(4 * MB + 4), claimed, 1)
    footer = stored[end:-8].replace(thrift_integer(metadata.row_group(0).column(0).total_uncompressed_size), claimed)
    file.write_bytes(page + footer + struct.pack("<i", len(footer)) + b"PAR1")
    refused(capped, query, "54000", "a page of")


def test_long_statements_and_wide_tables_work(capped: Server) -> None:
    capped.query(f"CREATE TABLE t (n int, s text); INSERT INTO t VALUES {repeated(100_000, '({0}, $$s{0}$$)')}")
    assert capped.query(f"SELECT count(*) FROM t WHERE n * 2 IN ({repeated(100_000, '{}')})") == [(50_000,)]
    assert capped.query(f"SELECT count(*) FROM t WHERE {repeated(10_000, 'n = {}', ' OR ')}") == [(10_000,)]
    capped.query(f"CREATE TABLE wide AS SELECT {repeated(2000, 'n + {0} AS c{0}')} FROM t WHERE n < 100")
    capped.query("UPDATE wide SET c0 = -1 WHERE c1 = 1")
    assert capped.query("SELECT * FROM wide ORDER BY c0 LIMIT 1") == [(-1, *range(1, 2000))]


def test_what_a_write_holds_spills(capped: Server) -> None:
    capped.query("CREATE TABLE t (s text)")
    insert = "INSERT INTO t SELECT repeat('x', 1000) || n FROM generate_series(1, 100000) n"
    capped.query(f"{insert} ON CONFLICT (s) DO NOTHING")
    assert len(set(capped.query(f"{insert} RETURNING s"))) == 100_000
    assert capped.query("SELECT count(*) FROM t") == [(200_000,)]


def test_heavy_queries_queue(capped: Server) -> None:
    # The window must hold all its rows, which takes most of the limit.
    sql = "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY -n) r FROM generate_series(1, 400000) n) ranked"
    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(capped.query, [sql] * 30)) == [[(400_000,)]] * 30
    peak = re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{capped.process.pid}/status").read_text())
    assert int(peak[0]) * 1024 < 256 * MB
