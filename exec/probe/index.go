package probe

import (
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// Index remembers which keys the small files of tables have, so that a probe opens only those that matter.
// A data file never changes, so what is known of one stays true. The tables that were probed last
// are kept, up to a size. It is safe for concurrent use. A nil Index keeps nothing.
type Index struct {
	mu          sync.Mutex
	tables      *simplelru.LRU[tableID, *tableIndex]
	size, limit int
}

type tableID struct {
	root objectstore.Location
	id   string
}

func idOf(table *delta.Snapshot) tableID { return tableID{table.Table.Root, table.Metadata.ID} }

// tableIndex is guarded by the Index's lock.
type tableIndex struct {
	// keys is replaced, and not changed in place.
	keys []*fileIndex
	size int
}

// maxKeysPerTable bounds the indexes of keys that a table once had.
const maxKeysPerTable = 32

// NewIndex returns an index of about that many bytes.
func NewIndex(limit int) *Index {
	x := &Index{limit: limit}
	// Only a count below 1 is an error.
	x.tables, _ = simplelru.NewLRU(math.MaxInt, func(_ tableID, evicted *tableIndex) { x.size -= evicted.size })
	return x
}

func (x *Index) of(key *Key) *fileIndex {
	x.mu.Lock()
	defer x.mu.Unlock()
	table, ok := x.tables.Get(idOf(key.table))
	if !ok {
		table = &tableIndex{}
		x.tables.Add(idOf(key.table), table)
	}
	if i := slices.IndexFunc(table.keys, func(f *fileIndex) bool { return f.name == key.name }); i >= 0 {
		return table.keys[i]
	}
	f := newFileIndex(key, x.limit/4)
	table.keys = append([]*fileIndex{f}, table.keys[:min(len(table.keys), maxKeysPerTable-1)]...)
	return f
}

// measure takes note of a table's size, and makes room for it.
func (x *Index) measure(id tableID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	table, ok := x.tables.Peek(id)
	if !ok {
		return
	}
	x.size -= table.size
	table.size = 0
	for _, f := range table.keys {
		table.size += int(f.bytes.Load())
	}
	x.size += table.size
	for x.size > x.limit {
		x.tables.RemoveOldest()
	}
}

// Learn spares the reading of files that were just written, and that have no other rows than these.
func (x *Index) Learn(table *delta.Snapshot, files []*action.Add, rows []*vector.Batch) {
	if x == nil || len(files) == 0 {
		return
	}
	x.mu.Lock()
	var indexes []*fileIndex
	if known, ok := x.tables.Peek(idOf(table)); ok {
		indexes = known.keys
	}
	x.mu.Unlock()
	for _, f := range indexes {
		key := f.key.Load()
		if key.table.Metadata.SchemaString != table.Metadata.SchemaString || countRows(rows)*len(files) > smallRows {
			continue
		}
		// A file that cannot be learnt is read when it is needed, which reports the cause.
		if hashes, err := key.hashes(&expr.Env{}, rows); err == nil {
			f.learn(files, hashes)
		}
	}
	x.measure(idOf(table))
}

func countRows(batches []*vector.Batch) (rows int) {
	for _, batch := range batches {
		rows += batch.Rows
	}
	return rows
}

func (k *Key) hashes(env *expr.Env, rows []*vector.Batch) (hashes []uint64, err error) {
	extractor, err := k.NewExtractor(env)
	if err != nil {
		return nil, err
	}
	for _, batch := range rows {
		found, _, err := extractor.Keys(batch)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, hashesOf(found)...)
	}
	return hashes, nil
}
