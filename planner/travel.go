package planner

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/sql"
)

// Open returns the version of a table that a chooses, or the latest if a is nil.
func (a *AsOf) Open(ctx context.Context, table *delta.Table) (*delta.Snapshot, error) {
	switch {
	case a == nil:
		return table.Latest(ctx)
	case a.Version != nil:
		return table.AtVersion(ctx, *a.Version)
	}
	return table.AtTime(ctx, time.UnixMicro(a.Timestamp.Int))
}

// Travel returns the function that opens a table at the version or time that a clause names.
func (b *Binder) Travel(clause *sql.AsOf) func(context.Context, *delta.Table) (*delta.Snapshot, error) {
	asOf, err := b.AsOf(clause)
	if err != nil {
		return func(context.Context, *delta.Table) (*delta.Snapshot, error) { return nil, err }
	}
	return asOf.Open
}
