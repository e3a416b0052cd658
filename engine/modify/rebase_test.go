package modify_test

import (
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// beginOn makes a table of two files, and starts a transaction that only a rebase can commit: a replay would get another answer.
func beginOn(c *sqltest.Conn, properties, rows string, statements ...string) {
	c.Exec(`CREATE TABLE t`+properties+` AS SELECT i AS id, 0 AS v FROM generate_series(1, `+rows+`) i`,
		`INSERT INTO t VALUES (-1, 0), (-2, 0)`, `CREATE TABLE seen (n int)`, `BEGIN ISOLATION LEVEL REPEATABLE READ`)
	c.Expect(`SELECT count(*) FROM seen`, "0")
	c.Exec(statements...)
	c.Another().Exec(`INSERT INTO seen VALUES (1)`)
}

func TestChangesOfOtherRowsAreRebased(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		beginOn(c, properties, "5", `UPDATE t SET v = 1 WHERE id = 1`, `DELETE FROM t WHERE id = 2`)
		c.Another().Exec(`UPDATE t SET v = 2 WHERE id = 3`, `INSERT INTO t VALUES (6, 0)`, `OPTIMIZE t ZORDER BY (id)`, `DELETE FROM t WHERE id < 0`)
		c.Exec(`COMMIT`)
		c.Expect(allRows, "1|1; 3|2; 4|0; 5|0; 6|0")
	})
}

func TestALargeUpdateIsRebased(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		beginOn(c, properties, "70000", `UPDATE t SET v = 1 WHERE id > 10`)
		c.Another().Exec(`UPDATE t SET v = 2 WHERE id = 3`, `DELETE FROM t WHERE id = 4`)
		c.Exec(`COMMIT`)
		c.Expect(`SELECT v, count(*) FROM t GROUP BY v ORDER BY v`, "0|10; 1|69990; 2|1")
	})
}

func TestAnEqualRowDoesNotHideAConflict(t *testing.T) {
	for _, race := range []struct {
		rows, ours string
		theirs     []string
	}{
		{"5", `DELETE FROM t WHERE id = 1`, []string{`DELETE FROM t WHERE id = 1`, `INSERT INTO t VALUES (1, 0)`, `OPTIMIZE t`}},
		{"1", `UPDATE t SET v = v WHERE id = 1`, []string{`UPDATE t SET v = 2 WHERE id = 1`}},
		{"70000", `UPDATE t SET id = id + 1 WHERE id > 10`, []string{`DELETE FROM t WHERE id = 20`}},
	} {
		c := sqltest.Open(t)
		beginOn(c, "", race.rows, race.ours)
		c.Another().Exec(race.theirs...)
		c.Refuses(`COMMIT`, "40001", "could not serialize")
	}
}

func TestTheFeedOfARebasedDeleteOfAWholeFile(t *testing.T) {
	c := sqltest.Open(t)
	beginOn(c, tableProperties(withFeed), "3", `DELETE FROM t WHERE id < 0`)
	c.Another().Exec(`OPTIMIZE t`)
	c.Exec(`COMMIT`)
	c.Expect(`SELECT id, _change_type FROM table_changes('t', 2) ORDER BY id`, "-2|delete; -1|delete")
}
