package modify_test

import (
	"os"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestInsertPlacesValues(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, Name text DEFAULT 'none', day date)`,
		`INSERT INTO t VALUES (1, 'a', '2024-01-31'), (2, DEFAULT, NULL)`,
		`INSERT INTO t (DAY, id) SELECT '2024-02-01', 3.4`,
		`INSERT INTO t VALUES (4)`,
		`INSERT INTO t BY NAME SELECT '2024-02-02' AS day, 5 AS id`,
		`WITH s AS (SELECT 6 AS n) INSERT INTO t SELECT n, (SELECT max(name) FROM t) FROM s`,
		`INSERT INTO t DEFAULT VALUES`)
	c.Expect(`SELECT id, name, day::text FROM t ORDER BY id`,
		"1|a|2024-01-31; 2|none|NULL; 3|none|2024-02-01; 4|none|NULL; 5|none|2024-02-02; 6|none|NULL; NULL|none|NULL")
	c.Expect(`INSERT INTO t AS x (id) VALUES (7), (8) RETURNING x.id * 2, name`, "14|none; 16|none")
	c.Expect(metrics("numFiles", "numOutputRows"), "WRITE|1|2")

	version := c.Rows(lastVersion)
	c.Refuses(`INSERT INTO t VALUES (1, 'a', NULL, 4)`, "42601", "more expressions")
	c.Refuses(`INSERT INTO t (id, name) VALUES (1)`, "42601", "more target columns")
	c.Refuses(`INSERT INTO t (id, ID) VALUES (1, 2)`, "42701", "more than once")
	c.Refuses(`INSERT INTO t BY NAME SELECT 1 AS other`, "42703", `"other"`)
	c.Refuses(`INSERT INTO t (id) SELECT true`, "42804", `"id" is of type integer`)
	c.Exec(`INSERT INTO t SELECT * FROM t WHERE false`)
	c.Expect(lastVersion, version)
}

func TestInsertStoresEveryType(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (u uuid, j jsonb, c time, n numeric(30,2), b bytea, ts timestamp, l time[], m map<text,int>, s struct<a: int, b: uuid>)`+properties,
			`INSERT INTO t VALUES ('00000000-0000-0000-0000-00000000000a', '{"a": 1}', '01:02:03.5', 1.5, 'x', '2024-01-01 10:00',
				'{10:00,NULL}', map('k', 1), row(1, NULL)), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
			`UPDATE t SET s.a = s.a + 1 WHERE c > '01:00'`)
		c.Expect(`SELECT u::text, j::text, c::text, n::text, b::text, ts::text, l::text, m['k'], (s).a FROM t ORDER BY 1`,
			`00000000-0000-0000-0000-00000000000a|{"a": 1}|01:02:03.5|1.50|\x78|2024-01-01 10:00:00|{10:00:00,NULL}|1|2; NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL`)
	})
}

func TestConstraintsHoldForEveryWrite(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id tinyint NOT NULL, v int CHECK (v > 0), code varchar(3), s struct<a: int NOT NULL>)`,
		`INSERT INTO t VALUES (1, NULL, 'abc', NULL)`)
	c.Refuses(`INSERT INTO t (id) VALUES (300)`, "22003", "out of range")
	c.Refuses(`INSERT INTO t (v) VALUES (1)`, "23502", `column "id"`)
	c.Refuses(`INSERT INTO t VALUES (2, 0)`, "23514", "t_v_check")
	c.Refuses(`INSERT INTO t (id, code) SELECT 2, 'abcd'::text`, "22001", "too long")
	c.Refuses(`INSERT INTO t (id, s) VALUES (2, row(NULL))`, "23502", `"s.a"`)
	c.Refuses(`UPDATE t SET v = -1`, "23514", "t_v_check")
	c.Refuses(`UPDATE t SET code = code || 'd'`, "22001", "too long")
	c.Refuses(`MERGE INTO t USING (SELECT 9 AS id) n ON t.id = n.id WHEN NOT MATCHED THEN INSERT (v) VALUES (1)`, "23502", `"id"`)
	c.Refuses(`INSERT OVERWRITE t (id) VALUES (NULL)`, "23502", `"id"`)
	c.Expect(lastVersion, "1")
	if files := filesUnder(t, c.Warehouse, ".parquet"); len(files) != 1 {
		t.Errorf("failed writes left files: %v", files)
	}
}

func TestAppendOnlyTable(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int) TBLPROPERTIES ('delta.appendOnly' = 'true')`, `INSERT INTO t VALUES (1)`,
		`INSERT INTO t VALUES (1), (2) ON CONFLICT (id) DO NOTHING`)
	for _, statement := range []string{`DELETE FROM t`, `UPDATE t SET id = 2`, `TRUNCATE t`, `INSERT OVERWRITE t VALUES (3)`, `CREATE OR REPLACE TABLE t (x int)`} {
		if err := c.Try(statement); err == nil || !strings.Contains(err.Error(), "append") {
			t.Errorf("%s: %v", statement, err)
		}
	}
	c.Expect(`SELECT id FROM t ORDER BY id`, "1; 2")
}

func TestGeneratedColumns(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (n int, ts timestamptz, half int GENERATED ALWAYS AS (n / 2), day date GENERATED ALWAYS AS (ts::date)) PARTITIONED BY (day)`,
		`INSERT INTO t (n, ts) VALUES (7, '2024-01-01 10:00Z')`,
		`INSERT INTO t VALUES (4, '2024-01-02 10:00Z', 2, DEFAULT)`,
		`UPDATE t SET n = 9, ts = ts + interval '2 days' WHERE n = 7`)
	c.Expect(`SELECT n, half, day::text FROM t ORDER BY n`, "4|2|2024-01-02; 9|4|2024-01-03")
	c.Refuses(`INSERT INTO t (n, half) VALUES (4, 3)`, "23514", `"half"`)
	c.Refuses(`UPDATE t SET half = 0`, "23514", `"half"`)
}

