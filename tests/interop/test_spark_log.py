"""What Spark keeps in a table's log means the same to deltasql, and survives its writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pyarrow.parquet as pq
import pytest
from peers import Server
from spark_peer import Row, Spark, SparkError


@dataclass
class Shared:
    """One table, which is {t} in the statements of both engines."""

    spark: Spark
    server: Server
    root: Path

    def spell(self, sql: str) -> str:
        return sql.replace("{t}", f"delta.`{self.root}`")

    def theirs(self, *statements: str) -> list[Row]:
        return [self.spark.query(self.spell(sql)) for sql in statements][-1]

    def ours(self, *statements: str) -> list[Row]:
        return [self.server.query(self.spell(sql)) for sql in statements][-1]

    def log(self, version: int, suffix: str = "json") -> Path:
        return self.root / "_delta_log" / f"{version:020}.{suffix}"

    def edit_first_commit(self, old: str, new: str) -> None:
        """Gives a table of ours what only another engine could have created it with."""
        text = self.log(0).read_text()
        assert old in text
        self.log(0).write_text(text.replace(old, new))
        self.log(0, "crc").unlink(missing_ok=True)

    @contextmanager
    def setting(self, name: str, value: str) -> Iterator[None]:
        [(_, before)] = self.spark.query(f"SET {name}")
        self.spark.query(f"SET {name} = {value}")
        try:
            yield
        finally:
            self.spark.query(f"SET {name} = {before}")


@pytest.fixture
def t(spark: Spark, server: Server, tmp_path: Path) -> Shared:
    return Shared(spark, server, tmp_path / "t")


def in_schema(value: object) -> str:
    """Spells JSON as it stands inside a commit's schemaString."""
    return json.dumps(json.dumps(value, separators=(",", ":")))[1:-1]


def test_spark_builds_on_our_checksums(t: Shared) -> None:
    t.ours(
        """CREATE TABLE {t} (id int, s text) COMMENT '<ü>' TBLPROPERTIES ('delta.enableDeletionVectors' = 'true',
            'delta.enableInCommitTimestamps' = 'true', 'delta.enableRowTracking' = 'true',
            'delta.checkpointInterval' = '4')""",
        "INSERT INTO {t} VALUES (1, 'a'), (2, 'b')",
        "INSERT INTO {t} VALUES (3, 'c')",
        "DELETE FROM {t} WHERE id = 1",
    )
    # Spark derives its checksum from ours, and compares it with the log when it writes a checkpoint.
    t.theirs("INSERT INTO {t} VALUES (4, 'd')")
    assert t.log(4, "checkpoint.parquet").exists()
    t.ours("ALTER TABLE {t} SET TBLPROPERTIES ('owner' = 'ana')")
    t.theirs("ALTER TABLE {t} SET TBLPROPERTIES ('team' = 'x')")
    theirs, ours = (json.loads(t.log(version, "crc").read_text()) for version in (4, 5))
    assert [ours[key] for key in ("numFiles", "tableSizeBytes")] == [3, theirs["tableSizeBytes"]]
    assert t.ours("SELECT sum(id) FROM {t}") == t.theirs("SELECT sum(id) FROM {t}") == [(9,)]


def test_sparks_cut_commit_is_refused(t: Shared) -> None:
    t.theirs("CREATE TABLE {t} USING delta PARTITIONED BY (p) AS SELECT id, id AS p FROM range(2)")
    t.log(0).write_text("".join(t.log(0).read_text().splitlines(keepends=True)[:-1]))
    for statement in ["SELECT * FROM {t}", "INSERT INTO {t} VALUES (5, 5)"]:
        with pytest.raises(psycopg.errors.DataCorrupted, match="does not match its checksum"):
            t.ours(statement)


def test_idle_merge_is_not_in_the_feed(t: Shared) -> None:
    t.theirs(
        "CREATE TABLE {t} USING delta TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT 1 AS id, 1 AS v",
        """MERGE INTO {t} t USING (SELECT 1 AS id, 1 AS v) s ON t.id = s.id
           WHEN MATCHED AND t.v <> s.v THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""",
    )
    assert '"remove"' in t.log(1).read_text()
    t.ours(f"CREATE TABLE named LOCATION '{t.root}'")
    assert t.theirs(f"SELECT * FROM table_changes_by_path('{t.root}', 1)") == []
    assert t.ours("SELECT * FROM table_changes('named', 1)") == []


