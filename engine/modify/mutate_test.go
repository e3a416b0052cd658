package modify_test

import (
	"os"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestUpdateAndDelete(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, a int, b int)`+properties, `INSERT INTO t VALUES (1, 1, 10), (2, NULL, 20), (3, 3, 30), (4, 0, 40)`,
			`CREATE TABLE s AS SELECT * FROM (VALUES (3, 7), (3, 7), (9, 9)) v(id, n)`,
			`UPDATE t SET a = b, b = a WHERE id = 1`,
			`UPDATE t x SET x.b = s.n FROM s WHERE x.id = s.id`)
		c.Expect(metrics("numUpdatedRows"), "UPDATE|1")
		c.Exec(`UPDATE t SET b = 100 / a + (SELECT count(*) FROM s WHERE s.id > t.a) WHERE a <> 0 AND id NOT IN (SELECT id FROM s)`)
		c.Expect(allRows, "1|10|10; 2|NULL|20; 3|3|7; 4|0|40")
		c.Expect(`DELETE FROM t USING s WHERE t.id = s.id RETURNING b`, "7")
		c.Exec(`DELETE FROM t WHERE a >= 0`)
		c.Expect(allRows, "2|NULL|20")

		version := c.Rows(lastVersion)
		c.Exec(`DELETE FROM t WHERE id = 5`, `UPDATE t SET a = 1 WHERE false`)
		c.Refuses(`UPDATE t SET a = 1, A = 2`, "42601", "multiple assignments")
		c.Refuses(`UPDATE t SET z = 1`, "42703", `"z"`)
		c.Expect(lastVersion, version)
	})
}

func TestDeleteRemovesWholeFilesUnread(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, p int) PARTITIONED BY (p)`, `INSERT INTO t SELECT i, i % 2 FROM generate_series(1, 10) g(i)`)
	for _, file := range filesUnder(t, c.Warehouse+"/t/p=1", ".parquet") {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	c.Exec(`DELETE FROM t WHERE p = 1 OR id = 2`)
	c.Expect(metrics("numDeletedRows", "numCopiedRows", "numRemovedFiles", "numAddedFiles"), "DELETE|6|4|2|1")
}

func TestDeleteTrustsStatisticsOnlyWhereTheyProve(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id, 1::float8 AS x, '2024-01-01Z'::timestamptz AS at, 'a' AS s`)
	if err := os.Remove(filesUnder(t, c.Warehouse, ".parquet")[0]); err != nil {
		t.Fatal(err)
	}
	c.Exec(`DELETE FROM t WHERE id BETWEEN 0 AND 5 AND at < now()`,
		`INSERT INTO t VALUES (1, 1, '2024-01-01 00:00:00.1231Z', repeat('z', 99)), (NULL, 'NaN', '2024-01-01 00:00:00.1239Z', repeat('z', 100))`)
	for _, condition := range []string{`id >= 1`, `x < 5`, `at <= '2024-01-01 00:00:00.1235Z'`, `s <= repeat('z', 99)`, `id = 1 OR NULL`, `NOT id <> 1`} {
		c.Exec(`BEGIN`, `DELETE FROM t WHERE `+condition)
		c.Expect(`SELECT count(*), max(id) FROM t`, "1|NULL")
		c.Exec(`ROLLBACK`)
	}
}

func TestDeletionVectorsAccumulate(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t` + tableProperties(withVectors) + ` AS SELECT * FROM generate_series(1, 10) g(id)`)
	counts := metrics("numDeletionVectorsAdded", "numDeletionVectorsUpdated", "numDeletionVectorsRemoved", "numRemovedFiles")
	for _, step := range []struct{ where, rows, metrics string }{{"id = 5", "9", "1|0|0|0"}, {"id = 9", "8", "1|1|1|0"}, {"id + 0 > 0", "0", "0|0|1|1"}} {
		c.Exec(`DELETE FROM t WHERE ` + step.where)
		c.Expect(`SELECT count(*) FROM t`, step.rows)
		c.Expect(counts, "DELETE|"+step.metrics)
	}
}

