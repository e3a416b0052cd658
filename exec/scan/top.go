package scan

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// ranking places zones in the order that a top-N asks for.
type ranking struct {
	order  *plan.ScanOrder
	bounds *prune.Bounds
}

// end returns the vector that bounds a zone's earliest or latest row, or nil if nothing does.
func (r ranking) end(zone int, earliest bool) *vector.Vector {
	values := r.bounds.Min
	if earliest == r.order.Descending {
		values = r.bounds.Max
		if r.bounds.NaNPossible(zone) {
			return nil
		}
	}
	if values.IsNull(zone) || earliest == r.order.NullsFirst && r.bounds.Nulls[zone] != 0 {
		return nil
	}
	return values
}

// compare orders one end of zone a against one of zone b.
func (r ranking) compare(ends *vector.Vector, a int, others *vector.Vector, b int) int {
	if r.order.Descending {
		return vector.CompareRows(others, b, ends, a)
	}
	return vector.CompareRows(ends, a, others, b)
}

// topRows tells when a zone's rows all come after enough others that a top-N cannot want them.
type topRows struct {
	ranking
	mu sync.Mutex
	// yielded are the fewest zones that prove most, in the order of their latest rows.
	yielded []yield
	rows    int64
}

type yield struct {
	zone int
	rows int64
}

// arrange sorts zones by their earliest rows. If all rows count, it also drops the needless zones.
func (t *topRows) arrange(zones []int32, everyRowCounts bool) []int32 {
	var unbounded, bounded []int32
	var ends *vector.Vector
	for _, zone := range zones {
		if end := t.end(int(zone), true); end != nil {
			ends = end
			bounded = append(bounded, zone)
		} else {
			unbounded = append(unbounded, zone)
		}
	}
	slices.SortFunc(bounded, func(a, b int32) int { return cmp.Or(t.compare(ends, int(a), ends, int(b)), int(a-b)) })
	zones = append(unbounded, bounded...)
	if !everyRowCounts {
		return zones
	}
	proof := &topRows{ranking: t.ranking}
	for i, zone := range zones {
		if proof.excludes(int(zone)) {
			return zones[:i]
		}
		proof.record(int(zone), t.bounds.Rows[zone])
	}
	return zones
}

// record notes that some of a zone's rows reach the top-N.
func (t *topRows) record(zone int, rows int64) {
	latest := t.end(zone, false)
	if latest == nil || rows <= 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	at := sort.Search(len(t.yielded), func(i int) bool { return t.compare(latest, t.yielded[i].zone, latest, zone) > 0 })
	t.yielded = slices.Insert(t.yielded, at, yield{zone, rows})
	t.rows = t.rows + rows
	for last := len(t.yielded) - 1; last > 0 && t.rows-t.yielded[last].rows >= t.order.Rows; last-- {
		t.rows -= t.yielded[last].rows
		t.yielded = t.yielded[:last]
	}
}

// excludes is false on a tie, which a later sort key may break either way. A nil t excludes nothing.
func (t *topRows) excludes(zone int) bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	earliest := t.end(zone, true)
	if earliest == nil || t.rows < max(t.order.Rows, 1) {
		return false
	}
	last := t.yielded[len(t.yielded)-1].zone
	return t.compare(earliest, zone, t.end(last, false), last) > 0
}
