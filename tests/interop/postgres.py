"""Starts Debian's PostgreSQL on loopback, as the judge of what a query means."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from peers import free_port, isolated_environment, wait_until
from psycopg.rows import TupleRow


def postgres_programs() -> Path:
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent


@contextmanager
def postgres(durable_in: Path | None = None, programs: Path | None = None) -> Iterator[psycopg.Connection[TupleRow]]:
    """A connection to an empty server that compares text by bytes and is in UTC. It syncs only if given a folder."""
    programs = programs or postgres_programs()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    environment, port = isolated_environment(), str(free_port())
    with tempfile.TemporaryDirectory(dir=durable_in) as folder:
        if user:
            shutil.chown(folder, user)
        create = [str(programs / "initdb"), "-D", folder, "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, user=user, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        settings = [f"--fsync={durable_in is not None}", "--jit=off", "--timezone=UTC", "--log_min_messages=panic"]
        serve = [str(programs / "postgres"), "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", *settings]
        with subprocess.Popen(serve, user=user, cwd=folder, env=environment) as process:
            try:
                probe = [str(programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", port]
                wait_until(lambda: subprocess.run(probe, env=environment).returncode == 0, "PostgreSQL")
                with psycopg.connect(f"postgresql://tester@127.0.0.1:{port}/postgres", autocommit=True) as connection:
                    yield connection
            finally:
                process.send_signal(signal.SIGQUIT)
