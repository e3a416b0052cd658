package ddl_test

import (
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

const partitionedTable = `CREATE TABLE t (n int) PARTITION BY LIST (n);
	CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE two PARTITION OF t FOR VALUES IN (2)`

func TestNoRowOutlivesItsPartition(t *testing.T) {
	c := enginetest.New(t)
	other := c.OnAnotherServer()
	c.Run(partitionedTable)

	c.Run(`BEGIN; INSERT INTO t VALUES (1)`)
	other.Run(`DROP TABLE one`)
	if err := c.Try(`COMMIT`); !sqlerr.Is(err, sqlerr.SerializationFailure) && !sqlerr.Is(err, sqlerr.CheckViolation) {
		t.Errorf("an insert into a dropped partition ended with %v", err)
	}

	c.Run(`BEGIN; DROP TABLE two`)
	other.Run(`INSERT INTO t VALUES (2)`)
	c.Run(`COMMIT`)
	c.Holds(`NOT EXISTS (TABLE t)`)
}

func TestRacingPartitionsDoNotOverlap(t *testing.T) {
	c := enginetest.New(t)
	c.Run(partitionedTable)
	c.Run(`BEGIN; CREATE TABLE mine PARTITION OF t FOR VALUES IN (3)`)
	c.OnAnotherServer().Run(`CREATE TABLE theirs PARTITION OF t FOR VALUES IN (3)`)
	c.Fails(`COMMIT`, sqlerr.SerializationFailure)
}

// inBothOrders commits one script while the other's transaction is open, and then the reverse.
func inBothOrders(t *testing.T, setup, one, other string, check func(c *enginetest.Client, open string, commit error)) {
	t.Helper()
	for _, order := range [][2]string{{one, other}, {other, one}} {
		t.Run(order[0]+" around "+order[1], func(t *testing.T) {
			c := enginetest.New(t)
			c.Run(setup)
			c.Run(`BEGIN; ` + order[0])
			c.OnAnotherServer().Run(order[1])
			check(c, order[0], c.Try(`COMMIT`))
		})
	}
}

func TestNoWriteIsLostToAttachOrDetach(t *testing.T) {
	const attach, detach = `ALTER TABLE t ATTACH PARTITION x FOR VALUES IN (5, 6)`, `ALTER TABLE t DETACH PARTITION x`
	const empty = `CREATE TABLE t (n int) PARTITION BY LIST (n); CREATE TABLE x (n int);`
	const filled = empty + `INSERT INTO x VALUES (5);`
	for _, race := range []struct{ setup, move, write, sum string }{
		{empty, attach, `INSERT INTO x VALUES (6)`, "6"},
		{filled, attach, `INSERT INTO x VALUES (6)`, "11"},
		{filled, attach, `DELETE FROM x`, "0"},
		{filled, attach, `UPDATE x SET n = 6`, "6"},
		{filled + attach, detach, `INSERT INTO x VALUES (6)`, "11"},
		{filled + attach, detach, `DELETE FROM x`, "0"},
		{filled + attach, detach, `UPDATE x SET n = 6`, "6"},
	} {
		inBothOrders(t, race.setup, race.move, race.write, func(c *enginetest.Client, open string, commit error) {
			if sqlerr.Is(commit, sqlerr.SerializationFailure) {
				commit = c.Try(open)
			}
			if commit != nil {
				c.T.Fatal(commit)
			}
			c.Holds(`(SELECT coalesce(sum(n), 0) FROM x) = ` + race.sum)
			if race.move == detach {
				c.Holds(`NOT EXISTS (TABLE t)`)
			}
		})
	}
}

func TestWriteToDefaultPartitionConflictsWithNewPartition(t *testing.T) {
	const setup = partitionedTable + `; CREATE TABLE rest PARTITION OF t DEFAULT; CREATE TABLE x (n int)`
	for _, add := range []string{`CREATE TABLE three PARTITION OF t FOR VALUES IN (3)`, `ALTER TABLE t ATTACH PARTITION x FOR VALUES IN (3)`} {
		inBothOrders(t, setup, add, `INSERT INTO rest VALUES (3)`, func(c *enginetest.Client, _ string, commit error) {
			if !sqlerr.Is(commit, sqlerr.SerializationFailure) && !sqlerr.Is(commit, sqlerr.CheckViolation) {
				c.T.Errorf("the later commit ended with %v", commit)
			}
		})
	}
}

func TestPartitionWithItsOwnKey(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE z (k int, v int, w int) PARTITION BY LIST (k);
		CREATE TABLE z1 PARTITION OF z FOR VALUES IN (1); CREATE TABLE z2 PARTITION OF z FOR VALUES IN (2);
		ALTER TABLE z1 ADD CONSTRAINT own UNIQUE (v); CREATE INDEX ON z2 (v); INSERT INTO z VALUES (1, 1, 0), (2, 1, 0), (2, 2, 0)`)
	c.Run(`INSERT INTO z1 VALUES (1, 1, 7), (1, 2, 7) ON CONFLICT (v) DO NOTHING`)
	c.Run(`INSERT INTO z1 VALUES (1, 1, 1) ON CONFLICT (v) DO UPDATE SET w = z1.w + excluded.w`)
	c.Run(`INSERT INTO z1 VALUES (1, 2, 9) ON CONFLICT ON CONSTRAINT own DO NOTHING`)
	c.Holds(`(SELECT array_agg(w ORDER BY k, v) FROM z) = ARRAY[1, 7, 0, 0]`)
	for _, other := range []string{"z", "z2"} {
		c.Fails(`INSERT INTO `+other+` VALUES (2, 1) ON CONFLICT (v) DO NOTHING`, sqlerr.InvalidColumnReference)
		c.Fails(`INSERT INTO `+other+` VALUES (2, 1) ON CONFLICT ON CONSTRAINT own DO NOTHING`, sqlerr.UndefinedObject)
	}
	c.Fails(`CREATE TABLE child (v int REFERENCES z1 (v))`, sqlerr.FeatureNotSupported)

	c.Run(`DROP TABLE z1, z2`)
	c.Holds(`NOT EXISTS (TABLE z) AND to_regclass('own') IS NULL`)
}

func TestUniqueIndexKeepsDefaultPartitionAsItIs(t *testing.T) {
	c := enginetest.New(t)
	c.Run(partitionedTable + `; CREATE TABLE rest PARTITION OF t DEFAULT; CREATE UNIQUE INDEX ON rest (n)`)
	c.Fails(`CREATE TABLE three PARTITION OF t FOR VALUES IN (3)`, sqlerr.FeatureNotSupported)
	c.Fails(`DROP TABLE one`, sqlerr.FeatureNotSupported)
	c.Run(`DROP TABLE rest; DROP TABLE one`)
}

func TestUndropBringsBackPartitions(t *testing.T) {
	c := enginetest.Start(t, engine.Config{DropRetention: time.Hour})
	c.Run(partitionedTable + `; INSERT INTO t VALUES (1), (2)`)
	c.Run(`DROP TABLE t`)
	c.Run(`UNDROP TABLE t`)
	c.Holds(`(SELECT n FROM two) = 2`)
}

func TestAttachDoesNotConflictWithItsOwnTransaction(t *testing.T) {
	c := enginetest.New(t)
	c.Run(partitionedTable + `; CREATE TABLE rest PARTITION OF t DEFAULT; CREATE TABLE x (n int); INSERT INTO x VALUES (5)`)
	c.Run(`BEGIN; INSERT INTO x VALUES (5); ALTER TABLE t ATTACH PARTITION x FOR VALUES IN (5); INSERT INTO x VALUES (5);
		ALTER TABLE t DETACH PARTITION x; INSERT INTO x VALUES (5); COMMIT`)
	c.Holds(`(SELECT count(*) FROM x) = 4 AND NOT EXISTS (TABLE t)`)
}
