"""Expressions in another writer's metadata give what Spark gives, or are refused."""

import json
from pathlib import Path

import psycopg
import pytest
from peers import Server
from spark_peer import Spark

ROWS = r"""SELECT * FROM VALUES
    (1, 'ab ab-1-2', 2.5D, 12.35, 2, TIMESTAMP '2020-01-05 10:30:01.5', DATE '2020-01-31'),
    (2, 'Çé a.csv\n', -0.125D, -0.05, -2, TIMESTAMP '2016-11-06 01:30:00', DATE '1999-12-26'),
    (3, '', 1234.5675D, 0.00, 0, TIMESTAMP '2016-07-01 12:00:00', DATE '2024-02-29'),
    (4, ' a bad one ', -3.5D, 99.50, -20, TIMESTAMP '1969-12-31 23:59:59', DATE '2021-01-03'),
    (5, NULL, NULL, NULL, NULL, NULL, NULL) AS r (id, s, f, n, i, t, d)"""
INPUTS = ["id", "s", "f", "n", "i", "t", "d"]

SAME = r"""
substring(s, 0, 2) ¦ substring(s, i) ¦ substr(s, i, 3) ¦ substring(s, 2, i) ¦ substring(s FROM -4) ¦ substring(d, 1, 7)
left(s, i) ¦ right(s, i) ¦ ltrim('a', s) ¦ rtrim(' 2', s) ¦ trim('a ', s) ¦ trim(s) ¦ btrim(s, 'a') ¦ ltrim(s)
trim(LEADING 'a' FROM s) ¦ trim(TRAILING ' ' FROM s) ¦ trim(BOTH 'a' FROM s) ¦ position('b' IN s) ¦ instr(s, 'b')
position('b', s)
locate('b', s) ¦ locate('b', s, 3) ¦ lpad(s, 4, 'xy') ¦ rpad(s, 12, 'xy') ¦ lpad(i, 4, '0') ¦ repeat(s, i) ¦ reverse(s)
upper(s) ¦ lower(s) ¦ length(s) ¦ octet_length(s) ¦ replace(s, 'a', 'b') ¦ translate(s, 'ab', 'x') ¦ ascii(s)
split_part(s, ' ', -1) ¦ substring_index(s, '-', i) ¦ md5(s) ¦ sha1(s) ¦ sha2(s, 256) ¦ crc32(s) ¦ hex(i) ¦ hex(s)
concat(s, i, d) ¦ concat(t) ¦ s || t ¦ i || n ¦ concat_ws('-', s, t, n) ¦ startswith(s, 'ab') ¦ contains(s, 'b')
s LIKE 'a%' ¦ s ILIKE '%B_1%' ¦ s RLIKE '\\bbad\\b' ¦ s NOT RLIKE 'csv$' ¦ s RLIKE '^\\w+ .+' ¦ regexp_like(s, 'v.')
regexp_replace(s, '[^0-9]', '') ¦ regexp_replace(s, '(a)(b)', '$2\\$$1$0') ¦ regexp_replace(s, 'b*', 'X')
regexp_extract(s, '(a|ab)', 1) ¦ regexp_extract(s, '(a.*)') ¦ regexp_extract_all(s, '(\\d)') ¦ split(s, '[ -]')[0]
split(s, ' ') ¦ str_to_map('a=1;b|2', '[;]', '=|\\|')['b'] ¦ get_json_object('{"a":{"0":1}}', '$.a[0]')
round(f) ¦ round(f, 2) ¦ round(f, 3) ¦ round(n, 1) ¦ round(i, -1) ¦ bround(n, 1) ¦ floor(f) ¦ ceil(n) ¦ abs(i) ¦ sign(f)
i / 3 ¦ i DIV 3 ¦ i % 3 ¦ pmod(i, 3) ¦ n / 3 ¦ n * i ¦ i & 6 ¦ i ^ 3 ¦ shiftleft(i, 2) ¦ pow(i, 2)
log(abs(f) + 7.875) > 2
array_append(if(i > 0, array(i), NULL), id) ¦ array_remove(array(i, 2), i) ¦ unix_timestamp(d)
greatest(i, 1) ¦ least(i, id) ¦ nullif(i, 0) ¦ nvl(i, 7) ¦ if(i > 0, s, 'x') ¦ isnan(f) ¦ i <=> NULL ¦ i IN (2, NULL)
format_number(f, 2) ¦ format_number(n + 1, 0) ¦ slice(array(1, 2, 3, id), -5, 2) ¦ array(i, 3)[1] ¦ size(array(i))
cast(f AS INT) ¦ cast(n AS INT) ¦ cast(n AS STRING) ¦ cast(t AS STRING) ¦ cast(d AS STRING) ¦ cast(i > 0 AS STRING)
cast(t AS DATE) ¦ cast(d AS TIMESTAMP) ¦ cast(f AS DECIMAL(9, 2)) ¦ cast(i AS BOOLEAN) ¦ string(t) ¦ int(f) ¦ bigint(n)
extract(dow FROM t) ¦ extract(week FROM d) ¦ extract(doy FROM d) ¦ extract(second FROM t) ¦ date_part('YEAR', t)
year(d) ¦ quarter(t) ¦ dayofweek(d) ¦ weekday(d) ¦ weekofyear(d) ¦ hour(t) ¦ second(t) ¦ last_day(d) ¦ next_day(d, 'MO')
date_trunc('MONTH', t) ¦ date_trunc('week', d) ¦ trunc(d, 'year') ¦ trunc(d, 'MM') ¦ date_format(t, 'yyyy-MM-dd-HH')
date_add(d, i) ¦ d + i ¦ add_months(d, i) ¦ datediff(d, t) ¦ months_between(d, t) ¦ t + INTERVAL 1 MONTH ¦ to_date(t)
unix_timestamp(t) ¦ from_unixtime(i) ¦ make_date(2020, id, 1) ¦ to_date(concat('0', id, '/08/99'), 'MM/dd/yy')
to_timestamp(date_format(t, 'yyyy-MM-dd HH:mm'), 'yyyy-MM-dd HH:mm') ¦ to_utc_timestamp(t, 'America/New_York')
from_utc_timestamp(t, '+02:00') ¦ from_utc_timestamp(t, 'GMT-5') ¦ from_utc_timestamp(t, 'PST')
from_utc_timestamp(t, 'CET') ¦ to_utc_timestamp(t, 'IST') ¦ from_utc_timestamp(t, 'UTC')
"""
REFUSED = r"""
initcap(s) ¦ cast(f AS STRING) ¦ concat(s, f) ¦ s RLIKE '[a-c&&[^b]]' ¦ array_position(array(1), i) ¦ chr(i + 300)
regexp_replace(s, 'a', s) ¦ typeof(i) ¦ asinh(f)
"""


