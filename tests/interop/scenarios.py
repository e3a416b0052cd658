"""Histories of tables, one for each group of operations and features, for other engines to read and continue.

`ours` run in deltasql on the table t. `theirs` are Spark SQL, in which {t} is the table's path.
"""

import datetime
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from peers import Server


@dataclass(frozen=True)
class Scenario:
    name: str
    ours: Sequence[str]
    theirs: Sequence[str]
    # Conditions that mean the same in every engine, on the last version's columns.
    filters: Sequence[str] = ("id = 2", "id > 3")
    # Statements that the table's constraints must make Spark refuse.
    refused: Sequence[str] = ()
    # What runs in deltasql after the others have written.
    again: Sequence[str] = ("DELETE FROM t WHERE id = 4", "OPTIMIZE t")
    has_feed: bool = False
    delta_rs_reads: bool = True
    delta_rs_writes: bool = False
    first_readable: int = 0

    def build(self, server: Server) -> str:
        """Writes the table, and returns its location."""
        with server.connect() as connection:
            for statement in self.ours:
                connection.execute(statement.format(root=server.warehouse).encode())
        return str(server.query("SELECT location FROM (DESCRIBE DETAIL t) d")[0][0])


def latest_version(server: Server) -> int:
    return int(server.query("DESCRIBE HISTORY t LIMIT 1")[0][0])


def plain(value: object) -> object:
    """Removes the differences between the ways in which drivers show one value."""
    match value:
        case float() if math.isnan(value):
            return "NaN"
        case float():
            return float(f"{value:.7g}")
        case datetime.datetime() if value.tzinfo:
            return value.astimezone(datetime.UTC).replace(tzinfo=None)
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case Decimal():
            return str(value)
        case dict():
            return json.dumps(value, sort_keys=True, default=str)
        case list():
            return [plain(item) for item in value]
    return value


def unordered(rows: Iterable[Sequence[object]]) -> list[str]:
    return sorted(repr([plain(value) for value in row]) for row in rows)


def table(properties: str, layout: str = "") -> str:
    """Creates t with six rows."""
    return f"""CREATE TABLE t {layout} {f"TBLPROPERTIES ({properties})" if properties else ""} AS
        SELECT i::bigint AS id, 'name ' || i AS name, CASE i % 3 WHEN 0 THEN 'a b' WHEN 1 THEN 'a/100%' END AS p
        FROM generate_series(1, 6) g(i)"""


FEED = "'delta.enableChangeDataFeed' = 'true'"
VECTORS = "'delta.enableDeletionVectors' = 'true'"
TRACKING = "'delta.enableRowTracking' = 'true'"
MERGE = """MERGE INTO t USING (VALUES (1, 'gone', 'a b'), (3, 'moved', 'new'), (7, 'added', NULL)) s(id, name, p)
    ON t.id = s.id
    WHEN MATCHED AND s.name = 'gone' THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
    WHEN NOT MATCHED BY SOURCE AND t.id = 6 THEN UPDATE SET name = 'unmatched'"""
ROW_CHANGES = ["UPDATE t SET name = 'changed' WHERE id = 2", "DELETE FROM t WHERE id = 5", MERGE]
SPARK_CHANGES = [
    "UPDATE {t} SET name = 'by Spark' WHERE id IN (2, 3)",
    "INSERT INTO {t} VALUES (20, 'from Spark', 'a b')",
]

