package mutate

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
)

// insertedKeys are the keys of the rows that an INSERT … ON CONFLICT has added so far.
type insertedKeys struct {
	mu       sync.Mutex
	arbiters []*arbiter
	memory   *memory.Reservation
	// changes is the plan that proposes the rows.
	changes *pipeline.Query
	account *memory.Account
	// postponed takes all further rows once the keys have outgrown memory.
	postponed *postponed
	gathered  vector.Batch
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

const (
	noKey = -1
	// keysShare divides the memory limit for the keys. Their table takes as much again when it grows.
	keysShare          = 8
	unreservedKeyBytes = 1 << 20
)

// keyBytes is the most that the keys may take.
func keyBytes(account *memory.Account) int {
	return cmp.Or(int(account.Limit()/keysShare), math.MaxInt)
}

// newInsertedKeys returns nil if the inserted rows need not differ.
func (m *Mutation) newInsertedKeys(account *memory.Account) *insertedKeys {
	if len(m.bound.Unique) == 0 {
		return nil
	}
	inserted := &insertedKeys{memory: account.Reserve("ON CONFLICT"), account: account, changes: m.changes.Query}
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
// Or else it postpones them all.
func (k *insertedKeys) claim(batch *vector.Batch, rows []int32) (repeated []int32, postponed bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.postponed != nil {
		k.gathered.Gather(batch, rows)
		return nil, true, k.postponed.add(&k.gathered)
	}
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
	missing := int64(bytes) - unreservedKeyBytes - k.memory.Size()
	if bytes > keyBytes(k.account) || missing > 0 && !k.memory.TryGrow(missing) {
		// The rows outlive the plan, and so its account.
		q := *k.changes
		q.Memory = k.account
		k.postponed, err = newPostponed(&q, k.memory, k.arbiters)
	}
	return repeated, false, err
}

// close frees the keys, and returns how many bytes went to disk.
func (k *insertedKeys) close() int64 {
	k.memory.Release()
	if k.postponed == nil {
		return 0
	}
	k.postponed.file.Close()
	return k.postponed.file.Size()
}

// withKey returns those of some rows that have the key. They are valid until the next call.
func (a *arbiter) withKey(batch *vector.Batch, rows []int32) []int32 {
	a.keyed = append(a.keyed[:0], rows...)
	for _, position := range a.Present {
		a.keyed = slices.DeleteFunc(a.keyed, func(row int32) bool { return batch.Columns[position].IsNull(int(row)) })
	}
	return a.keyed
}

func (a *arbiter) number(batch *vector.Batch, rows []int32) {
	a.numbers = keys.Sized(a.numbers, batch.Rows)
	for _, row := range rows {
		a.numbers[row] = noKey
	}
	if len(a.withKey(batch, rows)) == 0 {
		return
	}
	a.found = keys.Sized(a.found, len(a.keyed))
	added := a.table.Insert(a.picker.pick(batch, a.Parts, a.keyed).Columns, a.found)
	a.taken = append(a.taken, make([]bool, len(added))...)
	for i, row := range a.keyed {
		a.numbers[row] = a.found[i]
	}
}
