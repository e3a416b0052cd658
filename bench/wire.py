"""The suite of results on the wire, against PostgreSQL.

Any driver takes longer to decode rows than a server takes to send them, so the client here only receives the bytes.
They are checked after the clock has stopped: both servers must send the same rows, bit for bit.
"""

import os
import socket
import struct
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
import psycopg
from postgres import postgres
from psycopg.rows import TupleRow

from bench.answers import Answer
from bench.data import table_files
from bench.engines import Run, identifier, measure
from bench.harness import Harness
from bench.report import Result

Connection = psycopg.Connection[TupleRow]

# TPC-H has about as many lines as order keys.
MILLION = "l_orderkey <= 1000000"
READY = b"Z\0\0\0\5I"
BUFFER_BYTES = 256 << 20


def message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("!i", len(body) + 4) + body


def as_text(sql: str) -> bytes:
    return message(b"Q", sql.encode() + b"\0")


def as_binary(sql: str) -> bytes:
    parse = message(b"P", b"\0" + sql.encode() + b"\0\0\0")
    bind = message(b"B", b"\0\0" + struct.pack("!4h", 0, 0, 1, 1))
    return parse + bind + message(b"E", b"\0" + struct.pack("!i", 0)) + message(b"S", b"")


def as_copy(sql: str) -> bytes:
    return as_text(f"COPY ({sql}) TO STDOUT")


def receive(connection: Connection, request: bytes, buffer: memoryview) -> memoryview:
    """Returns the reply, or the end of one that is longer than the buffer."""
    with socket.socket(fileno=os.dup(connection.fileno())) as stream:
        stream.settimeout(600)
        stream.sendall(request)
        end = 0
        while buffer[max(end - len(READY), 0) : end] != READY:
            if end == len(buffer):
                buffer[:1000], end = buffer[-1000:], 1000
            if not (count := stream.recv_into(buffer[end:])):
                raise ConnectionError("the server closed the connection")
            end += count
        return buffer[:end]


def digest(reply: memoryview) -> Answer:
    """Counts the rows, and sums their checksums, in which order plays no part."""
    at = rows = total = 0
    while at < len(reply):
        kind, length = struct.unpack_from("!ci", reply, at)
        body, at = reply[at + 5 : at + 1 + length], at + 1 + length
        if kind == b"E":
            raise psycopg.Error(bytes(body).decode().replace("\0", " "))
        if kind in b"Dd":
            rows, total = rows + 1, total + zlib.crc32(body)
    return Answer(["rows", "checksum"], [(rows, total)])


def timed(pid: int, connection: Connection, request: bytes, buffer: memoryview) -> tuple[Run, memoryview]:
    replies: list[memoryview] = []
    run = measure(pid, lambda: replies.append(receive(connection, request, buffer)))
    return run, replies[0]


def load(connection: Connection, files: list[str], scratch: Path) -> None:
    """Gives PostgreSQL the million rows alone, so that it has nothing to filter."""
    rows = duckdb.read_parquet(files).filter(MILLION)
    rows.write_csv(str(scratch / "rows.csv"), header=False)
    columns = ", ".join(f"{identifier(name)} {kind}" for name, kind in zip(rows.columns, rows.types, strict=True))
    connection.execute(f"CREATE UNLOGGED TABLE lineitem ({columns})".encode())
    with connection.cursor().copy("COPY lineitem FROM STDIN (FORMAT csv)") as copy:
        copy.write((scratch / "rows.csv").read_bytes())
    connection.execute("VACUUM (FREEZE, ANALYZE) lineitem")


def wire(harness: Harness) -> list[Result]:
    warehouse = harness.data.warehouse("tpch", 1)
    buffer = memoryview(bytearray(BUFFER_BYTES))
    everything = "SELECT * FROM lineitem"
    million = f"{everything} WHERE {MILLION}"

    def checked(pid: int, connection: Connection, request: bytes) -> Run:
        run, reply = timed(pid, connection, request, buffer)
        return replace(run, answer=digest(reply))

    def peak_megabytes(sql: str) -> str:
        """What a fresh server takes to send every row of a query."""
        with harness.serve(warehouse) as fresh:
            [(count,)] = fresh.answer(f"SELECT count(*) FROM ({sql}) q").rows
            run, reply = timed(fresh.pid, fresh.connection, as_text(sql), buffer)
        if not (ending := bytes(reply[-200:])).endswith(f"SELECT {count}\0".encode() + READY):
            harness.failures.append(f"{sql}: the reply ends with {ending!r}")
        return f"{run.memory / 1e6:.0f} MB for {count:,} rows"

    results = []
    with harness.serve(warehouse) as ours, postgres() as peer, harness.scratch() as scratch:
        load(peer, table_files(warehouse)["lineitem"], scratch)
        for form, request in {"as text": as_text, "in binary": as_binary, "by COPY": as_copy}.items():
            results += harness.compare(
                f"A million rows {form}",
                partial(checked, ours.pid, ours.connection, request(million)),
                f"PostgreSQL {peer.info.server_version // 10_000}",
                partial(checked, peer.info.backend_pid, peer, request(everything)),
            )
    print(f"\nOur peak memory: {peak_megabytes(million)}, {peak_megabytes(everything)}.\n", flush=True)
    return results
