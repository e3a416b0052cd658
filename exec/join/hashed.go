package join

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// cachedRows is up to how many rows a hash table and its keys stay in the processor's cache.
const cachedRows = 1 << 14

// hashTable finds the one row, its leader, that stands for all rows with a key. Its slots are probed linearly:
//
//	| 32 bits of hash | 32 bits of row plus one |
//
// A batch probes in rounds without branches. Each round reads its slots in a loop of its own: the cache
// misses overlap only while no store's address depends on them.
type hashTable struct {
	columns []*vector.Vector
	slots   []uint64
}

func (h *hashTable) home(hash uint64) uint32 {
	slot, _ := bits.Mul64(hash, uint64(len(h.slots)))
	return uint32(slot)
}

// tag mixes both halves, as rows of one partition agree in the low one and neighbours in the high one.
func tag(hash uint64) uint32 { return uint32(hash ^ hash>>32) }

// newHashTable enters the rows of flat columns, which ascend, and returns the leader of each.
func newHashTable(ctx context.Context, q *pipeline.Query, columns []*vector.Vector, rows []int32) (*hashTable, []int32, error) {
	size := 2*len(rows) + 1 + min(6*len(rows), 2*cachedRows)
	h := &hashTable{columns: columns, slots: vector.Make[uint64](size, size)}
	leaders := make([]int32, len(rows))
	workers := q.WorkersFor(len(rows) / 4)
	err := pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) error {
		var p hashProbe
		for from, end := id*len(rows)/workers, (id+1)*len(rows)/workers; from < end; from += vector.DefaultBatchRows {
			to := min(from+vector.DefaultBatchRows, end)
			p.insert(h, rows[from:to], leaders[from:to])
			if err := pipeline.Cancelled(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return h, leaders, err
}

// hashProbe is one worker's state for a batch of keys.
type hashProbe struct {
	batch  vector.Batch
	hasher keys.Hasher
	// pending are the keys that are still sought.
	pending []sought
	// at is the slot at which each row's search has stopped.
	at               []uint32
	seen             []uint64
	compared, theirs []int32
	differs          []bool
	texts            []string
	// touched keeps the compiler from dropping the reads that prefetch.
	touched uint64
}

type sought struct {
	row     int32
	at, tag uint32
}

func (p *hashProbe) start(h *hashTable, hashes []uint64, rows []int32) {
	p.at = keys.Sized(p.at, len(hashes))
	p.pending = keys.Sized(p.pending, len(rows))
	pending := p.pending
	for i, row := range rows {
		pending[i] = sought{row, h.home(hashes[row]), tag(hashes[row])}
	}
}

// insert enters some rows of the table's own columns, beside other workers.
func (p *hashProbe) insert(h *hashTable, rows, leaders []int32) {
	whole := &vector.Batch{Columns: h.columns}
	if first, last := int(rows[0]), int(rows[len(rows)-1]); last-first == len(rows)-1 {
		p.batch.Slice(whole, first, last+1)
	} else {
		p.batch.Gather(whole, rows)
	}
	columns, hashes := p.hasher.Hash(p.batch.Columns, len(rows))
	p.start(h, hashes, vector.SharedIdentity(len(rows)))
	touched := uint64(0)
	for _, key := range p.pending {
		touched += atomic.LoadUint64(&h.slots[key.at])
	}
	p.touched = touched
	for len(p.pending) > 0 {
		p.claim(h.slots, rows, leaders)
		p.resumeUnequal(h, columns, hashes, leaders)
	}
}

// claim gives each pending key a free slot, or lists it as compared with the row that has its tag.
func (p *hashProbe) claim(slots []uint64, rows, leaders []int32) {
	compared := keys.Sized(p.compared, len(p.pending))[:0]
	for _, key := range p.pending {
		own := uint64(key.tag)<<32 | uint64(rows[key.row]+1)
		for at := key.at; ; {
			slot := atomic.LoadUint64(&slots[at])
			if slot == 0 {
				if !atomic.CompareAndSwapUint64(&slots[at], 0, own) {
					continue
				}
				leaders[key.row] = rows[key.row]
				break
			}
			if uint32(slot>>32) == key.tag {
				leaders[key.row] = int32(slot) - 1
				p.at[key.row] = at
				compared = append(compared, key.row)
				break
			}
			at = following(at, len(slots))
		}
	}
	p.compared = compared
}

func following(at uint32, size int) uint32 {
	if int(at+1) == size {
		return 0
	}
	return at + 1
}

// resumeUnequal makes those compared rows pending again that share only a tag with their leaders.
func (p *hashProbe) resumeUnequal(h *hashTable, columns []*vector.Vector, hashes []uint64, leaders []int32) {
	p.pending = p.pending[:0]
	p.theirs = keys.Pick(p.theirs, leaders, p.compared)
	for _, column := range h.columns {
		if column.Len() > cachedRows && column.Type.Physical() == vector.PhysicalString {
			p.texts = keys.Pick(p.texts, vector.Values[string](column), p.theirs)
			p.touched = keys.PrefetchText(p.texts)
		}
	}
	var some bool
	if p.differs, some = keys.Differ(p.differs, columns, p.compared, h.columns, p.theirs); !some {
		return
	}
	for i, row := range p.compared {
		if p.differs[i] {
			p.pending = append(p.pending, sought{row, following(p.at[row], len(h.slots)), tag(hashes[row])})
		}
	}
}

// find writes the leader of some rows' keys, or -1. Leaders has an element for every row of the columns.
func (p *hashProbe) find(h *hashTable, columns []*vector.Vector, rows, leaders []int32) {
	columns, hashes := p.hasher.Hash(columns, len(leaders))
	p.start(h, hashes, rows)
	for len(p.pending) > 0 {
		p.scan(h.slots, leaders)
		p.compared = keepFound(keys.Sized(p.compared, len(rows)), rows, leaders)
		p.resumeUnequal(h, columns, hashes, leaders)
		if len(p.pending) > 0 {
			rows = make([]int32, len(p.pending))
			for i, key := range p.pending {
				rows[i] = key.row
			}
		}
	}
}

// scan moves each pending key on to a slot that is free or has its tag.
func (p *hashProbe) scan(slots []uint64, leaders []int32) {
	stops := p.at[:len(leaders)]
	for pending := p.pending; len(pending) > 0; {
		p.seen = keys.Sized(p.seen, len(pending))
		seen, n := p.seen, 0
		for i := range pending {
			seen[i] = slots[pending[i].at]
		}
		for i, key := range pending {
			slot := seen[i]
			leaders[key.row] = int32(slot) - 1
			stops[key.row] = key.at
			pending[n] = sought{key.row, following(key.at, len(slots)), key.tag}
			n += keys.One(slot != 0) & keys.One(uint32(slot>>32) != key.tag)
		}
		pending = pending[:n]
	}
}

// keepFound lists, in kept, the rows whose entry is not negative. Kept may be rows.
func keepFound(kept, rows, entries []int32) []int32 {
	n := 0
	for _, row := range rows {
		kept[n] = row
		n += keys.One(entries[row] >= 0)
	}
	return kept[:n]
}
