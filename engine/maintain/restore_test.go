package maintain_test

import (
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestRestoreBringsBackRowsAndSchema(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT generate_series(1, 4) AS id`,
		`ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`, `DELETE FROM t WHERE id = 2`,
		`ALTER TABLE t ADD COLUMN extra text`, `INSERT INTO t VALUES (9, 'x')`, `RESTORE TABLE t TO VERSION AS OF 0`)
	c.Expect(`SELECT * FROM t ORDER BY id`, "1; 2; 3; 4")
	c.Expect(`SELECT minReaderVersion, properties['delta.enableDeletionVectors'] FROM (DESCRIBE DETAIL t) d`, "3|NULL")
	c.Expect(`SELECT operation, operationParameters['version'], operationMetrics['numRemovedFiles'], operationMetrics['numRestoredFiles']
		FROM (DESCRIBE HISTORY t LIMIT 1) h`, "RESTORE|0|2|1")

	at := c.Rows(`SELECT timestamp::text FROM (DESCRIBE HISTORY t) h WHERE version = 4`)
	c.Exec(`RESTORE t TO TIMESTAMP AS OF '`+at+`'`, `BEGIN`, `RESTORE t TO VERSION AS OF 0`, `ROLLBACK`)
	c.Expect(`SELECT * FROM t ORDER BY id`, "1|NULL; 3|NULL; 4|NULL; 9|x")
	c.Refuses(`RESTORE t TO VERSION AS OF 99`, "22023", "does not exist")
	c.Exec(`ALTER TABLE t SET TBLPROPERTIES ('delta.appendOnly' = 'true')`)
	c.Refuses(`RESTORE t TO VERSION AS OF 0`, "55000", "append-only")
}

func TestRestoreReusesNoIdentifiers(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY, n int) TBLPROPERTIES ('delta.columnMapping.mode' = 'id')`,
		`INSERT INTO t (n) VALUES (1)`, `ALTER TABLE t ADD COLUMN a int`, `INSERT INTO t (n, a) VALUES (2, 2)`,
		`RESTORE t TO VERSION AS OF 1`, `ALTER TABLE t ADD COLUMN b int`, `INSERT INTO t (n) VALUES (3)`)
	c.Expect(`SELECT * FROM t ORDER BY id`, "1|1|NULL; 3|3|NULL")
	c.Expect(`SHOW TBLPROPERTIES t ('delta.columnMapping.maxColumnId')`, "delta.columnMapping.maxColumnId|4")
}

func TestConvertAdoptsPartitionedFiles(t *testing.T) {
	c := sqltest.Open(t)
	folder := t.TempDir()
	put := func(path, query string) {
		c.Exec(fmt.Sprintf(`COPY (%s) TO '%s/%s' (FORMAT parquet)`, query, folder, path))
	}
	put("day=2024-01-31/p=a%2Fb/1.parquet", `SELECT 1 AS id, 'NaN'::float8 AS f UNION ALL SELECT 2, 1`)
	put("day=__HIVE_DEFAULT_PARTITION__/p=a b/2.parquet", `SELECT 'x' AS name, 3 AS id`)
	put("_temporary/3.parquet", `SELECT 'ignored' AS id`)
	convert, table := `CONVERT TO DELTA parquet."`+folder+`"`, `delta."`+folder+`"`
	c.Refuses(convert, "42P16", "do not match")
	c.Refuses(convert+` PARTITIONED BY (day int, p text)`, "22P02", "not a valid integer")
	c.Exec(convert+` PARTITIONED BY (day date, p text)`, convert)
	c.Expect(`SELECT id, name, day::text, p FROM `+table+` WHERE f > 5 OR id = 3 ORDER BY id`, "1|NULL|2024-01-31|a/b; 3|x|NULL|a b")
	c.Expect(`SELECT rows, (max_values).id FROM table_files('`+table+`') ORDER BY rows`, "1|3; 2|2")
	c.Expect(`SELECT version, operation FROM (DESCRIBE HISTORY `+table+`) h`, "0|CONVERT")
}

func TestConvertRefusesFilesThatDisagree(t *testing.T) {
	c := sqltest.Open(t)
	folder := t.TempDir()
	convert := `CONVERT TO DELTA parquet."` + folder + `"`
	c.Refuses(convert, "58P01", "no Parquet files")
	c.Exec(`COPY (SELECT 1 AS id) TO '`+folder+`/1.parquet' (FORMAT parquet)`, `COPY (SELECT 'x' AS id) TO '`+folder+`/2.parquet' (FORMAT parquet)`)
	c.Refuses(convert, "42804", `column "id" is of type text, but of type integer`)
	c.Expect(`SELECT is_delta_table('`+folder+`')`, "false")
}
