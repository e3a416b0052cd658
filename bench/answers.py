"""Decides whether two engines gave the same answer to a query."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

Row = tuple[object, ...]

FINAL_ORDER = re.compile(r".*\border\s+by\s+(?P<terms>.*?)(?P<limit>\s+limit\s+\d+)?\s*;?\s*$", re.I | re.S)
PLAIN_TERM = re.compile(r"\s*(?:\w+\.)?(\w+)(?:\s+(?:asc|desc))?(?:\s+nulls\s+\w+)?\s*", re.I)


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[Row]


def same_value(a: object, b: object) -> bool:
    """Integers must be equal, and other numbers within 1e-9 relative or 1e-6 absolute."""
    if isinstance(a, int | float | Decimal) and isinstance(b, int | float | Decimal):
        both_whole = isinstance(a, int) and isinstance(b, int)
        return a == b or not both_whole and math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-6)
    return a == b


def same_row(a: Sequence[object], b: Sequence[object]) -> bool:
    return len(a) == len(b) and all(map(same_value, a, b))


def sort_columns(sql: str, columns: list[str]) -> tuple[list[int], bool]:
    """Returns the result columns that the final ORDER BY starts with, and whether a LIMIT can cut their ties."""
    order = FINAL_ORDER.match(sql)
    if order is None or order["terms"].count(")") > order["terms"].count("("):
        return [], False
    names = [name.lower() for name in columns]
    found: list[int] = []
    for text in order["terms"].split(","):
        term = PLAIN_TERM.fullmatch(text)
        if term is None or not term[1].isdigit() and names.count(term[1].lower()) != 1:
            return found, False
        found.append(int(term[1]) - 1 if term[1].isdigit() else names.index(term[1].lower()))
    return found, order["limit"] is not None


def difference(sql: str, got: Answer, want: Answer) -> str | None:
    """Describes the first difference that the order of tied rows does not explain."""
    if len(got.rows) != len(want.rows):
        return f"{len(got.rows)} rows in place of {len(want.rows)}"
    keys, cuts_ties = sort_columns(sql, want.columns)

    def tied(a: Row, b: Row) -> bool:
        return all(same_value(a[i], b[i]) for i in keys)

    unmatched: list[Row] = []
    wanted: list[Row] = []
    for number, (ours, theirs) in enumerate(zip(got.rows, want.rows, strict=True), 1):
        if not tied(ours, theirs):
            return f"row {number} is {ours} in place of {theirs}"
        if not same_row(ours, theirs) and not (cuts_ties and tied(theirs, want.rows[-1])):
            unmatched.append(ours)
            wanted.append(theirs)
    for ours in unmatched:
        match = next((i for i, theirs in enumerate(wanted) if same_row(ours, theirs)), None)
        if match is None:
            return f"row {ours} is not among the expected, which include {wanted[0]}"
        del wanted[match]
    return None
