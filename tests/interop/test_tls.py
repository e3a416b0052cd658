"""A server that listens beyond loopback, reached over loopback."""

import json
import subprocess
from pathlib import Path

from peers import Binary, Launcher


def test_a_server_beyond_loopback_demands_tls(binary: Binary, serve: Launcher, tmp_path: Path) -> None:
    users = str(tmp_path / "users.json")
    assert binary.run("user", "add", "tester", "--users", users, "--admin", stdin="secret\n").returncode == 0
    server = serve("memory://", "--users", users, "--listen", "0.0.0.0:0")
    address = f"{server.dsn}?password=secret&sslmode="
    server.dsn = f"{address}disable"
    assert "demands TLS" in server.try_psql("-c", "SELECT 1").stderr
    server.dsn = f"{address}require"
    assert server.psql("SELECT 1") == ["1"]

    fetch = ["openssl", "s_client", "-starttls", "postgres", "-connect", f"127.0.0.1:{server.port}"]
    served = subprocess.run(fetch, input="", text=True, capture_output=True, timeout=60).stdout
    digest = ["openssl", "x509", "-noout", "-fingerprint", "-sha256"]
    fingerprint = subprocess.run(digest, input=served, text=True, capture_output=True, check=True).stdout
    logged = json.loads(server.log.read_text().splitlines()[0])
    assert fingerprint.strip().split("=")[1] == logged["sha256_fingerprint"]

    behind_proxy = serve("memory://", "--users", users, "--listen", "0.0.0.0:0", "--tls", "optional")
    behind_proxy.dsn += "?password=secret&sslmode=disable"
    assert behind_proxy.psql("SELECT 1") == ["1"]
