package dml

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// NoteRemoved has the plan tell the fingerprint of each stored row that goes, taken of some columns or
// with nil of all. Workers call note until it returns false. Call this once, before optimizing.
func (m *Mutation) NoteRemoved(columns []int, note func(fingerprint uint64) bool) {
	args := []expr.Expr{m.changes.Items[m.FileColumn].Expr}
	if columns == nil {
		columns = keys.Positions(len(m.stored))
	}
	for _, column := range columns {
		args = append(args, m.stored[column].Ref())
	}
	function := &expr.Function{Name: "claim", Volatility: expr.Volatile, SeesNulls: true}
	function.Kernel = func(*expr.Env, *expr.Call) (expr.Kernel, error) {
		wanted := true
		return func(out *vector.Vector, args []*vector.Vector) error {
			if !wanted {
				return nil
			}
			for row, fingerprint := range keys.Fingerprints(vector.Values[uint64](out), args[1:], out.Len()) {
				wanted = wanted && (args[0].IsNull(row) || note(fingerprint))
			}
			return nil
		}, nil
	}
	out := output{ids: m.ids, items: m.changes.Items}
	out.add("claim", &expr.Call{Func: function, Args: args, Typ: vector.Int64Type})
	m.changes.Items = out.items
}

// SeeksFewRows reports whether the statement asks for rows by values that it spells out.
func (m *Mutation) SeeksFewRows() bool {
	var compares, joinsValues, joinsMore bool
	plan.Walk(m.Root, func(node plan.Node) bool {
		switch node := node.(type) {
		case *plan.Filter:
			compares = compares || slices.ContainsFunc(expr.Conjuncts(node.Predicate), equatesToValue)
		case *plan.Values:
			joinsValues = true
		case *plan.Scan:
			_, isValues := node.Source.(*plan.Constants)
			joinsValues = joinsValues || isValues
			joinsMore = joinsMore || !isValues && node.Source != m.Target
		case *plan.Unnest, *plan.CTEScan:
			joinsMore = true
		}
		return true
	})
	return compares || joinsValues && !joinsMore
}

func equatesToValue(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Compare:
		return e.Op == expr.Eq && (len(expr.Columns(e.Left)) == 0 || len(expr.Columns(e.Right)) == 0)
	case *expr.InList:
		return true
	}
	return false
}
