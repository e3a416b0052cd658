package probe

import (
	"sync"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// Rows are some rows of a table.
type Rows struct {
	Files   []*action.Add
	Batches []*vector.Batch
	Held    txn.Held
	// table is set if Files are all of its files, so that what it has parsed of them serves.
	table *delta.Snapshot
}

// All returns the rows in a snapshot's files.
func All(table *delta.Snapshot) Rows { return Rows{Files: table.Files.Adds, table: table} }

// Added returns the rows that others have added, or only copied.
func Added(others txn.Others) Rows { return Rows{Files: others.Added, Batches: others.Rows} }

// Removed returns the rows that were in files when they were removed.
func Removed(removes []*action.Remove) Rows {
	var rows Rows
	for _, r := range removes {
		rows.Files = append(rows.Files, &action.Add{
			Path: r.Path, PartitionValues: r.PartitionValues, Size: r.Size, DeletionVector: r.DeletionVector, Draft: r.Draft,
		})
	}
	return rows
}

// IsEmpty reports whether there is neither a file nor a batch.
func (r Rows) IsEmpty() bool { return len(r.Files)+len(r.Batches) == 0 && r.Held.IsEmpty() }

// Set is some keys, which may repeat. The zero Set is empty.
type Set struct {
	// listed or spooled has the keys, or else they are the key of each of the rows.
	listed  *vector.Batch
	spooled *spill.Source
	key     *Key
	rows    Rows
}

// Listed returns the set of a flat batch of keys, which must not change afterwards.
func Listed(keys *vector.Batch) Set { return Set{listed: keys} }

// In returns the keys of some rows. They are read whenever they are needed.
func (k *Key) In(rows Rows) Set { return Set{key: k, rows: rows} }

// IsEmpty reports whether the set is known, without reading, to have no key.
func (s Set) IsEmpty() bool {
	return (s.listed == nil || s.listed.Rows == 0) && s.spooled == nil && s.rows.IsEmpty()
}

// List returns the keys if they are in memory, and otherwise nil.
func (s Set) List() *vector.Batch { return s.listed }

const (
	// maxCollectedBytes bounds what a statement lists of one key, and maxKeptBytes what it leaves listed.
	maxCollectedBytes = 2 << 20
	maxKeptBytes      = 64 << 10
)

// Collector lists keys while they are few. The zero Collector is ready, also for several goroutines.
type Collector struct {
	mu    sync.Mutex
	keys  *vector.Batch
	bytes int
}

// Add copies a flat batch of keys.
func (c *Collector) Add(keys *vector.Batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if keys.Rows == 0 || c.bytes > maxCollectedBytes {
		return
	}
	c.bytes += spill.Footprint(keys)
	switch {
	case c.bytes > maxCollectedBytes:
		c.keys = nil
	case c.keys == nil:
		c.keys = keys.Clone()
	default:
		c.keys.Append(keys)
	}
}

// Set returns the keys for use during the statement. If they were many it returns all, which must include them.
func (c *Collector) Set(all Set) Set { return c.within(maxCollectedBytes, all) }

// Kept is Set for what outlives the statement, and so lists fewer.
func (c *Collector) Kept(all Set) Set { return c.within(maxKeptBytes, all) }

func (c *Collector) within(bytes int, all Set) Set {
	if c.bytes > bytes {
		return all
	}
	return Listed(c.keys)
}
