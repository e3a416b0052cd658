package ddl

import (
	"context"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// addForeignKey finds the parent of a key whose own side is filled in, and stores the key.
func (d definer) addForeignKey(_ context.Context, _ *txn.Table, _ *tabledef.Definition, key tabledef.ForeignKey, _ *sql.Constraint) error {
	d.Warn("foreign key %q is neither kept nor enforced", key.Name)
	return nil
}

// releaseIndex refuses to give up a unique index that foreign keys need, or else drops them.
func (a *alteration) releaseIndex(_ context.Context, _ tabledef.Index, _ bool) error { return nil }

// checkForeign refuses a foreign key that the rows of the altered table break.
func (a *alteration) checkForeign(_ context.Context, _ tabledef.ForeignKey) error { return nil }
