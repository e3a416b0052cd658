"""Generates queries that nest joins, subqueries, groupings, windows and set operations in every way.

Every table and subquery has the integer columns a and b, and every query has one right answer.
"""

from collections.abc import Callable
from random import Random

TABLE_ROWS = {"t0": 0, "t1": 1, "t2": 4, "t3": 7, "t4": 9}


def create_tables(random: Random) -> list[str]:
    statements = []
    for name, count in TABLE_ROWS.items():
        statements.append(f"CREATE TABLE {name} (a int, b int)")
        cells = [random.choice(["NULL", "0", "1", "1", "2", "3"]) for _ in range(2 * count)]
        if rows := [f"({a}, {b})" for a, b in zip(cells[::2], cells[1::2], strict=True)]:
            statements.append(f"INSERT INTO {name} VALUES {', '.join(rows)}")
    return statements


class Shapes:
    """Each method takes the columns in sight, innermost last, and how many levels may still be nested."""

    def __init__(self, random: Random) -> None:
        self.random, self.names = random, 0
        self.tables = [*TABLE_ROWS, "t2", "t3", "t3", "t4", "t4"]

    def name(self) -> str:
        self.names += 1
        return f"r{self.names}"

    def word(self, choices: str) -> str:
        return self.random.choice(choices.split("|"))

    def choose(self, depth: int, simple: list[Callable[[], str]], nested: list[Callable[[], str]]) -> str:
        return self.random.choice(nested if depth > 0 and self.random.random() < 0.4 else simple)()

    def column(self, scope: list[str]) -> str:
        return self.random.choice(scope + scope[-2:]) if scope else self.word("1|2")

    def value(self, scope: list[str], depth: int) -> str:
        simple: list[Callable[[], str]] = [lambda: self.column(scope)] * 5 + [
            lambda: self.word("0|1|2|NULL::int"),
            lambda: f"({self.column(scope)} {self.word('+|-')} {self.column(scope)})",
            lambda: f"coalesce({self.column(scope)}, 1)",
        ]
        nested: list[Callable[[], str]] = [
            lambda: f"(SELECT {self.total('q.a')} FROM ({self.query(scope, depth - 1)}) q)",
            lambda: f"(SELECT {self.word('a|a + 1|coalesce(a, 2)')} FROM ({self.first(scope, depth - 1, '1')}) q)",
            lambda: f"CASE WHEN {self.test(scope, depth - 1)} THEN {self.value(scope, depth - 1)} ELSE 1 END",
            lambda: f"({self.test(scope, depth)})::int",
        ]
        return self.choose(depth, simple, nested)

    def total(self, argument: str) -> str:
        return self.word(f"count(*)|count({argument})|sum({argument})|min({argument})|max({argument})") + "::int"

    def test(self, scope: list[str], depth: int) -> str:
        def column() -> str:
            return f"(SELECT a FROM ({self.query(scope, depth - 1)}) q)"

        comparisons = "=|=|<|<>|>=|IS NOT DISTINCT FROM"
        simple: list[Callable[[], str]] = [
            lambda: f"{self.column(scope[-2:])} = {self.column(scope[:-2])}",
            lambda: f"{self.column(scope[-2:])} = {self.column(scope[:-2])}",
            lambda: f"{self.column(scope)} {self.word(comparisons)} {self.value(scope, depth)}",
            lambda: f"{self.column(scope)} {self.word('IS NULL|IS NOT NULL|IN (1, 2)|> 0|<= 2')}",
            lambda: f"({self.test(scope, 0)} {self.word('AND|OR')} {self.test(scope, depth - 1)})",
        ]
        nested: list[Callable[[], str]] = [
            lambda: f"{self.word('|NOT ')}EXISTS ({self.query(scope, depth - 1)})",
            lambda: f"{self.column(scope)} {self.word('IN|IN|NOT IN|< ANY|>= ALL')} {column()}",
        ]
        return self.choose(depth, simple, nested)

    def source(self, scope: list[str], depth: int, lateral: list[str]) -> tuple[str, list[str]]:
        name = self.name()
        nested: list[Callable[[], str]] = [
            lambda: f"{'LATERAL ' * bool(lateral)}({self.query(scope + lateral, depth - 1)})"
        ]
        return f"{self.choose(depth, [lambda: self.random.choice(self.tables)], nested)} {name}", [
            f"{name}.a",
            f"{name}.b",
        ]

    def sources(self, scope: list[str], depth: int) -> tuple[str, list[str]]:
        text, own = self.source(scope, depth, [])
        for _ in range(self.random.choice([0, 0, 0, 1, 1, 2])):
            kind = self.word("INNER|INNER|LEFT|LEFT|RIGHT|FULL")
            right, added = self.source(scope, depth, own if kind in ("INNER", "LEFT") else [])
            key = f"{self.column(own)} = {self.column(added)}"
            own = own + added
            extra = self.test(scope + own, 0 if kind == "FULL" else depth - 1)
            conditions = [key, f"{key} AND {extra}"] + ([] if kind == "FULL" else [extra, "true"])
            text += f" {kind} JOIN {right} ON {self.random.choice(conditions)}"
        return text, own

    def select(self, scope: list[str], depth: int) -> str:
        body, own = self.sources(scope, depth)
        inner, key, other = scope + own, self.column(own), self.column(own)
        if self.random.random() < 0.8:
            body += f" WHERE {self.test(inner, depth)}"
        grouping = self.word(f"{key}|{key}|{key}, {other}|ROLLUP ({key})|CUBE ({key}, {other})")
        having = self.word("| HAVING count(*) > 1")
        forms: list[Callable[[], str]] = [
            lambda: f"{self.word('||DISTINCT ')}{self.value(inner, depth)} a, {self.value(inner, 0)} b FROM {body}"
        ] * 4 + [
            lambda: f"{key} a, {self.total(other)} b FROM {body} GROUP BY {grouping}{having}",
            lambda: f"{self.total(key)} a, {self.total(other)} b FROM {body}{having}",
            lambda: f"{key} a, (rank() OVER (PARTITION BY {key} ORDER BY {self.column(inner)}))::int b FROM {body}",
        ]
        return "SELECT " + self.random.choice(forms)()

    def first(self, scope: list[str], depth: int, limit: str) -> str:
        return f"SELECT * FROM ({self.select(scope, depth)}) q ORDER BY a{self.word('| DESC')}, b LIMIT {limit}"

    def shared(self, scope: list[str], depth: int) -> str:
        name, definition = self.name(), self.select(scope, depth - 1)
        outside = self.tables
        self.tables = [name] * len(outside) + outside
        body = self.select(scope, depth)
        self.tables = outside
        return f"WITH {name} AS {self.word('|MATERIALIZED ')}({definition}) {body}"

    def recursive(self, scope: list[str], depth: int) -> str:
        name = self.name()
        step = f"SELECT r.a + 1, t.b FROM {name} r JOIN t2 t ON r.b <= t.a WHERE r.a < least({self.column(scope)}, 3)"
        return f"WITH RECURSIVE {name}(a, b) AS (({self.select(scope, depth - 1)}) UNION {step}) SELECT * FROM {name}"

    def query(self, scope: list[str], depth: int) -> str:
        operators = "UNION|UNION ALL|UNION ALL|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL"
        forms: list[Callable[[], str]] = [lambda: self.select(scope, depth)] * 10 + [
            lambda: self.first(scope, depth, self.word("0|1|2|2 OFFSET 1|ALL OFFSET 1")),
            lambda: f"({self.select(scope, depth - 1)}) {self.word(operators)} ({self.select(scope, depth - 1)})",
            lambda: f"SELECT * FROM (VALUES ({self.value(scope, 0)}, 1), (2, {self.value(scope, 0)})) v(a, b)",
            lambda: f"SELECT {self.value(scope, depth)} a, {self.value(scope, 0)} b",
            lambda: f"SELECT n a, 1 b FROM generate_series(1, {self.column(scope)}) n",
            lambda: self.shared(scope, depth),
            lambda: self.recursive(scope, depth),
        ]
        return self.random.choice(forms)()
