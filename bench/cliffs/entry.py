"""What the finder times, and how a column of results is reduced to one row that both engines can be checked on."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.cliffs.tables import FORMS


@dataclass(frozen=True)
class Entry:
    """A query with one column, x. It is written for the table $t."""

    name: str
    # Ways to write it, of which the first that both engines run is timed.
    candidates: Sequence[str]
    forms: Sequence[str] = FORMS
    # How DuckDB writes it, if differently.
    duck: str | None = None
    # Entries with the same identity are one function under several names, and only one is timed.
    identity: str | None = None
    is_shared: bool = True


def each_row(expression: str) -> str:
    return f"SELECT {expression} AS x FROM $t"


def digest(query: str, type_name: str, for_duck: bool) -> str:
    """Totals that cost little beside the query."""
    if type_name.endswith("[]"):
        totals = "sum(array_length(x, 1))"
    elif type_name in ("tinyint", "smallint", "integer", "bigint", "numeric", "double precision"):
        totals = "sum(x)"
    elif type_name == "real":
        totals = "sum(CAST(x AS float8))"
    elif type_name == "boolean":
        totals = "sum(CAST(x AS int))"
    elif type_name in ("text", "character varying"):
        totals = f"sum({'strlen' if for_duck else 'octet_length'}(x)), max(x)"
    elif type_name == "bytea":
        totals = "sum(octet_length(x))"
    elif type_name.startswith(("date", "time", "interval")):
        totals = "extract(epoch FROM min(x)), extract(epoch FROM max(x))"
    else:
        totals = "count(*)"
    return f"SELECT count(x), {totals} FROM ({query}) results"
