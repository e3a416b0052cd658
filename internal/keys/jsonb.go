package keys

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/internal/vector/jsonb"
)

func hashJSONB(doc string) uint64 { return xxh3.Hash(jsonb.AppendKey(nil, doc)) }

// jsonbKeys returns, at some rows of a flat jsonb vector, bytes that sort as the documents do.
func jsonbKeys(v *vector.Vector, rows []int32) *vector.Vector {
	sortable := vector.New(vector.BinaryType, v.Len())
	sortable.Nulls = v.Nulls
	docs, keys := vector.Values[string](v), vector.Values[string](sortable)
	var key []byte
	for _, row := range rows {
		if !v.IsNull(int(row)) {
			key = jsonb.AppendKey(key[:0], docs[row])
			keys[row] = sortable.KeepBytes(key)
		}
	}
	return sortable
}

// withJSONBKeys replaces the jsonb columns that are sorted by, so that each document is read once.
func withJSONBKeys(columns []*vector.Vector, order []Order, rows []int32) []*vector.Vector {
	for _, key := range order {
		if v := columns[key.Column]; v.Type.IsJSONB() {
			columns = slices.Clone(columns)
			columns[key.Column] = jsonbKeys(v, rows)
		}
	}
	return columns
}