func TestIdentityColumns(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY -3), v int)`,
		`INSERT INTO t (v) VALUES (1), (2)`, `INSERT INTO t VALUES (DEFAULT, 3)`,
		`MERGE INTO t USING (VALUES (1), (4), (2)) s(v) ON t.v = s.v WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`)
	c.Expect(`SELECT id, v FROM t ORDER BY v`, "10|1; 7|2; 4|3; 1|4")
	c.Refuses(`INSERT INTO t VALUES (5, 5)`, "428C9", `"id"`)
	c.Refuses(`UPDATE t SET id = 1`, "428C9", `"id"`)
	c.Expect(`INSERT INTO t OVERRIDING SYSTEM VALUE VALUES (99, 5) RETURNING id`, "99")
	c.Exec(`TRUNCATE t`)
	c.Expect(`INSERT INTO t (v) VALUES (0) RETURNING id`, "-2")
	c.Exec(`TRUNCATE t RESTART IDENTITY`, `INSERT INTO t (v) SELECT * FROM generate_series(1, 10000)`)
	c.Expect(`SELECT count(DISTINCT id), max(id) FROM t`, "10000|10")

	c.Exec(`CREATE TABLE last (id bigint GENERATED BY DEFAULT AS IDENTITY (START WITH 9223372036854775807), v int)`, `INSERT INTO last (v) VALUES (1)`)
	c.Refuses(`INSERT INTO last (v) VALUES (2)`, "22003", "no values left")
}

func TestPartitionValuesInTheLog(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, d decimal(10,2), s text) PARTITIONED BY (d, s)`, `INSERT INTO t VALUES (1, 1.5, NULL), (2, 1.50, NULL)`)
	log, err := os.ReadFile(filesUnder(t, c.Warehouse+"/t", "1.json")[0])
	if err != nil || !strings.Contains(string(log), `"partitionValues":{"d":"1.50","s":null}`) {
		t.Errorf("log: %s, %v", log, err)
	}
	c.Expect(countFiles, "1")
	c.Expect(`SELECT count(*) FROM t WHERE s IS NULL`, "2")
	c.Exec(`CREATE TABLE strict (id int, s text NOT NULL) PARTITIONED BY (s)`)
	c.Refuses(`INSERT INTO strict VALUES (1, '')`, "22023", "empty string")
}

func TestOverwrite(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, a int, b text) PARTITIONED BY (a, b)`+properties,
			`INSERT INTO t VALUES (1, 1, 'x'), (2, 1, 'y'), (3, 2, 'x'), (4, NULL, 'x')`,
			`INSERT OVERWRITE t PARTITION (a = 1, b) VALUES (5, 'x')`)
		c.Expect(allRows, "2|1|y; 3|2|x; 4|NULL|x; 5|1|x")
		c.Exec(`INSERT OVERWRITE t PARTITION (a = 1) VALUES (6, 'z')`, `INSERT OVERWRITE t PARTITION (a = NULL, b = 'x') SELECT 0 WHERE false`)
		c.Expect(allRows, "3|2|x; 6|1|z")
		c.Exec(`INSERT INTO t PARTITION (a = 2, b = 'x') VALUES (7), (8)`, `INSERT INTO t REPLACE WHERE id > 7 VALUES (9, 3, 'x')`)
		c.Expect(metrics("numDeletedRows", "numOutputRows"), "WRITE|1|1")
		c.Refuses(`INSERT INTO t REPLACE WHERE a = 3 VALUES (1, NULL, 'x')`, "23514", "REPLACE WHERE")
		c.Refuses(`INSERT OVERWRITE t PARTITION (id = 1) VALUES (1, 'x')`, "42P10", "not a partition column")
		c.Exec(`INSERT OVERWRITE t SELECT id + 10, a, b FROM t`)
		c.Expect(allRows, "13|2|x; 16|1|z; 17|2|x; 19|3|x")
	})
}

func TestOnConflict(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `INSERT INTO t VALUES (1, 1), (2, 2)`,
			`INSERT INTO t VALUES (1, 0), (3, 3), (3, 0), (NULL, 4), (NULL, 5) ON CONFLICT (id) DO NOTHING`)
		c.Expect(`INSERT INTO t VALUES (1, 10), (2, 10) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n WHERE t.n > 1 RETURNING *`, "2|12")
		c.Expect(allRows, "1|1; 2|12; 3|3; NULL|4; NULL|5")
		c.Refuses(`INSERT INTO t VALUES (1, 1), (1, 2) ON CONFLICT (id) DO UPDATE SET n = 0`, "21000", "(id)=(1)")
		c.Refuses(`INSERT INTO t VALUES (8, 1), (8, 2) ON CONFLICT (id) DO UPDATE SET n = 0`, "21000", "(id)=(8)")
		c.Refuses(`INSERT INTO t VALUES (8, 1) ON CONFLICT DO NOTHING`, "0A000", "list of columns")
	})
}
