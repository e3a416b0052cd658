package dml

import (
	"math/big"
	"sync"

	"github.com/deltasql/deltasql/delta"
	deltaschema "github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// sequence hands out the values of an identity column to the workers of one statement.
type sequence struct {
	column string
	step   int64

	mu sync.Mutex
	// next may lie beyond bigint, which is an error only once it is needed.
	next *big.Int
	last int64
	used bool
}

func isIdentity(field deltaschema.Field) bool {
	return field.Metadata.Has(deltaschema.KeyIdentityStart)
}

// newSequence continues with the first start + k·step beyond the high-water mark.
func newSequence(field deltaschema.Field) (*sequence, error) {
	start, _ := field.Metadata.Int(deltaschema.KeyIdentityStart)
	step, _ := field.Metadata.Int(deltaschema.KeyIdentityStep)
	if step == 0 {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "identity column %q has no step", field.Name)
	}
	s := &sequence{column: field.Name, step: step, next: big.NewInt(start)}
	if mark, ok := field.Metadata.Int(deltaschema.KeyIdentityHighWaterMark); ok && (mark == start || mark > start == (step > 0)) {
		steps := new(big.Int).Sub(big.NewInt(mark), s.next)
		steps.Quo(steps, big.NewInt(step)).Add(steps, big.NewInt(1))
		s.next.Add(s.next, steps.Mul(steps, big.NewInt(step)))
	}
	return s, nil
}

func (s *sequence) nextValue() expr.Expr {
	function := &expr.Function{Name: "next_identity", Volatility: expr.Volatile, Kernel: sameKernel(s.fill)}
	return &expr.Call{Func: function, Typ: vector.Int64Type}
}

func (s *sequence) fill(out *vector.Vector, _ []*vector.Vector) error {
	values := vector.Values[int64](out)
	if len(values) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	last := new(big.Int).Mul(big.NewInt(int64(len(values)-1)), big.NewInt(s.step))
	if !last.Add(last, s.next).IsInt64() {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "identity column %q has no values left", s.column)
	}
	for i := range values {
		values[i] = s.next.Int64() + int64(i)*s.step
	}
	s.last = last.Int64()
	s.used = true
	s.next = last.Add(last, big.NewInt(s.step))
	return nil
}

// ShareIdentities draws identity values together with another write of the statement to the same table.
func (t *Target) ShareIdentities(other *Target) { t.sequences = other.sequences }

// IdentityMetadata returns the table's metadata with the high-water marks
// that the statement has reached, or nil if it generated no value.
func (t *Target) IdentityMetadata() *tabledef.Metadata {
	if len(t.sequences) == 0 {
		return nil
	}
	schema := t.Snapshot.Schema.Clone()
	for i, s := range t.sequences {
		if s.used {
			schema[i].Metadata = schema[i].Metadata.WithInt(deltaschema.KeyIdentityHighWaterMark, s.last)
		}
	}
	return withSchema(t.Snapshot, schema)
}

// RestartedIdentities returns a table's metadata without high-water marks, or nil if it has none.
func RestartedIdentities(table *delta.Snapshot) *tabledef.Metadata {
	schema := table.Schema.Clone()
	for i := range schema {
		schema[i].Metadata = schema[i].Metadata.Without(deltaschema.KeyIdentityHighWaterMark)
	}
	return withSchema(table, schema)
}

// withSchema returns nil if the schema is the one that the table has.
func withSchema(table *delta.Snapshot, schema deltaschema.Schema) *tabledef.Metadata {
	metadata := table.Metadata.Clone()
	metadata.SchemaString = schema.JSON()
	if metadata.SchemaString == table.Schema.JSON() {
		return nil
	}
	return metadata
}
