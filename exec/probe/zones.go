package probe

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// zones have, for each part of a key, vectors with its bounds in each of some files. They are nil or NULL where unknown.
type zones struct{ lows, highs []*vector.Vector }

// boundedColumn returns the position of the column that a part is, if the log's bounds of it hold for the part.
func boundedColumn(part expr.Expr) (int, bool) {
	column, ok := part.(*expr.Column)
	if !ok || column.Typ.IsFloat() || column.Typ.IsNested() || column.Typ.HasTextKey() {
		return 0, false
	}
	return position(column.ID), true
}

func (k *Key) zonesOf(rows Rows) *zones {
	z := &zones{make([]*vector.Vector, len(k.Parts)), make([]*vector.Vector, len(k.Parts))}
	table := &plan.DeltaTable{Snapshot: k.withFiles(rows), Schema: k.table.Schema.Columns()}
	for i, part := range k.Parts {
		column, ok := boundedColumn(part)
		if !ok {
			continue
		}
		if low, high := table.Ranges(column); low != nil && low.Type.Equal(part.Type()) {
			z.lows[i], z.highs[i] = low, high
		}
	}
	return z
}

// span encloses some keys: it has one row of bounds for each part.
type span struct{ lows, highs []bound }

// bound is a row of a vector, which is nil if there is no bound.
type bound struct {
	vector *vector.Vector
	row    int
}

// extreme returns the least row of a vector, or for a sign of -1 the greatest. A NULL leaves no bound.
func extreme(v *vector.Vector, sign int) bound {
	if v == nil || v.Len() == 0 {
		return bound{}
	}
	best := 0
	for row := range v.Len() {
		if v.IsNull(row) {
			return bound{}
		}
		if sign*vector.CompareRows(v, row, v, best) < 0 {
			best = row
		}
	}
	return bound{v, best}
}

func (z *zones) span() (s span) {
	for i := range z.lows {
		s.lows = append(s.lows, extreme(z.lows[i], 1))
		s.highs = append(s.highs, extreme(z.highs[i], -1))
	}
	return s
}

func spanOf(listed *vector.Batch) span { return (&zones{listed.Columns, listed.Columns}).span() }

// mayHave reports whether a file's bounds overlap the span.
func (z *zones) mayHave(file int, s span) bool {
	for i, lows := range z.lows {
		if lows != nil && (precedes(s.highs[i], bound{lows, file}) || precedes(bound{z.highs[i], file}, s.lows[i])) {
			return false
		}
	}
	return true
}

func precedes(a, b bound) bool {
	return a.known() && b.known() && vector.CompareRows(a.vector, a.row, b.vector, b.row) < 0
}

func (b bound) known() bool { return b.vector != nil && !b.vector.IsNull(b.row) }
