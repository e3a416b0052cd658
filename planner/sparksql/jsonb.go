package sparksql

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// checkCompared refuses to compare jsonb, which Spark would compare as text.
func (f *formatter) checkCompared(t *vector.Type) {
	if t.Contains((*vector.Type).IsJSONB) {
		f.Refuse("a comparison of jsonb values")
	}
}

// comparedTypes lists the types of what a node may sort or group by.
func comparedTypes(node plan.Node) (types []*vector.Type) {
	var exprs []*expr.Expr
	switch n := node.(type) {
	case *plan.Sort, *plan.TopN, *plan.Aggregate, *plan.Window:
		exprs = n.Exprs()
	case *plan.SetOp:
		if n.Kind != plan.Union {
			for _, c := range n.Output {
				types = append(types, c.Type)
			}
		}
	}
	for _, e := range exprs {
		types = append(types, (*e).Type())
	}
	return types
}
