package dml

import (
	deltaschema "github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

func (t *Target) nextIdentity(field deltaschema.Field) expr.Expr {
	kernel := func(out *vector.Vector, _ []*vector.Vector) error {
		return t.FillIdentity(field, vector.Values[int64](out))
	}
	function := &expr.Function{Name: "next_identity", Volatility: expr.Volatile, Kernel: sameKernel(kernel)}
	return &expr.Call{Func: function, Typ: vector.Int64Type}
}
