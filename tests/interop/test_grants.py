"""Roles and privileges behave as PostgreSQL's do, and psql shows them."""

from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from peers import Binary, Launcher, Server
from postgres import postgres
from psycopg.rows import TupleRow


@dataclass
class Answer:
    """The rows of a statement, and the SQLSTATEs of its warnings and its error."""

    rows: list[TupleRow] = field(default_factory=list)
    states: set[str | None] = field(default_factory=set)


def answer(connection: psycopg.Connection[TupleRow], statement: str) -> Answer:
    got = Answer()

    def note(notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity == "WARNING":
            got.states.add(notice.sqlstate)

    connection.add_notice_handler(note)
    try:
        cursor = connection.execute(statement.encode(), prepare=False)
        got.rows = cursor.fetchall() if cursor.description else []
    except psycopg.Error as error:
        got.states.add(error.sqlstate)
    connection.remove_notice_handler(note)
    return got


def test_a_script_of_grants_is_answered_as_by_postgresql(server: Server) -> None:
    lines = Path(__file__).with_name("grants.sql").read_text().splitlines()
    differences = []
    with postgres() as judge, server.connect() as ours:
        for statement in (line for line in lines if line and not line.startswith("--")):
            want, got = answer(judge, statement), answer(ours, statement)
            if got != want:
                differences.append(f"{statement}\n   got {got}\n  want {want}")
    assert not differences, "\n".join(differences)


def test_psql_shows_roles_and_privileges(server: Server) -> None:
    server.psql("""
        CREATE ROLE analyst; CREATE SCHEMA gold; CREATE TABLE gold.t (a int, b int);
        GRANT USAGE ON SCHEMA gold TO analyst; GRANT SELECT, UPDATE (b) ON gold.t TO analyst;
        ALTER DEFAULT PRIVILEGES IN SCHEMA gold GRANT SELECT ON TABLES TO analyst;
    """)
    assert server.psql(r"\du analyst")[0].startswith("analyst|Cannot login")
    assert server.psql(r"\dp gold.t") == [
        "gold|t|table|tester=arwdDxt/tester",
        "analyst=r/tester|b:",
        "  analyst=w/tester|",
    ]
    assert server.psql(r"\dn+ gold") == ["gold|tester|tester=UC/tester", "analyst=U/tester|"]
    assert server.psql(r"\ddp") == ["tester|gold|table|analyst=r/tester"]


def test_a_login_is_given_one_table_through_another_server(binary: Binary, serve: Launcher, tmp_path: Path) -> None:
    users = str(tmp_path / "users.json")
    for login in (["tester", "--admin"], ["ana"]):
        assert binary.run("user", "add", *login, "--users", users, stdin="secret\n").returncode == 0
    first, second = (serve(tmp_path / "warehouse", "--users", users) for _ in range(2))
    first.dsn += "?password=secret"
    second.dsn = second.dsn.replace("tester@", "ana:secret@")
    first.psql("""
        CREATE SCHEMA gold; CREATE TABLE gold.daily AS SELECT 1 AS n; CREATE TABLE gold.pay AS SELECT 2 AS n;
        CREATE ROLE analyst; GRANT analyst TO ana;
        GRANT USAGE ON SCHEMA gold TO analyst; GRANT SELECT ON gold.daily TO analyst;
    """)
    assert second.psql(r"\dt gold.*") == ["gold|daily|table|tester"]
    with second.connect() as ana:
        assert answer(ana, "TABLE gold.pay").states == {"42501"}
        ana.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert answer(ana, "TABLE gold.daily").rows == [(1,)]
        first.psql("REVOKE analyst FROM ana")
        assert answer(ana, "TABLE gold.daily").states == {"42501"}