def test_partition_value_without_a_zone(t: Shared) -> None:
    zone, instants = "America/Los_Angeles", "SELECT id, unix_seconds(p) FROM {t} ORDER BY id"
    with (
        t.setting("spark.sql.session.timeZone", zone),
        t.setting("spark.databricks.delta.write.utcTimestampPartitionValues", "false"),
    ):
        t.theirs("""CREATE TABLE {t} USING delta PARTITIONED BY (p)
            AS SELECT id, 0 AS v, TIMESTAMP '2024-11-03 01:30:00' AS p FROM range(0, 3, 1, 2)""")
        assert '"p":"2024-11-03 01:30:00"' in t.log(0).read_text()
        before = t.theirs(instants)
        query = f"SET TimeZone = '{zone}'; SELECT id, extract(epoch FROM p)::bigint FROM {{t}} ORDER BY id"
        assert t.ours(query) == before
        t.ours("UPDATE {t} SET v = 1 WHERE id = 1", "OPTIMIZE {t}")
        assert t.theirs(instants) == before


def test_user_defined_type_survives(t: Shared) -> None:
    def field(name: str, kind: object, nullable: bool = True) -> dict[str, object]:
        return {"name": name, "type": kind, "nullable": nullable, "metadata": {}}

    def array(element: str) -> dict[str, object]:
        return {"type": "array", "elementType": element, "containsNull": False}

    parts = [field("type", "byte", False), field("size", "integer")]
    parts += [field("indices", array("integer")), field("values", array("double"))]
    vector = {
        "type": "udt",
        "class": "org.apache.spark.ml.linalg.VectorUDT",
        "pyClass": "pyspark.ml.linalg.VectorUDT",
        "sqlType": {"type": "struct", "fields": parts},
    }
    t.ours("CREATE TABLE {t} (id int, v boolean)")
    t.edit_first_commit(in_schema("boolean"), in_schema(vector))
    t.ours(
        "INSERT INTO {t} VALUES (1, ROW(1, NULL, NULL, ARRAY[0.5, 2]))",
        "ALTER TABLE {t} ALTER COLUMN id COMMENT 'key'",
        "ALTER TABLE {t} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
    )
    assert ("v", "vector", None) in t.theirs("DESCRIBE {t}")
    t.theirs("INSERT INTO {t} SELECT id + 1, v FROM {t}")
    assert t.theirs("SELECT string(v) FROM {t} WHERE id = 2") == [("[0.5,2.0]",)]
    assert t.ours('SELECT (v)."values" FROM {t}') == [([0.5, 2.0],)] * 2


def test_clustered_table_is_not_replaced_by_a_partitioned_one(t: Shared) -> None:
    t.ours("CREATE TABLE {t} (a int, p int) CLUSTER BY (a)")
    replace = "CREATE OR REPLACE TABLE {t} (a int, p int) USING delta PARTITIONED BY (p)"
    with pytest.raises(SparkError, match="CLUSTERING"):
        t.theirs(replace)
    with pytest.raises(psycopg.errors.InvalidTableDefinition):
        t.ours(replace)


def test_checkpoint_with_statistics_as_a_struct(t: Shared) -> None:
    t.theirs(
        """CREATE TABLE {t} (id INT, n DECIMAL(20,2), at TIMESTAMP, s STRUCT<x: STRING>, p DATE) USING delta
            PARTITIONED BY (p) TBLPROPERTIES (delta.checkpointInterval = 1,
            delta.checkpoint.writeStatsAsJson = false, delta.checkpoint.writeStatsAsStruct = true)""",
        "INSERT INTO {t} (id) VALUES (1)",
    )
    assert (t.root / "_delta_log" / "._last_checkpoint.crc").exists()
    t.ours("INSERT INTO {t} VALUES (2, 1.25, '2024-01-01 00:00:00.0005Z', ROW('x'), '2024-01-31')")
    assert not (t.root / "_delta_log" / "._last_checkpoint.crc").exists()
    adds = [add for add in pq.read_table(t.log(2, "checkpoint.parquet"))["add"].to_pylist() if add]
    [add] = [add for add in adds if str(add["partitionValues_parsed"]["p"]) == "2024-01-31"]
    assert "stats" not in add
    assert add["stats_parsed"]["maxValues"]["s"] == {"x": "x"}
    for condition in ["p = '2024-01-31'", "n = 1.25", "at > '2024-01-01 00:00:00'"]:
        query = f"SELECT id FROM {{t}} WHERE {condition}"
        assert t.theirs(query) == t.ours(query) == [(2,)]


