package keys

import (
	"math"
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

// Differ compares row aRows[i] of a with row bRows[i] of b. It returns, in
// buffer if it has room, whether each pair differs, and whether any does.
func Differ(buffer []bool, a []*vector.Vector, aRows []int32, b []*vector.Vector, bRows []int32) (differs []bool, some bool) {
	differs = Sized(buffer, len(aRows))
	clear(differs)
	for i := range a {
		p := pairs{differs, a[i], b[i], aRows, bRows[:len(aRows)]}
		p.compare()
	}
	return differs, slices.Contains(differs, true)
}

// pairs is the comparison of one column.
type pairs struct {
	differs      []bool
	a, b         *vector.Vector
	aRows, bRows []int32
}

func (p *pairs) compare() {
	if p.a.Type.EqualsByKey() {
		p.compareEach()
		return
	}
	switch p.a.Type.Physical() {
	case vector.PhysicalBool, vector.PhysicalInt8:
		compareStored[int8](p)
	case vector.PhysicalInt16:
		compareStored[int16](p)
	case vector.PhysicalInt32:
		compareStored[int32](p)
	case vector.PhysicalInt64:
		compareStored[int64](p)
	case vector.PhysicalInt128:
		compareStored[vector.Int128](p)
	case vector.PhysicalString:
		compareStored[string](p)
	case vector.PhysicalFloat64:
		compareDoubles(p)
	default:
		p.compareEach()
	}
}

func (p *pairs) compareEach() {
	for i, row := range p.aRows {
		if vector.CompareRows(p.a, int(row), p.b, int(p.bRows[i])) != 0 {
			p.differs[i] = true
		}
	}
}

func compareDoubles(p *pairs) {
	a, b := vector.Values[float64](p.a), vector.Values[float64](p.b)
	for i, row := range p.aRows {
		x, y := a[row], b[p.bRows[i]]
		aNull, bNull := p.a.IsNull(int(row)), p.b.IsNull(int(p.bRows[i]))
		if aNull != bNull || !aNull && x != y && !(math.IsNaN(x) && math.IsNaN(y)) {
			p.differs[i] = true
		}
	}
}

func compareStored[T Integer | vector.Int128 | string](p *pairs) {
	a, b := vector.Values[T](p.a), vector.Values[T](p.b)
	aNulls, bNulls := p.a.Nulls, p.b.Nulls
	bRows, differs := p.bRows[:len(p.aRows)], p.differs[:len(p.aRows)]
	if aNulls == nil && bNulls == nil {
		for i, row := range p.aRows {
			if a[row] != b[bRows[i]] {
				differs[i] = true
			}
		}
		return
	}
	for i, row := range p.aRows {
		aNull, bNull := aNulls != nil && aNulls[row], bNulls != nil && bNulls[bRows[i]]
		if aNull != bNull || !aNull && a[row] != b[bRows[i]] {
			differs[i] = true
		}
	}
}

// SelectFlags returns the rows whose flag is as wanted, in buffer if it has room.
func SelectFlags(buffer []int32, flags []bool, wanted bool) []int32 {
	rows := Sized(buffer, len(flags))
	n := 0
	for row, flag := range flags {
		rows[n] = int32(row)
		n += One(flag == wanted)
	}
	return rows[:n]
}

// One is 1 for true and 0 for false. Adding it, unlike a branch, cannot be mispredicted.
func One(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Pick returns the values at the rows, in buffer if it has room.
func Pick[T any](buffer, values []T, rows []int32) []T {
	picked := slices.Grow(buffer[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// DropNulls narrows rows, in place, to those at which a flat or dictionary vector is not NULL.
func DropNulls(rows []int32, v *vector.Vector) []int32 {
	if v.Nulls == nil {
		return rows
	}
	nulls, n := v.Nulls, 0
	for _, row := range rows {
		rows[n] = row
		n += One(!nulls[row])
	}
	return rows[:n]
}

// GatherOrNull makes out the listed rows of a flat vector, and NULL for each
// negative entry. It borrows from source.
func GatherOrNull(out, source *vector.Vector, rows []int32) {
	if source.Len() == 0 {
		out.Reset(source.Type, 0)
		out.AppendNulls(len(rows))
		return
	}
	if len(rows) == 0 || slices.Min(rows) >= 0 {
		out.Gather(source, rows)
		return
	}
	present := make([]int32, len(rows))
	for i, row := range rows {
		present[i] = max(row, 0)
	}
	out.Gather(source, present)
	nulls := out.WritableNulls()
	for i, row := range rows {
		nulls[i] = nulls[i] || row < 0
	}
}

// Bounds returns the lowest and highest value of a flat vector that is stored as
// integers. It reports false for another type, and when all rows are NULL.
func Bounds(v *vector.Vector) (low, high int64, ok bool) {
	switch v.Type.Physical() {
	case vector.PhysicalBool, vector.PhysicalInt8:
		return bounds(vector.Values[int8](v), v.Nulls)
	case vector.PhysicalInt16:
		return bounds(vector.Values[int16](v), v.Nulls)
	case vector.PhysicalInt32:
		return bounds(vector.Values[int32](v), v.Nulls)
	case vector.PhysicalInt64:
		return bounds(vector.Values[int64](v), v.Nulls)
	}
	return 0, 0, false
}

func bounds[T Integer](values []T, nulls []bool) (low, high int64, ok bool) {
	low, high = math.MaxInt64, math.MinInt64
	for row, value := range values {
		if nulls == nil || !nulls[row] {
			low, high = min(low, int64(value)), max(high, int64(value))
		}
	}
	return low, high, low <= high
}
