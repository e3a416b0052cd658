"""The real Apache Superset on loopback, and a browser that is logged in to it."""

import os
import secrets
import shutil
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peers import free_port, isolated_environment, wait_until
from playwright.sync_api import Page, sync_playwright

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MILLISECONDS = 120_000


@contextmanager
def superset(home: Path, password: str) -> Iterator[str]:
    """Starts Superset with the user admin, and gives its URL."""
    environment = isolated_environment() | {
        "SUPERSET_HOME": str(home),
        "SUPERSET_SECRET_KEY": secrets.token_hex(32),
        "SUPERSET_CONFIG_PATH": str(Path(__file__).with_name("superset_config.py")),
        "FLASK_APP": "superset.app:create_app()",
    }
    programs, address = Path(sys.executable).parent, f"127.0.0.1:{free_port()}"
    admin = ["--username=admin", "--firstname=Admin", "--lastname=User", "--email=admin@example.com"]
    for step in (["db", "upgrade"], ["fab", "create-admin", *admin, f"--password={password}"], ["init"]):
        subprocess.run([str(programs / "superset"), *step], env=environment, cwd=home, check=True)
    serve = [str(programs / "gunicorn"), "--bind", address, "--threads=4", "--timeout=300", environment["FLASK_APP"]]
    with subprocess.Popen(serve, env=environment | {"HOME": str(home)}, cwd=home) as process:
        try:
            wait_until(lambda: urllib.request.urlopen(f"http://{address}/health", timeout=5), "Superset")
            yield f"http://{address}"
        finally:
            process.terminate()


@contextmanager
def logged_in(url: str, password: str) -> Iterator[Page]:
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        raise FileNotFoundError("install Chromium, or name it in CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 760}, locale="en-US")
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.goto("/login/")
        page.fill("#username", "admin")
        page.fill("#password", password)
        page.press("#password", "Enter")
        page.wait_for_url("**/welcome/")
        yield page
        browser.close()
