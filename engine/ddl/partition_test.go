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

func TestUndropBringsBackPartitions(t *testing.T) {
	c := enginetest.Start(t, engine.Config{DropRetention: time.Hour})
	c.Run(partitionedTable + `; INSERT INTO t VALUES (1), (2)`)
	c.Run(`DROP TABLE t`)
	c.Run(`UNDROP TABLE t`)
	c.Holds(`(SELECT n FROM two) = 2`)
}
