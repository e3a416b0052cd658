package ddl

import (
	"context"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// syncIdentity moves an identity column's next value past those that its rows were given.
func (a *alteration) syncIdentity(ctx context.Context, field *schema.Field) error {
	step, isIdentity := field.Metadata.Int(schema.KeyIdentityStep)
	if !isIdentity {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "column %q of relation %q is not an identity column", field.Name, a.table.Name.Name)
	}
	position := a.snapshot.Schema.Index(field.Name)
	if position < 0 || !a.snapshot.Schema[position].Metadata.Has(schema.KeyIdentityStep) {
		return sqlerr.Unsupported("SYNC IDENTITY in the statement that adds or renames column %q", field.Name).WithHint("Use two statements.")
	}
	if a.rewriting.needed {
		return sqlerr.Unsupported("SYNC IDENTITY after an action that rewrites the table").WithHint("Use two statements.")
	}
	a.reads.WholeTable = true
	rows := dml.ScanRows(a.Binder.IDs, a.snapshot, nil)
	var furthest *int64
	err := a.Each(ctx, &plan.Project{Input: rows.Scan, Items: plan.PassThrough(rows.Columns[position : position+1])}, func(batch *vector.Batch) error {
		for row := range batch.Rows {
			if value := batch.Columns[0].Value(row); !value.Null && (furthest == nil || (value.Int > *furthest) == (step > 0)) {
				furthest = new(value.Int)
			}
		}
		return nil
	})
	if furthest != nil {
		*field = field.WithIdentityBeyond(*furthest)
	}
	return err
}