func TestDeletedRowsStayDeletedWithoutTheProperty(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t`+tableProperties(withVectors, `'delta.checkpointInterval' = '1'`)+` AS SELECT * FROM generate_series(1, 300000) g(id)`,
		`DELETE FROM t WHERE id BETWEEN 250000 AND 250001`,
		`ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'false')`)
	const near = `SELECT id FROM t WHERE id BETWEEN 249999 AND 250003 ORDER BY id`
	c.Expect(near, "249999; 250002; 250003")
	c.Exec(`DELETE FROM t WHERE id = 250002`)
	c.Expect(near, "249999; 250003")
	c.Expect(metrics("numCopiedRows"), "DELETE|299997")
}

func TestMergeAppliesTheFirstClauseThatHolds(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `INSERT INTO t SELECT i, i FROM generate_series(1, 7) g(i)`,
			`MERGE INTO t USING (VALUES (1, 0), (2, 5), (3, -1), (4, NULL), (8, 4), (9, 0)) s(id, n) ON t.id = s.id
			WHEN MATCHED AND s.n = 0 THEN DELETE
			WHEN MATCHED AND s.n < 0 THEN DO NOTHING
			WHEN MATCHED AND s.n > 0 THEN UPDATE SET n = 100 / s.n
			WHEN NOT MATCHED AND n <> 0 THEN INSERT VALUES (id, 100 / n + (SELECT min(id) FROM t))
			WHEN NOT MATCHED BY SOURCE AND id = 5 THEN DELETE
			WHEN NOT MATCHED BY SOURCE AND id = 6 THEN UPDATE SET n = -n`)
		c.Expect(allRows, "2|20; 3|3; 4|4; 6|-6; 7|7; 8|26")
		c.Expect(metrics("numSourceRows", "numTargetRowsInserted", "numTargetRowsMatchedUpdated", "numTargetRowsMatchedDeleted",
			"numTargetRowsNotMatchedBySourceUpdated", "numTargetRowsDeleted"), "MERGE|6|1|1|1|1|2")
	})
}

func TestMergeLeavesRowsThatNoClauseCovers(t *testing.T) {
	const using = `MERGE INTO t USING (VALUES (2, 20), (3, 30)) s(id, n) ON t.id = s.id `
	for clauses, want := range map[string]string{
		`WHEN MATCHED THEN UPDATE SET *`:                                        "1|1; 2|20",
		`WHEN NOT MATCHED THEN INSERT *`:                                        "1|1; 2|2; 3|30",
		`WHEN NOT MATCHED BY SOURCE THEN DELETE`:                                "2|2",
		`WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE`: "2|2; 3|30",
		`WHEN MATCHED THEN DO NOTHING`:                                          "1|1; 2|2",
		`WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT *`:           "1|1; 2|2; 3|30",
	} {
		c := sqltest.Open(t)
		c.Exec(`CREATE TABLE t AS SELECT i AS id, i AS n FROM generate_series(1, 2) g(i)`, using+clauses)
		c.Expect(allRows, want)
	}
}

func TestMergeWithRepeatedSourceKeys(t *testing.T) {
	c := sqltest.Open(t)
	const merge = `MERGE INTO t USING (VALUES (1, 'a'), (1, 'b'), (2, 'c'), (2, 'd')) s(id, v) ON t.id = s.id `
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id, 'x' AS v`)
	c.Refuses(merge+`WHEN MATCHED THEN UPDATE SET *`, "21000", "(id)=(1)")
	c.Refuses(merge+`WHEN MATCHED AND s.v > '' THEN DELETE`, "21000", "(id)=(1)")
	c.Expect(lastVersion, "0")
	c.Exec(merge + `WHEN NOT MATCHED THEN INSERT *`)
	c.Expect(allRows, "1|x; 2|c; 2|d")
	c.Exec(merge + `WHEN MATCHED THEN DELETE`)
	c.Expect(metrics("numTargetRowsDeleted"), "MERGE|3")
}

func TestMergeTwiceMakesNoDuplicates(t *testing.T) {
	c := sqltest.Open(t)
	const merge = `MERGE INTO t USING (VALUES (1, 'a b'), (NULL, 'a/b'), (3, '100%'), (4, 'A B'), (5, NULL)) s(k, p) ON t.k <=> s.k AND t.p <=> s.p
		WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`
	c.Exec(`CREATE TABLE t (k int, p text) PARTITIONED BY (p)`, merge, merge, `SET deltasql.retention_check = off`, `VACUUM t RETAIN 0 HOURS`)
	c.Expect(allRows, "1|a b; 3|100%; 4|A B; 5|NULL; NULL|a/b")
	if files := filesUnder(t, c.Warehouse, ".parquet"); len(files) != 5 {
		t.Errorf("files after VACUUM: %v", files)
	}
}

