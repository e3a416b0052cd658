package remote

import (
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/sparksql"
)

// checkTypes refuses a table with a column that Spark would treat as the type that stores it.
func checkTypes(table *delta.Snapshot) error {
	for _, column := range table.Schema.Columns() {
		if column.Type.Contains(func(t *vector.Type) bool { return t.IsDefined() || sparksql.IsOwnType(t) }) {
			return sparksql.Refuse("column %q of type %s", column.Name, column.Type)
		}
	}
	return nil
}
