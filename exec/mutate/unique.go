package mutate

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// insertedKeys are the keys of the rows that an INSERT … ON CONFLICT has added so far.
type insertedKeys struct {
	// columns are the key's positions in a batch.
	columns []int

	mu     sync.Mutex
	table  *keys.Table
	memory *memory.Reservation
}

// newInsertedKeys returns nil if the inserted rows need not differ.
func (m *Mutation) newInsertedKeys(account *memory.Account) *insertedKeys {
	if len(m.bound.Unique) == 0 {
		return nil
	}
	types := make([]*vector.Type, len(m.bound.Unique))
	for i, position := range m.bound.Unique {
		types[i] = m.columns[position].Type
	}
	return &insertedKeys{columns: m.bound.Unique, table: keys.NewTable(types), memory: account.Reserve("ON CONFLICT")}
}

// keyClaimer is one worker's way to the insertedKeys.
type keyClaimer struct {
	shared         *insertedKeys
	keyed, numbers []int32
	picker         picker
}

// claim adds the keys of some rows, and returns in order the rows whose keys were there
// already. A key with a NULL in it equals no other.
func (c *keyClaimer) claim(ctx context.Context, batch *vector.Batch, rows []int32) (repeated []int32, err error) {
	const claimed = -1
	shared := c.shared
	c.keyed = append(c.keyed[:0], rows...)
	for _, position := range shared.columns {
		c.keyed = slices.DeleteFunc(c.keyed, func(row int32) bool { return batch.Columns[position].IsNull(int(row)) })
	}
	if len(c.keyed) == 0 {
		return nil, nil
	}
	picked := c.picker.pick(batch, shared.columns, c.keyed)
	c.numbers = keys.Sized(c.numbers, picked.Rows)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	for _, i := range shared.table.Insert(picked.Columns, c.numbers) {
		c.keyed[i] = claimed
	}
	repeated = slices.DeleteFunc(c.keyed, func(row int32) bool { return row == claimed })
	return repeated, shared.memory.GrowTo(ctx, int64(shared.table.Bytes()))
}