def listed(text: str) -> list[str]:
    return [expression.strip() for line in text.strip().splitlines() for expression in line.split("¦")]


def define_generated(table: Path, fields: list[dict[str, object]], expression: str) -> None:
    """Writes the first commit of a table whose last field is generated."""
    fields[-1]["metadata"] = {"delta.generationExpression": expression}
    metadata = {
        "id": table.name,
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": [],
        "configuration": {},
    }
    actions = [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 4}}, {"metaData": metadata}]
    (table / "_delta_log").mkdir(parents=True)
    (table / "_delta_log" / f"{0:020}.json").write_text("".join(json.dumps(action) + "\n" for action in actions))


def test_generated_columns_follow_spark(spark: Spark, server: Server, tmp_path: Path) -> None:
    expressions, theirs, inputs = listed(SAME) + listed(REFUSED), tmp_path / "theirs", ", ".join(INPUTS)
    computed = ", ".join(f"{expression} AS e{i}" for i, expression in enumerate(expressions))
    spark.query(f"CREATE TABLE delta.`{theirs}` USING DELTA AS SELECT *, {computed} FROM ({ROWS})")
    actions = map(json.loads, (theirs / "_delta_log" / f"{0:020}.json").read_text().splitlines())
    fields = next(json.loads(a["metaData"]["schemaString"])["fields"] for a in actions if "metaData" in a)
    faults = []
    for i, expression in enumerate(expressions):
        ours = tmp_path / f"ours{i}"
        define_generated(ours, [*fields[: len(INPUTS)], fields[len(INPUTS) + i]], expression)
        insert = f"INSERT INTO delta.`{ours}` ({inputs}) SELECT {inputs} FROM delta.`{theirs}`"
        if expression in listed(REFUSED):
            with pytest.raises(psycopg.errors.FeatureNotSupported):
                server.query(insert)
            continue
        try:
            server.query(insert)
        except psycopg.Error as error:
            faults.append(f"{expression}: {error}")
            continue
        got, want = (server.query(f"SELECT e{i} FROM delta.`{table}` ORDER BY id") for table in (ours, theirs))
        if got != want:
            faults.append(f"{expression}: {got}, not {want}")
    assert not faults, "\n".join(faults)
