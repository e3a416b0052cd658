package txn_test

import (
	"context"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// conditionalLog is a bucket whose policy demands conditional puts in logs.
type conditionalLog struct{ objectstore.Store }

func (s conditionalLog) Create(ctx context.Context, at objectstore.Location) (objectstore.Writer, error) {
	if at.Parent().Name() == delta.LogFolder {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "access denied")
	}
	return s.Store.Create(ctx, at)
}

func TestLastCheckpointMovesOnWithoutOverwriting(t *testing.T) {
	var store objectstore.Store
	e, err := engine.Open(engine.Config{Warehouse: "memory://", WrapStore: func(inner objectstore.Store) objectstore.Store {
		store = inner
		return conditionalLog{inner}
	}})
	if err != nil {
		t.Fatal(err)
	}
	c := client{t: t, engine: e}.another()
	c.run(`CREATE TABLE t (id int) TBLPROPERTIES ('delta.checkpointInterval' = '2')`)
	for range 4 {
		c.run(`INSERT INTO t VALUES (1)`)
	}
	hint, err := objectstore.Get(t.Context(), store, e.Warehouse().Join("t", delta.LogFolder, "_last_checkpoint"))
	if err != nil || !strings.HasPrefix(string(hint), `{"version":4,`) {
		t.Errorf("the hint is %s (%v)", hint, err)
	}
}
