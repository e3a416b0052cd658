package sequence

import (
	"slices"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/objectstore"
)

// key tells sequences apart: by their ID or, if they count in a table, by that and their column.
type key struct {
	table objectstore.Location
	name  string
}

type current struct {
	key
	value int64
}

// Recollection is what currval and lastval answer from. It is immutable.
type Recollection struct {
	values []current
	// last is the sequence that was last drawn from.
	last key
}

func (r Recollection) of(sequence key) (value int64, known bool) {
	i := slices.IndexFunc(r.values, func(c current) bool { return c.key == sequence })
	if i < 0 {
		return 0, false
	}
	return r.values[i].value, true
}

func (r Recollection) with(sequence key, value int64) Recollection {
	others := slices.DeleteFunc(slices.Clone(r.values), func(c current) bool { return c.key == sequence })
	r.values = append(others, current{sequence, value})
	return r
}

// Memory is what a session keeps of sequences. The zero Memory is empty, and workers may share it.
type Memory struct {
	mu     sync.Mutex
	recall Recollection
	// cached has, by the ID of a sequence with CACHE, the values that the session has taken for itself.
	cached map[string]cachedValues
}

// cachedValues last as long as the revision of their sequence.
type cachedValues struct {
	catalog.Run
	revision string
}

// Recall returns the session's current values.
func (m *Memory) Recall() Recollection {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recall
}

// Restore gives the session other current values.
func (m *Memory) Restore(r Recollection) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recall = r
}

// Discard forgets everything, as DISCARD SEQUENCES does.
func (m *Memory) Discard() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recall = Recollection{}
	m.cached = nil
}

func (m *Memory) noteDrawn(sequence key, value int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recall = m.recall.with(sequence, value)
	m.recall.last = sequence
}

func (m *Memory) noteSet(sequence key, to catalog.Position) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.cached, sequence.name)
	if to.Called {
		m.recall = m.recall.with(sequence, to.Last)
	}
}

func (m *Memory) takeCached(sequence *catalog.Object, count int64) catalog.Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	left := m.cached[sequence.ID]
	if left.revision != sequence.Revision {
		return catalog.Run{}
	}
	taken := left.Cut(count)
	m.cached[sequence.ID] = left
	return taken
}

func (m *Memory) cache(sequence *catalog.Object, values catalog.Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cached == nil {
		m.cached = map[string]cachedValues{}
	}
	m.cached[sequence.ID] = cachedValues{values, sequence.Revision}
}
