"""What BI tools ask of the catalog, answered as a real PostgreSQL answers it."""

from pathlib import Path

import psycopg
from peers import Server
from postgres import postgres
from psycopg.rows import TupleRow

SETUP = """
    CREATE SCHEMA "Odd Schema";
    CREATE TABLE "Odd Schema"."select" (n int);
    CREATE TABLE orders (id bigint NOT NULL, item varchar(20), price numeric(8,2), placed date, tags text[]);
    COMMENT ON TABLE orders IS 'What was sold';
    COMMENT ON COLUMN orders.item IS 'Its name';
    INSERT INTO orders VALUES (1, 'tea', 2.50, '2024-02-29', NULL), (2, 'mug', 7, '2025-01-01', NULL);
    CREATE VIEW cheap AS SELECT id FROM orders WHERE price < 5;
"""
# We have no domains, so information_schema's names and words come in their base types.
TEXT_OIDS = {18, 19, 25, 1043}


def answer(connection: psycopg.Connection[TupleRow], query: str) -> tuple[object, object]:
    cursor = connection.execute(query)
    shape = [(column.name, 25 if column.type_code in TEXT_OIDS else column.type_code) for column in cursor.description]
    return shape, None if "(shape)" in query else cursor.fetchall()


def test_catalog_queries_agree_with_postgresql(server: Server) -> None:
    queries = (Path(__file__).parent / "clients/bi_tools.sql").read_text().split("\n\n")[1:]
    with postgres() as theirs, server.connect() as ours:
        for connection in (theirs, ours):
            connection.execute(SETUP)
        answers = {query: (answer(ours, query), answer(theirs, query)) for query in queries}
    differences = [f"{query}\n{got}\n{want}" for query, (got, want) in answers.items() if got != want]
    assert not differences, "\n\n".join(differences)
