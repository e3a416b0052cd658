package keys

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/internal/vector"
)

func textKeyHasher(t *vector.Type) func(string) uint64 {
	return func(s string) uint64 { return xxh3.Hash(t.AppendTextKey(nil, s)) }
}

// textKeys returns, at some rows of a flat vector whose type HasTextKey, bytes that sort as the values do.
func textKeys(v *vector.Vector, rows []int32) *vector.Vector {
	sortable := vector.New(vector.BinaryType, v.Len())
	sortable.Nulls = v.Nulls
	texts, keys := vector.Values[string](v), vector.Values[string](sortable)
	var key []byte
	for _, row := range rows {
		if !v.IsNull(int(row)) {
			key = v.Type.AppendTextKey(key[:0], texts[row])
			keys[row] = sortable.KeepBytes(key)
		}
	}
	return sortable
}

// withTextKeys replaces such columns where they are sorted by, so that each value is read once.
func withTextKeys(columns []*vector.Vector, order []Order, rows []int32) []*vector.Vector {
	for _, key := range order {
		if v := columns[key.Column]; v.Type.HasTextKey() {
			columns = slices.Clone(columns)
			columns[key.Column] = textKeys(v, rows)
		}
	}
	return columns
}
