package dml

import (
	"maps"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
)

// CheckUnused refuses to change a column unless every stored expression binds in a schema that lacks it.
func CheckUnused(binder *planner.Binder, without schema.Schema, properties tabledef.Properties, column string) error {
	users := storedConditions(without, properties)
	for _, field := range without {
		if field.Metadata.Has(schema.KeyGeneration) {
			users["generated column "+strconv.Quote(field.Name)] = field.Metadata.Text(schema.KeyGeneration)
		}
	}
	columns := NewColumns(binder.IDs, without.Columns())
	for _, user := range slices.Sorted(maps.Keys(users)) {
		if _, err := BindStored(binder, columns, users[user], vector.StringType); err != nil {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot change column %q, because %s depends on it", column, user).
				WithDetail("%s", err.Error())
		}
	}
	return nil
}
