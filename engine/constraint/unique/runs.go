package unique

import (
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxRunBytes is enough for the ends of the runs of a billion integers.
const maxRunBytes = 8 << 20

// runs proves that keys differ without keeping them, if each batch ascends and no two overlap.
// Most large loads are so, in whatever order the workers deliver their batches.
type runs struct {
	unordered atomic.Bool

	mu sync.Mutex
	// ends has the first and the last key of each batch.
	ends  *vector.Batch
	bytes int
}

func (r *runs) add(batch *vector.Batch) {
	if r.unordered.Load() {
		return
	}
	if !ascends(batch) {
		r.unordered.Store(true)
		return
	}
	var ends vector.Batch
	ends.Gather(batch, []int32{0, int32(batch.Rows - 1)})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ends == nil {
		r.ends = vector.NewBatch(spill.TypesOf(batch))
	}
	r.ends.Append(&ends)
	r.bytes += spill.Footprint(&ends)
	if r.bytes > maxRunBytes {
		r.unordered.Store(true)
	}
}

func ascends(batch *vector.Batch) bool {
	if first := batch.Columns[0]; first.Nulls == nil && ascendsAlone(first) {
		return true
	}
	order := ascending(batch)
	for row := 1; row < batch.Rows; row++ {
		if keys.CompareRows(order, batch, row-1, batch, row) >= 0 {
			return false
		}
	}
	return true
}

func ascendsAlone(v *vector.Vector) bool {
	switch v.Type.Physical() {
	case vector.PhysicalInt32:
		return rises(vector.Values[int32](v))
	case vector.PhysicalInt64:
		return rises(vector.Values[int64](v))
	}
	return false
}

func rises[T keys.Integer](values []T) bool {
	for i := 1; i < len(values); i++ {
		if values[i-1] >= values[i] {
			return false
		}
	}
	return true
}

func ascending(batch *vector.Batch) []keys.Order {
	order := make([]keys.Order, len(batch.Columns))
	for i := range order {
		order[i].Column = i
	}
	return order
}

// provedDistinct is called when all batches have been added.
func (r *runs) provedDistinct() bool {
	if r.unordered.Load() {
		return false
	}
	if r.ends == nil || r.ends.Rows == 2 {
		return true
	}
	firsts := make([]int32, r.ends.Rows/2)
	for run := range firsts {
		firsts[run] = int32(2 * run)
	}
	order := ascending(r.ends)
	new(keys.Sorter).Sort(firsts, r.ends.Columns, order)
	for i := 1; i < len(firsts); i++ {
		if keys.CompareRows(order, r.ends, int(firsts[i-1])+1, r.ends, int(firsts[i])) >= 0 {
			return false
		}
	}
	return true
}
