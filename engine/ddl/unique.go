package ddl

import (
	"context"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint/unique"
)

// checkUnique refuses a unique index that the rows of the altered table break.
func (a *alteration) checkUnique(ctx context.Context, index tabledef.Index) error {
	return unique.Validate(ctx, a.Env, a.table.Relation, a.snapshot, index)
}
