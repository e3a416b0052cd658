"""Every function, operator and cast that a stored expression may use gives what Spark gives.

The Go program in sparkprobes/ finds them, and computes our results.
"""

import json
import math
import subprocess
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import NotRequired, TypedDict

from peers import ROOT
from spark_peer import Spark, SparkError

BATCH = 200
SETTINGS = {"spark.sql.legacy.sizeOfNull": "false", "spark.sql.codegen.factoryMode": "NO_CODEGEN"}
ANSI = "spark.sql.ansi.enabled"
# Java's and Go's transcendental functions may differ in the last digits.
APPROXIMATE = tuple("exp ln log pow sin cos tan cot asin acos atan cbrt hypot degrees".split())


class Result(TypedDict):
    kind: str
    text: NotRequired[str]
    items: NotRequired[list["Result"]]


class Probe(TypedDict):
    sql: str
    results: list[Result | None]


def agrees(ours: Result, theirs: object, tolerance: float) -> bool:
    kind, text, items = ours["kind"], ours.get("text", ""), ours.get("items", [])
    match theirs:
        case None:
            return kind == "null"
        case bool():
            return (kind, text) == ("bool", str(theirs).lower())
        case int() | Decimal():
            return kind == "exact" and Decimal(text) == theirs
        case float() if math.isnan(theirs):
            return (kind, text) == ("float", "NaN")
        case float():
            return kind == "float" and math.isclose(float(text), theirs, rel_tol=tolerance, abs_tol=tolerance * 1e-300)
        case bytes() | bytearray():
            return (kind, text) == ("bytes", theirs.hex())
        case datetime():
            return (kind, text) == ("moment", theirs.isoformat(timespec="microseconds"))
        case date():
            return (kind, text) == ("moment", theirs.isoformat())
        case dict() if kind == "map":
            entries = {entry["items"][0].get("text", ""): entry["items"][1] for entry in items}
            values = {str(key): value for key, value in theirs.items()}
            return entries.keys() == values.keys() and all(agrees(entries[key], values[key], 0) for key in entries)
        case dict():
            return agrees(ours, list(theirs.values()), tolerance)
        case list():
            return kind == "list" and len(items) == len(theirs) and all(map(agrees, items, theirs, [0] * len(items)))
    return (kind, text) == ("text", theirs)


def where_answered(probe: Probe) -> str:
    """Leaves out the rows for which we raise an error. For the others, an error of Spark's is a fault."""
    answered = "".join("0" if result is None else "1" for result in probe["results"])
    return f"IF(substr('{answered}', id, 1) = '1', {probe['sql']}, NULL)"


def differences(spark: Spark, probes: list[Probe]) -> Iterator[tuple[Probe, str]]:
    items = ", ".join(f"{where_answered(probe)} AS e{i}" for i, probe in enumerate(probes))
    try:
        rows = sorted(spark.query(f"SELECT id, {items} FROM probed"), key=lambda row: int(str(row[0])))
    except SparkError as error:
        if len(probes) == 1:
            yield probes[0], str(error).splitlines()[1]
        else:
            yield from differences(spark, probes[: len(probes) // 2])
            yield from differences(spark, probes[len(probes) // 2 :])
        return
    for column, probe in enumerate(probes, 1):
        tolerance = 1e-14 if probe["sql"].startswith(APPROXIMATE) else 0
        for row, ours in zip(rows, probe["results"], strict=True):
            if ours is not None and not agrees(ours, row[column], tolerance):
                yield probe, f"in row {row[0]}: {ours}, not {row[column]!r}"
                break


def differences_in_mode(spark: Spark, probes: list[Probe], ansi: bool) -> list[tuple[Probe, str]]:
    settings = SETTINGS | {ANSI: str(ansi).lower()}
    for name, value in settings.items():
        spark.query(f"SET {name} = {value}")
    try:
        batches = (probes[start : start + BATCH] for start in range(0, len(probes), BATCH))
        return [found for batch in batches for found in differences(spark, batch)]
    finally:
        for name in settings:
            spark.query(f"RESET {name}")


def test_every_spark_form_agrees_with_spark(spark: Spark) -> None:
    report = json.loads(subprocess.check_output(["go", "run", "./tests/interop/sparkprobes"], cwd=ROOT))
    assert not report["faults"], "\n".join(report["faults"])
    assert report["probes"]
    spark.query(f"CREATE TABLE probed USING parquet AS SELECT /*+ COALESCE(1) */ * FROM ({report['table']})")
    # A table does not record its writers' mode, so either is Spark's answer. The lenient one raises fewer errors.
    lenient = differences_in_mode(spark, report["probes"], ansi=False)
    strict = differences_in_mode(spark, [probe for probe, _ in lenient], ansi=True)
    spark.query("DROP TABLE probed")
    faults = [f"{probe['sql']} {difference}" for probe, difference in strict]
    assert not faults, "\n".join(faults)
