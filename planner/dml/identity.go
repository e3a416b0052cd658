package dml

import (
	"github.com/deltasql/deltasql/delta"
	deltaschema "github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

func isIdentity(field deltaschema.Field) bool {
	return field.Metadata.Has(deltaschema.KeyIdentityStart)
}

func (t *Target) nextIdentity(field deltaschema.Field) expr.Expr {
	kernel := func(out *vector.Vector, _ []*vector.Vector) error {
		return t.FillIdentity(field, vector.Values[int64](out))
	}
	function := &expr.Function{Name: "next_identity", Volatility: expr.Volatile, Kernel: sameKernel(kernel)}
	return &expr.Call{Func: function, Typ: vector.Int64Type}
}

// RestartedIdentities returns a table's metadata without high-water marks, or nil if it has none.
func RestartedIdentities(table *delta.Snapshot) *tabledef.Metadata {
	metadata := table.Metadata.Clone()
	metadata.SchemaString = table.Schema.WithoutMarks().JSON()
	if metadata.SchemaString == table.Schema.JSON() {
		return nil
	}
	return metadata
}
