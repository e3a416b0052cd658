package inspect

import (
	"cmp"

	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Grant is a row of SHOW GRANTS. An empty Grantee is PUBLIC.
type Grant struct {
	Grantee, Action, Kind, Object, Column, Grantor string
	Grantable                                      bool
}

// Grants returns the rows of SHOW GRANTS, whose first four columns are those of Databricks.
func Grants(rows []Grant) plan.BatchSource {
	return reportOf(rows,
		text("principal", func(g Grant) string { return cmp.Or(g.Grantee, "PUBLIC") }),
		text("actionType", func(g Grant) string { return g.Action }),
		text("objectType", func(g Grant) string { return g.Kind }),
		text("objectKey", func(g Grant) string { return g.Object }),
		optionalText("columnName", func(g Grant) string { return g.Column }),
		optionalText("grantor", func(g Grant) string { return g.Grantor }),
		column[Grant]{"isGrantable", vector.BoolType, func(g Grant) vector.Value { return vector.BoolValue(g.Grantable) }})
}
