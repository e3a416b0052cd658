"""An entry for each signature of the function registry, and for each cast."""

import json
import re
import subprocess
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, permutations, product

from peers import ROOT

from bench.cliffs.entry import Entry, each_row

MAX_CANDIDATES = 40
# DuckDB has these, but its catalog does not list them.
DUCK_SYNTAX = {"coalesce", "if", "ifnull", "date", "unnest"}

# Expressions of each type that vary by row. A call's first and second parameter of a type get different ones.
VARYING = {
    "boolean": ["flag"],
    "tinyint": ["tiny"],
    "smallint": ["small"],
    "integer": ["int1", "int2", "CAST(tiny AS int)"],
    "bigint": ["big1", "big2", "CAST(small AS bigint)", "CAST(tiny AS bigint)"],
    "real": ["single"],
    "double precision": ["measure", "fraction"],
    "numeric": ["price", "rate"],
    "text": ["phrase", "word", "int_text", "decimal_text", "day_text", "stamp_text", "uuid_text", "document"],
    "bytea": ["bytes"],
    "date": ["day1", "day2"],
    "timestamp without time zone": ["stamp1", "stamp2"],
    "timestamp with time zone": ["instant1", "instant2"],
    "time without time zone": ["CAST(stamp1 AS time)", "CAST(stamp2 AS time)"],
    "interval": ["(stamp1 - stamp2)"],
    "uuid": ["CAST(uuid_text AS uuid)"],
    "json": ["CAST(document AS json)", "CAST(json_list AS json)"],
    "text[]": ["tags"],
    "integer[]": ["numbers"],
}
PATTERNS = {"anyarray": ["numbers", "tags"], "anymap": ["pairs"], "anyelement": ["int2", "int1", "word"]}
ANYTHING = ["stamp1", "int1", "word", "flag"]
# What queries pass after the first argument.
CONSTANTS = {
    "integer": ["2"],
    "bigint": ["3", "1"],
    "text": ["'a'", "'month'", "'hour'", "'Europe/Oslo'", "'g'", "'NFC'"],
    "interval": ["INTERVAL '90 minutes'"],
}
# The words that describe the arguments of aggregates and window functions. Each expression is an entry.
DESCRIBED = {
    "value": ["big1", "word"],
    "number": ["big2", "measure", "price"],
    "integer": ["int1"],
    "boolean": ["flag"],
    "condition": ["flag"],
    "text": ["word"],
    "key": ["id"],
    "y": ["measure"],
    "x": ["fraction"],
    "fraction": ["0.9"],
    "buckets": ["7"],
    "n": ["3"],
}


@dataclass(frozen=True)
class Signature:
    topic: str
    kind: str
    name: str
    params: list[str]
    arguments: str
    doc: str
    returns_set: bool
    volatile: bool

    @property
    def main_name(self) -> str:
        alias = re.fullmatch(r"The same as `(.+)`\.", self.doc)
        return alias[1] if alias else self.name

    @property
    def is_operator(self) -> bool:
        return not re.match(r"\w", self.name)

    def call(self, arguments: Sequence[str]) -> str:
        if not self.is_operator:
            return f"{self.name}({', '.join(arguments)})"
        return f"({' '.join([*arguments[:-1], self.name, *arguments[-1:]])})"


def registry() -> list[Signature]:
    lines = subprocess.check_output(["go", "run", "./bench/cliffs/registry"], cwd=ROOT, text=True).splitlines()
    return [Signature(**json.loads(line)) for line in lines]


def short(type_name: str) -> str:
    return re.sub(r" without time zone| precision", "", type_name).replace(" with time zone", "tz")


def choices(signature: Signature, position: int) -> list[str]:
    """What to try for one parameter, the most natural first."""
    type_name = signature.params[position]
    varying = ANYTHING if type_name == "any" else VARYING.get(type_name) or PATTERNS.get(type_name, [])
    turn = signature.params[:position].count(type_name) % max(len(varying), 1)
    varying = varying[turn:] + varying[:turn]
    constants = CONSTANTS.get(type_name, [])
    if position == 0:
        return varying[:4] + constants
    is_arithmetic = len(set(signature.params)) == 1 and type_name != "text"
    return varying + constants if is_arithmetic else constants + varying[: 1 if constants else None]


def scalar(signature: Signature) -> Entry:
    options = [choices(signature, position) for position in range(len(signature.params))]
    # Early choices for all parameters come before a late choice for any.
    picks = sorted(islice(product(*(range(len(option)) for option in options)), 5000), key=sum)[:MAX_CANDIDATES]
    argument_lists = [[option[i] for option, i in zip(options, pick, strict=True)] for pick in picks]
    constants = set(chain(*CONSTANTS.values()))
    calls = [signature.call(each) for each in argument_lists if not each or not constants.issuperset(each)]
    params = f"({','.join(map(short, signature.params))})"
    return Entry(signature.name + params, [each_row(call) for call in calls], identity=signature.main_name + params)


def described_calls(signature: Signature) -> Iterator[tuple[str, str]]:
    """Each call with the required arguments, and its identity."""
    words = [re.findall(r"\w+", part) for part in signature.arguments.split("[")[0].split(",")]
    for arguments in product(*(DESCRIBED.get(found[0], ["NULL"]) for found in words if found)):
        yield signature.call(arguments), f"{signature.main_name}{arguments}"


def aggregates(signature: Signature) -> Iterator[Entry]:
    for call, identity in described_calls(signature):
        yield Entry(f"{call} of all", [each_row(call)], ["flat"], identity=f"{identity} all")
        yield Entry(f"{call} by few", [f"{each_row(call)} GROUP BY few"], identity=f"{identity} few")
        yield Entry(f"{call} by many", [f"{each_row(call)} GROUP BY many"], ["flat"], identity=f"{identity} many")


def windows(signature: Signature) -> Iterator[Entry]:
    for call, _ in described_calls(signature):
        for key, forms in ("few", ["flat"]), ("many", ["dictionary", "nullable"]):
            yield Entry(f"{call} over {key}", [each_row(f"{call} OVER (PARTITION BY {key} ORDER BY id)")], forms)


def casts() -> Iterator[Entry]:
    for source, target in permutations(VARYING, 2):
        candidates = [each_row(f"CAST({column} AS {target})") for column in VARYING[source]]
        yield Entry(f"cast({short(source)},{short(target)})", candidates)


def entries(duck_names: Container[object]) -> Iterator[Entry]:
    for signature in registry():
        if signature.name not in duck_names and not signature.is_operator and signature.name not in DUCK_SYNTAX:
            yield Entry(f"{signature.name}({','.join(map(short, signature.params))})", [], is_shared=False)
        elif signature.kind == "aggregate":
            yield from aggregates(signature)
        elif signature.kind == "window":
            yield from windows(signature)
        elif signature.topic in ("Session", "Tables", "System catalog") or signature.kind == "special":
            # These do no work for each row, or act on the server.
            yield Entry(signature.name, [])
        elif signature.name in ("generate_series", "range", "sequence"):
            # Arbitrary bounds would make billions of rows. Entries in syntax.py stand in.
            yield Entry(signature.name, [])
        else:
            yield scalar(signature)
    yield from casts()