def test_manifest_is_not_left_stale(t: Shared) -> None:
    t.theirs("""CREATE TABLE {t} USING delta
        TBLPROPERTIES (delta.compatibility.symlinkFormatManifest.enabled = true) AS SELECT 1 AS id""")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="symlinkFormatManifest"):
        t.ours("INSERT INTO {t} VALUES (2)")


def test_void_member_is_left_out_as_spark_does(t: Shared) -> None:
    t.theirs("CREATE TABLE {t} USING delta AS SELECT named_struct('v', NULL, 'a', 1) AS s")
    assert "void" in t.log(0).read_text()
    t.ours("INSERT INTO {t} VALUES (ROW(NULL, 2))")
    assert t.ours("SELECT (s).v IS NULL, (s).a FROM {t} ORDER BY 2") == [(True, 1), (True, 2)]
    stored = [row for file in t.root.glob("*.parquet") for row in pq.read_table(file)["s"].to_pylist()]
    assert sorted(stored, key=str) == [{"a": 1}, {"a": 2}]


def test_name_with_a_space_gets_a_notice(t: Shared) -> None:
    notices: list[str | None] = []
    with t.server.connect() as connection:
        connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        connection.execute(t.spell('CREATE TABLE {t} ("a b" int)').encode())
    assert "delta.columnMapping.mode" in str(notices)
    with pytest.raises(SparkError, match="INVALID_CHARACTERS"):
        t.theirs("ALTER TABLE {t} ADD COLUMN c int")
    t.ours("ALTER TABLE {t} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    t.theirs("ALTER TABLE {t} ADD COLUMN c int")


def test_unsupported_type_change_is_refused(t: Shared) -> None:
    t.ours("CREATE TABLE {t} (a bigint) TBLPROPERTIES ('delta.enableTypeWidening' = 'true')")
    change = {"delta.typeChanges": [{"fromType": "string", "toType": "long"}]}
    t.edit_first_commit(in_schema("metadata") + ":{}", in_schema("metadata") + ":" + in_schema(change))
    with pytest.raises(SparkError, match="TYPE_CHANGE"):
        t.theirs("SELECT * FROM {t}")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="type change"):
        t.ours("SELECT * FROM {t}")


def test_file_without_field_ids_is_refused(t: Shared) -> None:
    t.ours("CREATE TABLE {t} TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS SELECT 1 AS a")
    [file] = t.root.glob("*.parquet")
    size, rows = file.stat().st_size, pq.read_table(file)
    pq.write_table(rows.from_pydict(rows.to_pydict()), file)
    t.edit_first_commit(f'"size":{size}', f'"size":{file.stat().st_size}')
    with pytest.raises(SparkError):
        t.theirs("SELECT * FROM {t}")
    with pytest.raises(psycopg.errors.DataCorrupted, match="no field IDs"):
        t.ours("SELECT * FROM {t}")


def test_spark_continues_a_synced_identity(t: Shared) -> None:
    t.ours(
        "CREATE TABLE {t} (id bigint GENERATED BY DEFAULT AS IDENTITY (START WITH 1 INCREMENT BY 3), v int)",
        "INSERT INTO {t} VALUES (5, 1)",
        "ALTER TABLE {t} ALTER COLUMN id SYNC IDENTITY",
    )
    assert t.theirs("INSERT INTO {t} (v) VALUES (2)", "SELECT id FROM {t} WHERE v = 2") == [(10,)]
