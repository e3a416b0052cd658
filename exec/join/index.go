package join

import (
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// index gives each key of the build rows a number, its group, and lists the rows of each group.
//
// Integer keys of a modest range need no hashing: a bitmap says whether a value
// is present, and its rank among the set bits, or in a full range its place, is its group. Keys that arrive in
// order then read the index in order. Any other key is in a hash table. Without
// keys, there is one group.
type index struct {
	keys []Key
	// matchesNull says that a key for which NULL equals NULL has some.
	matchesNull bool
	// packing, if not nil, makes one integer of several keys.
	packing *packing
	dense   *bitmap
	hashed  *hashTable
	runs
}

// runs lists rows by group. A place in that list is a position.
type runs struct {
	// starts has each group's first position, and the end of the last. It is nil if group g has just position g.
	starts []int32
	// members has the row at each position. It is nil if position p has row p.
	members []int32
}

// detail is how much of an index its user reads.
type detail uint8

const (
	// onlyKeys leaves out the groups and their runs.
	onlyKeys detail = iota
	withRuns
	// withStarts spells out runs of one row too.
	withStarts
)

// newIndex indexes some of the build rows, which ascend. It takes over the list.
func newIndex(ctx context.Context, q *pipeline.Query, build *vector.Batch, list []Key, rows []int32, wanted detail) (*index, error) {
	x := &index{keys: list}
	var columns []*vector.Vector
	for _, key := range list {
		column := build.Columns[key.Build]
		columns = append(columns, column)
		if key.NullsEqual {
			x.matchesNull = x.matchesNull || column.Nulls != nil
		} else {
			rows = keys.DropNulls(rows, column)
		}
	}
	if len(list) == 0 {
		x.runs = runs{starts: []int32{0, int32(len(rows))}, members: rows}
		return x, nil
	}
	if len(list) > 1 && !x.matchesNull {
		if x.packing = newPacking(columns); x.packing != nil {
			columns = []*vector.Vector{x.packing.pack(&vector.Vector{}, columns)}
		}
	}
	if len(columns) == 1 && !x.matchesNull {
		x.dense = newBitmap(columns[0], rows)
	}
	switch {
	case x.dense == nil:
		return x, x.hash(ctx, q, columns, rows, wanted)
	case wanted == onlyKeys:
		return x, nil
	}
	return x, x.rank(ctx, q, columns[0], rows, wanted)
}

func (x *index) rank(ctx context.Context, q *pipeline.Query, column *vector.Vector, rows []int32, wanted detail) error {
	distinct, count := x.dense.number()
	groups := make([]int32, len(rows))
	err := sharingStrides(ctx, q, len(rows), func(from, to int) { x.dense.rank(column, rows[from:to], groups[from:to]) })
	switch {
	case err != nil:
		return err
	case distinct < len(rows) || wanted == withStarts:
		return x.list(ctx, rows, groups, count)
	case isIdentity(groups, column.Len()):
		return nil
	}
	x.members = vector.Make[int32](count, count)
	return sharingStrides(ctx, q, len(rows), func(from, to int) {
		members := x.members
		for i := from; i < to; i++ {
			members[groups[i]] = rows[i]
		}
	})
}

// hash numbers each group by its leader.
func (x *index) hash(ctx context.Context, q *pipeline.Query, columns []*vector.Vector, rows []int32, wanted detail) (err error) {
	var groups []int32
	if x.hashed, groups, err = newHashTable(ctx, q, columns, rows); err != nil {
		return err
	}
	distinct := 0
	for i, row := range rows {
		distinct += keys.One(groups[i] == row)
	}
	count := columns[0].Len()
	if len(rows) > cachedRows && distinct <= len(rows)/4 {
		if err := x.keepOnlyLeaders(ctx, q, rows, groups); err != nil {
			return err
		}
		count = distinct
	}
	if wanted == onlyKeys || wanted == withRuns && distinct == len(rows) {
		return nil
	}
	return x.list(ctx, rows, groups, count)
}

// keepOnlyLeaders hashes copies of the distinct keys, which lie closer together, and renumbers the groups.
func (x *index) keepOnlyLeaders(ctx context.Context, q *pipeline.Query, rows, groups []int32) (err error) {
	var leaders []int32
	numbers := make([]int32, x.hashed.columns[0].Len())
	for i, row := range rows {
		if groups[i] == row {
			numbers[row] = int32(len(leaders))
			leaders = append(leaders, row)
		}
	}
	keys.Pick(groups, numbers, groups)
	var columns []*vector.Vector
	for _, column := range x.hashed.columns {
		copied := vector.New(column.Type, 0)
		copied.AppendSelected(column, leaders)
		columns = append(columns, copied)
	}
	x.hashed, _, err = newHashTable(ctx, q, columns, vector.Identity(nil, len(leaders)))
	return err
}

// list sorts rows by their groups, which are below count, keeping their order otherwise. It overwrites groups.
func (r *runs) list(ctx context.Context, rows, groups []int32, count int) error {
	// Each group's count lies two places on, so that placing its rows leaves its end one place on.
	starts := vector.Make[int32](count+2, count+2)
	members := vector.Make[int32](len(rows), len(rows))
	err := inStrides(ctx, len(rows), func(from, to int) {
		for _, group := range groups[from:to] {
			starts[group+2]++
		}
	})
	if err != nil {
		return err
	}
	total := int32(0)
	for i, size := range starts {
		total += size
		starts[i] = total
	}
	*r = runs{starts: starts[:count+1], members: members}
	return inStrides(ctx, len(rows), func(from, to int) {
		places := groups[from:to]
		for i, group := range places {
			places[i] = starts[group+1]
			starts[group+1]++
		}
		for i, place := range places {
			members[place] = rows[from+i]
		}
	})
}