func TestMergeReadsOnlyTheFilesOfItsKeys(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT i AS id, 0 AS n FROM generate_series(1, 1000) g(i)`)
	untouched := filesUnder(t, c.Warehouse, ".parquet")[0]
	c.Exec(`INSERT INTO t SELECT i, 0 FROM generate_series(1001, 2000) g(i)`)
	if err := os.Remove(untouched); err != nil {
		t.Fatal(err)
	}
	const using = `MERGE INTO t USING (VALUES (1500, 1), (3000, 1)) s(id, n) ON t.id = s.id `
	c.Exec(using+`WHEN MATCHED THEN UPDATE SET *`, using+`WHEN NOT MATCHED THEN INSERT *`, using+`WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`)
	c.Expect(metrics("numTargetRowsUpdated", "numTargetRowsCopied"), "MERGE|2|999")
}

func TestMergeCountsSourceRowsThatMatchNothing(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `CREATE TABLE s AS SELECT * FROM generate_series(1, 5000) g(id)`,
		`MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE`)
	c.Expect(metrics("numSourceRows"), "MERGE|5000")
}

func TestMergeConditionSparesTheSourceRowsThatItRulesOut(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id, 0 AS v`, `CREATE TABLE s (id int, p int, x text) PARTITIONED BY (p)`,
		`INSERT INTO s VALUES (1, 1, '5'), (2, 2, 'junk')`,
		`MERGE INTO t USING (SELECT id, p, x::int AS v FROM s) s ON t.id = s.id AND s.p = 1 WHEN MATCHED THEN UPDATE SET v = s.v`)
	c.Expect(`SELECT v FROM t`, "5")
}

func TestReplaceWhereCountsAllItsChangeFiles(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')`, `INSERT INTO t VALUES (1), (2)`,
		`INSERT INTO t REPLACE WHERE id = 1 VALUES (1)`)
	c.Expect(metrics("numAddedChangeFiles"), "WRITE|2")
}

func TestMergeWithSchemaEvolution(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		const merge = ` INTO t USING (SELECT i AS id, 'new' AS extra, struct(i AS a, 5 AS b) AS s FROM generate_series(2, 3) g(i)) n ON t.id = n.id
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`
		c.Exec(`CREATE TABLE t (id int, kept text, s struct<a: int>)`+properties, `INSERT INTO t VALUES (1, 'x', row(0)), (2, 'y', row(0))`)
		c.Refuses(`MERGE`+merge, "42804", `"s"`)
		c.Exec(`MERGE WITH SCHEMA EVOLUTION` + merge)
		c.Expect(`SELECT id, kept, (s).a, (s).b, extra FROM t ORDER BY id`, "1|x|0|NULL|NULL; 2|y|2|5|new; 3|NULL|3|5|new")
		c.Expect(lastVersion, "2")
	})
}

func TestChangeFeedCoversWholeCommits(t *testing.T) {
	for _, properties := range []string{tableProperties(withFeed), tableProperties(withFeed, withVectors, withMapping)} {
		c := sqltest.Open(t)
		expect := func(version, want string) {
			t.Helper()
			c.Expect(`SELECT id, _change_type FROM table_changes('t', `+version+`, `+version+`) ORDER BY 1, 2`, want)
		}
		c.Exec(`BEGIN`, `CREATE TABLE t PARTITIONED BY (p)`+properties+` AS SELECT i AS id, i / 3 AS p FROM generate_series(1, 2) g(i)`,
			`UPDATE t SET id = 0 WHERE id = 2`, `COMMIT`)
		expect("0", "0|update_postimage; 1|insert; 2|insert; 2|update_preimage")
		c.Exec(`INSERT INTO t VALUES (3, 1), (4, 1), (5, 2), (6, 3)`, `DELETE FROM t WHERE p = 0 OR id = 3`)
		expect("2", "0|delete; 1|delete; 3|delete")
		c.Exec(`BEGIN`, `INSERT INTO t VALUES (7, 1), (8, 1)`, `DELETE FROM t WHERE p = 2`, `UPDATE t SET p = 9 WHERE id = 4`, `COMMIT`)
		expect("3", "4|update_postimage; 4|update_preimage; 5|delete; 7|insert; 8|insert")
		c.Exec(`INSERT INTO t REPLACE WHERE id >= 8 VALUES (9, 1)`)
		expect("4", "8|delete; 9|insert")
	}
}

func TestRewrittenFilesHoldRowIDsAndNoWorkingColumns(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t`+tableProperties(withTracking)+` AS SELECT * FROM generate_series(10, 12) g(id)`, `UPDATE t SET id = 0 WHERE id = 11`)
	before := filesUnder(t, c.Warehouse, ".parquet")
	c.Exec(`MERGE INTO t USING (VALUES (12), (13)) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *`)
	written := slices.DeleteFunc(filesUnder(t, c.Warehouse, ".parquet"), func(path string) bool { return slices.Contains(before, path) })
	c.Expect(`SELECT * FROM read_parquet('`+written[0]+`') ORDER BY 1`, "0|1|1; 10|0|0; 13|NULL|NULL")
}
