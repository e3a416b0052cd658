"""psql's own commands, which query the catalog."""

import os
import pty
import select
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from peers import START_SECONDS, Server, isolated_environment, wait_until


@pytest.fixture
def shop(server: Server) -> Server:
    server.psql("""
        CREATE SCHEMA hr;
        CREATE TABLE hr.people (id int);
        CREATE TABLE orders (id bigint NOT NULL, item varchar(20), price numeric(8,2) DEFAULT 0, tags text[]);
        ALTER TABLE orders ADD CONSTRAINT priced CHECK (price >= 0);
        COMMENT ON TABLE orders IS 'What was sold';
        COMMENT ON COLUMN orders.item IS 'Its name';
        INSERT INTO orders VALUES (1, 'çay, "demli"', 2.50, '{a,b}'), (2, '', 0, NULL), (3, NULL, 1, '{}');
        CREATE VIEW cheap AS SELECT id FROM orders WHERE price < 2;
    """)
    return server


EXPECTED = {
    r"\d": ["public | cheap | view | tester", "public | orders | table | tester"],
    r"\d+ orders": [
        "id | bigint | | not null",
        "item | character varying(20)",
        "price | numeric(8,2)",
        "0.00",
        "tags | text[]",
        "Its name",
        '"priced" CHECK',
    ],
    r"\d+ cheap": ["id | bigint", "SELECT id FROM orders WHERE price < 2"],
    r"\dt+": ["orders | table | tester | permanent | heap", "bytes | What was sold"],
    r"\dt hr.*": ["hr | people"],
    r"\dv": ["cheap | view"],
    r"\dn+": ["hr | tester", "public"],
    r"\l+": ["deltasql | deltasql | UTF8"],
    r"\dd": ["(0 rows)"],
    r"\dL": ["List of languages"],
    r"\df": ["(0 rows)"],
    r"\df+ lower": ["pg_catalog | lower | text | text | func"],
    r"\du+": ["tester | Superuser"],
    r"\dT int*": ["integer"],
    r"\di \ds \dm \dE \dx \dp \dD \db \dconfig": ["List of installed extensions"],
    r"\sv cheap": ["CREATE OR REPLACE VIEW public.cheap AS"],
}


def test_describing_commands(shop: Server) -> None:
    for command, fragments in EXPECTED.items():
        finished = shop.try_psql(stdin=command)
        assert finished.returncode == 0 and "ERROR" not in finished.stderr, f"{command}: {finished.stderr}"
        shown = " ".join(finished.stdout.split())
        assert [fragment for fragment in fragments if fragment not in shown] == [], finished.stdout


@pytest.mark.parametrize("options", ["", "CSV HEADER", "(FORMAT binary)"])
def test_copy_both_ways(shop: Server, tmp_path: Path, options: str) -> None:
    before = shop.query("SELECT * FROM orders ORDER BY id")
    file = tmp_path / "orders.dump"
    shop.psql(f"\\copy orders TO '{file}' {options}\nTRUNCATE orders;\n\\copy orders FROM '{file}' {options}\n")
    assert shop.query("SELECT * FROM orders ORDER BY id") == before


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def type(self, keys: str, until: str) -> None:
        os.write(self.descriptor, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([self.descriptor], [], [], START_SECONDS)[0], f"no {until!r} in {shown!r}"
            shown += os.read(self.descriptor, 4096)


@pytest.fixture
def terminal(shop: Server, tmp_path: Path) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    environment = isolated_environment() | {"TERM": "xterm", "PSQL_HISTORY": str(tmp_path / "history")}
    command = ["setsid", "--ctty", "psql", "-X", "--pset=pager=off", shop.dsn]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as psql:
        started = Terminal(ours)
        started.type("", until="deltasql=#")
        yield started
        psql.kill()
    os.close(ours)
    os.close(theirs)


def test_tab_completion_and_ctrl_c(shop: Server, terminal: Terminal) -> None:
    terminal.type("SELECT count(*) + 40 FROM ord\t", until="ers ")
    terminal.type("WHERE pri\t", until="ce ")
    terminal.type("> 0;\n", until="42")
    terminal.type("SELECT pg_sleep(600);\n", until="600")
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT pg_sleep%'"
    wait_until(lambda: shop.query(sleeping), "the statement to start")
    terminal.type("\x03", until="canceling statement due to user request")