SCENARIOS = [
    Scenario(
        "types",
        [
            """CREATE TABLE t (id int NOT NULL, a tinyint, b smallint, c bigint, d real, e float8, f numeric(10,2),
                g numeric(38,10), h text, i bytea, j boolean, k date, l timestamptz, m timestamp, n varchar(5),
                o int[], q struct<x: int, y: text>, r map<text, int>, "s t" text)""",
            r"""INSERT INTO t VALUES
                (1, -128, 1, 9007199254740993, 1.5, 'NaN', -1.50, 1234567890123456789012.77, repeat('ç', 40) || 'z',
                 '\x00ff', true, '1900-01-01', '2024-01-01 00:00:00.123456+00', '9999-12-31 23:59:59.999999', 'abc',
                 ARRAY[1, NULL], named_struct('x', 1, 'y', 'z'), map('k', 1), 'spaced'),
                (2, 1, 1, 1, 1, 1, 1, 1, 'a', '', false, '2024-02-29', '1969-12-31 23:59:59.9995+00', '2024-01-01', '',
                 ARRAY[]::int[], NULL, NULL, NULL)""",
            "INSERT INTO t (id, e) VALUES (4, 'Infinity'), (5, NULL)",
        ],
        ["UPDATE {t} SET a = 7 WHERE id = 1"],
        filters=[
            "e > 5",
            "c = 9007199254740993",
            "g = CAST('1234567890123456789012.77' AS DECIMAL(38,10))",
            "h > '" + "ç" * 40 + "'",
            "l > '2024-01-01 00:00:00.1232'",
            "m > '2200-01-01 00:00:00'",
            "k IS NULL",
        ],
        refused=["INSERT INTO {t} (id) VALUES (NULL)", "INSERT INTO {t} (id, n) VALUES (9, 'too long')"],
    ),
    Scenario(
        "typed_partitions",
        [
            """CREATE TABLE t (id int, d date, n numeric(10,2), b boolean, z timestamptz, f float8, s text)
                PARTITIONED BY (d, n, b, z, f, s)""",
            """INSERT INTO t VALUES (1, '2024-01-31', 1.5, true, '2024-01-31 12:00:00.5+00', 1e10, 'ü=#?+:'),
                (2, NULL, NULL, NULL, NULL, NULL, NULL), (4, '1999-12-31', 0, false, '1999-12-31+00', -0.25, '..')""",
        ],
        ["INSERT INTO {t} SELECT id + 10, d, n, b, z, f, s FROM {t}"],
        filters=["n = 1.5", "s IS NULL", "z > '2024-01-31 12:00:00'", "f > 5"],
    ),
    Scenario(
        "rewrites",
        [
            table(FEED + ", 'delta.checkpointInterval' = '4'", "PARTITIONED BY (p)"),
            *ROW_CHANGES,
            """INSERT INTO t VALUES (2, 'upserted', NULL), (8, 'new', 'new')
                ON CONFLICT (id) DO UPDATE SET name = excluded.name""",
            "INSERT INTO t REPLACE WHERE p = 'new' VALUES (9, 'replaced', 'new')",
            "INSERT OVERWRITE t PARTITION (p = 'a b') VALUES (10, 'static')",
            "TRUNCATE t",
            "RESTORE t TO VERSION AS OF 4",
            "OPTIMIZE t ZORDER BY (id, name)",
        ],
        SPARK_CHANGES,
        filters=["id = 2", "p = 'a/100%'", "p IS NULL"],
        has_feed=True,
        delta_rs_writes=True,
    ),
    Scenario(
        "deletion_vectors",
        [
            table(f"{VECTORS}, {FEED}, 'delta.checkpointInterval' = '2'"),
            *ROW_CHANGES,
            "REORG TABLE t APPLY (PURGE)",
            "RESTORE t TO VERSION AS OF 2",
        ],
        SPARK_CHANGES,
        has_feed=True,
    ),
    Scenario(
        "column_mapping",
        [
            table("", "PARTITIONED BY (p)"),
            "ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
            "ALTER TABLE t RENAME COLUMN p TO part",
            "ALTER TABLE t DROP COLUMN name",
            """MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 2 AS id, 'x' AS part, 'again' AS name) s ON t.id = s.id
                WHEN MATCHED THEN UPDATE SET *""",
            "REORG TABLE t APPLY (PURGE)",
        ],
        ["ALTER TABLE {t} ADD COLUMN extra INT", "INSERT INTO {t} VALUES (20, 'x', 'from Spark', 1)"],
        filters=["id = 2", "part = 'a b'", "name IS NULL"],
    ),
    Scenario(
        "mapping_by_id",
        [
            """CREATE TABLE t (id int, s struct<a: int, b: array<struct<c: text>>>)
                TBLPROPERTIES ('delta.columnMapping.mode' = 'id')""",
            "INSERT INTO t VALUES (2, named_struct('a', 1, 'b', ARRAY[named_struct('c', 'deep')])), (4, NULL)",
        ],
        ["INSERT INTO {t} SELECT id + 10, s FROM {t}"],
    ),
    Scenario(
        "csv_headers",
        [
            """COPY (SELECT i AS id, 'Çağla ' || i AS "Müşteri Adı", i * 7 AS "Tutar (₺)", i % 2 AS "a,b; c=d"
                FROM generate_series(1, 4) g(i)) TO '{root}-export.csv' (FORMAT csv, HEADER)""",
            "CREATE TABLE t AS SELECT * FROM read_csv('{root}-export.csv')",
        ],
        ["INSERT INTO {t} SELECT id + 10, `Müşteri Adı`, `Tutar (₺)`, `a,b; c=d` FROM {t}"],
        filters=["`Müşteri Adı` = 'Çağla 2' AND `Tutar (₺)` > 7"],
        again=[],
    ),
    Scenario(
        "rules",
        [
            """CREATE TABLE t (id int NOT NULL, at timestamptz DEFAULT '2024-01-31 12:00:00+00', n int CHECK (n > 0),
                twice int GENERATED ALWAYS AS (id * 2) STORED,
                serial bigint GENERATED ALWAYS AS IDENTITY (START WITH 5 INCREMENT BY 5))
                TBLPROPERTIES ('delta.appendOnly' = 'true')""",
            "INSERT INTO t (id, n) VALUES (2, 1), (4, NULL)",
            "COMMENT ON COLUMN t.n IS 'a \"count\"'",
        ],
        ["INSERT INTO {t} (id, n) VALUES (20, NULL)"],
        refused=[
            "INSERT INTO {t} (id, n) VALUES (9, 0)",
            "INSERT INTO {t} (id, twice) VALUES (9, 1)",
            "DELETE FROM {t} WHERE id = 2",
        ],
        again=["INSERT INTO t (id) VALUES (30)"],
    ),
    Scenario(
        "constraints",
        [
            """CREATE TABLE t (id int NOT NULL, n int CHECK (n > 0), twice int GENERATED ALWAYS AS (id * 2) STORED,
                mail text CHECK (starts_with(mail, 'é') AND strpos(mail, '@') = 3))""",
            "INSERT INTO t (id, n, mail) VALUES (2, 1, 'éa@b'), (4, NULL, NULL)",
        ],
        [],
        delta_rs_writes=True,
    ),
    Scenario(
        "widening",
        [
            """CREATE TABLE t (id smallint, f real, d date, n numeric(5,2))
                TBLPROPERTIES ('delta.enableTypeWidening' = 'true')""",
            "INSERT INTO t VALUES (2, 1.5, '2024-01-31', 1.25)",
            """ALTER TABLE t ALTER COLUMN id TYPE bigint, ALTER COLUMN f TYPE float8,
                ALTER COLUMN d TYPE timestamp, ALTER COLUMN n TYPE numeric(20,4)""",
            "INSERT INTO t VALUES (5000000000, 0.1, '2024-01-31 12:00:00', 0.0001), (4, NULL, NULL, NULL)",
        ],
        ["UPDATE {t} SET n = n + 1 WHERE id = 2"],
        filters=["id = 2", "n = 1.25", "d < '2024-01-31 01:00:00'"],
        delta_rs_reads=False,
    ),
    Scenario(
        "clustered",
        [
            table(
                f"{VECTORS}, {TRACKING}, 'delta.enableInCommitTimestamps' = 'true', "
                "'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = '2'",
                "CLUSTER BY (id, name)",
            ),
            MERGE,
            "OPTIMIZE t",
            "ALTER TABLE t CLUSTER BY (name)",
        ],
        [*SPARK_CHANGES, "OPTIMIZE {t}"],
    ),
    Scenario(
        "cleaned",
        [
            table(
                "'delta.checkpointInterval' = '4', 'delta.logRetentionDuration' = 'interval 0 seconds'",
                "PARTITIONED BY (p)",
            ),
            "SET deltasql.txn_app_id = 'loader'; SET deltasql.txn_version = 7; SET deltasql.retention_check = off",
            MERGE,
            "INSERT INTO t VALUES (8, 'late', 'a b')",
            "OPTIMIZE t",
            "VACUUM t RETAIN 0 HOURS",
        ],
        [*SPARK_CHANGES, "VACUUM {t} RETAIN 0 HOURS"],
        delta_rs_writes=True,
        first_readable=4,
    ),
    Scenario(
        "cloned",
        [
            table(VECTORS, "PARTITIONED BY (p)").replace("TABLE t", "TABLE source").replace("'a b'", "'(ü) b'"),
            "DELETE FROM source WHERE id = 1",
            "CREATE TABLE t SHALLOW CLONE source",
            "UPDATE t SET name = 'changed' WHERE id = 2",
        ],
        SPARK_CHANGES,
    ),
    Scenario(
        "converted",
        [
            "COPY (SELECT 2::bigint AS id, 'x' AS name) TO '{root}-files/p=a%2Fb/one.parquet' (FORMAT parquet)",
            "COPY (SELECT 4::bigint AS id) TO '{root}-files/p=__HIVE_DEFAULT_PARTITION__/two.parquet' (FORMAT parquet)",
            "CONVERT TO DELTA parquet.`{root}-files` PARTITIONED BY (p text)",
            "CREATE TABLE t USING DELTA LOCATION '{root}-files'",
        ],
        SPARK_CHANGES,
        delta_rs_writes=True,
    ),
]
