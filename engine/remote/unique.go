package remote

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/planner/sparksql"
	"github.com/deltasql/deltasql/sql"
)

// checkInsertable refuses to have Spark, which knows no keys, add rows to a table with one that is enforced.
func checkInsertable(table *delta.Snapshot) error {
	return checkUnique(table, func(tabledef.Index) bool { return true })
}

// checkAssignable does the same for the assignments of an update that may change such a key.
func checkAssignable(table *delta.Snapshot, set []sql.Assignment) error {
	return checkUnique(table, func(index tabledef.Index) bool {
		columns := index.Columns()
		return !index.IsOn(columns) || mayAssign(table, set, columns)
	})
}

// mayAssign reports whether an update may give one of the columns another value.
func mayAssign(table *delta.Snapshot, set []sql.Assignment, columns []string) bool {
	return len(set) > 0 && slices.ContainsFunc(columns, func(column string) bool {
		return isGenerated(table, column) || slices.ContainsFunc(set, func(a sql.Assignment) bool {
			return slices.ContainsFunc(a.Target, func(part sql.Ident) bool { return strings.EqualFold(part.Text, column) })
		})
	})
}

func isGenerated(table *delta.Snapshot, column string) bool {
	i := table.Schema.Index(column)
	return i < 0 || table.Schema[i].Metadata.Has(schema.KeyGeneration)
}

func checkUnique(table *delta.Snapshot, atRisk func(tabledef.Index) bool) error {
	keys, err := table.Keys()
	for _, index := range keys.Indexes {
		if index.IsEnforced() && atRisk(index) {
			return sparksql.Refuse("a write that could break the unique constraint %q", index.Name)
		}
	}
	return err
}
