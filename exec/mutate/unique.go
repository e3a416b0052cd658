package mutate

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
)

// insertedKeys are the keys of the rows that an INSERT … ON CONFLICT has added so far.
type insertedKeys struct {
	mu       sync.Mutex
	arbiters []*arbiter
	memory   *memory.Reservation
}

// arbiter numbers the values of one key that rows were proposed with.
type arbiter struct {
	dml.UniqueKey
	table *keys.Table
	// taken says which were inserted. A row that loses by one key takes none of its others.
	taken []bool
	// numbers has the number of each row of the batch, or noKey.
	numbers []int32

	keyed, found []int32
	picker       picker
}

const noKey = -1

// newInsertedKeys returns nil if the inserted rows need not differ.
func (m *Mutation) newInsertedKeys(account *memory.Account) *insertedKeys {
	if len(m.bound.Unique) == 0 {
		return nil
	}
	inserted := &insertedKeys{memory: account.Reserve("ON CONFLICT")}
	for _, key := range m.bound.Unique {
		types := make([]*vector.Type, len(key.Parts))
		for i, position := range key.Parts {
			types[i] = m.columns[position].Type
		}
		inserted.arbiters = append(inserted.arbiters, &arbiter{UniqueKey: key, table: keys.NewTable(types)})
	}
	return inserted
}

// claim adds the keys of some rows, and returns in order the rows that have one which was there already.
func (k *insertedKeys) claim(ctx context.Context, batch *vector.Batch, rows []int32) (repeated []int32, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	bytes := 0
	for _, a := range k.arbiters {
		a.number(batch, rows)
		bytes += a.table.Bytes() + cap(a.taken)
	}
	for _, row := range rows {
		if slices.ContainsFunc(k.arbiters, func(a *arbiter) bool { return a.numbers[row] != noKey && a.taken[a.numbers[row]] }) {
			repeated = append(repeated, row)
			continue
		}
		for _, a := range k.arbiters {
			if number := a.numbers[row]; number != noKey {
				a.taken[number] = true
			}
		}
	}
	return repeated, k.memory.GrowTo(ctx, int64(bytes))
}

func (a *arbiter) number(batch *vector.Batch, rows []int32) {
	a.numbers = keys.Sized(a.numbers, batch.Rows)
	for _, row := range rows {
		a.numbers[row] = noKey
	}
	a.keyed = append(a.keyed[:0], rows...)
	for _, position := range a.Present {
		a.keyed = slices.DeleteFunc(a.keyed, func(row int32) bool { return batch.Columns[position].IsNull(int(row)) })
	}
	if len(a.keyed) == 0 {
		return
	}
	a.found = keys.Sized(a.found, len(a.keyed))
	added := a.table.Insert(a.picker.pick(batch, a.Parts, a.keyed).Columns, a.found)
	a.taken = append(a.taken, make([]bool, len(added))...)
	for i, row := range a.keyed {
		a.numbers[row] = a.found[i]
	}
}
