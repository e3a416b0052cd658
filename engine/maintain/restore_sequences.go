package maintain

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// checkCountsOnce refuses to bring back an identity column whose sequence has since got a counter of its own,
// as both would hand out the same values.
func checkCountsOnce(ctx context.Context, env *command.Env, table *txn.Table, earlier *delta.Snapshot) error {
	for _, field := range table.Snapshot.Schema {
		wasIdentity := func(old schema.Field) bool {
			return old.Metadata.Has(schema.KeyIdentityStart) && (old.Name == field.Name || storedName(old) == storedName(field))
		}
		if field.Metadata.Has(schema.KeyIdentityStart) || !slices.ContainsFunc(earlier.Schema, wasIdentity) {
			continue
		}
		state, err := env.Txn.State(ctx)
		if err != nil {
			return err
		}
		used := []*catalog.Object{state.SequenceOf(catalog.ColumnName{Table: table.Name, Column: field.Name})}
		for _, id := range field.Metadata.Needs(schema.DefaultAspect) {
			used = append(used, state.ObjectByID(id))
		}
		if slices.ContainsFunc(used, func(o *catalog.Object) bool { return o != nil && o.Sequence != nil && !o.Sequence.InTable() }) {
			return sqlerr.Unsupported("restoring a version in which the sequence of column %q still counted in the table", field.Name).
				WithHint("INSERT OVERWRITE the table with its rows of VERSION AS OF %d.", earlier.Version)
		}
	}
	return nil
}

func storedName(field schema.Field) string {
	return cmp.Or(field.Metadata.Text(schema.KeyPhysicalName), field.Name)
}
