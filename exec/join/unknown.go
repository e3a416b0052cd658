package join

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// A mark is NULL for a row that has no pair whose test is true, but one whose test is NULL. Such a
// pair has a NULL among its TestKeys, and agrees in those that both rows have. So rows are divided
// by their pattern of NULLs, and each two patterns are joined on the keys that they leave.

// patternBits is how many keys a pattern tells apart. The last bit stands for all further ones.
const (
	patternBits = 6
	patterns    = 1 << patternBits
	allNull     = patterns - 1
)

func patternBit(key int) int32 { return 1 << min(key, patternBits-1) }

// nullPatterns writes, for each row of a batch, which of the columns are NULL.
func nullPatterns(buffer []int32, batch *vector.Batch, positions []int) []int32 {
	labels := keys.Sized(buffer, batch.Rows)
	clear(labels)
	for i, position := range positions {
		column, bit := batch.Columns[position], patternBit(i)
		if column.Nulls == nil {
			continue
		}
		for row := range labels {
			labels[row] |= bit * int32(keys.One(column.IsNull(row)))
		}
	}
	return labels
}

// unknowns has the indexes of a table's patterns, which are made when first needed.
type unknowns struct {
	once sync.Once
	// rows has the build rows by their patterns, of which present lists those that have any.
	rows    keys.Clusters
	present []int32

	mu      sync.Mutex
	indexes map[patternIndex]*index
	// indexed counts the rows of those for which memory was reserved with the table.
	indexed int
}

// patternIndex names the index of a pattern's rows that leaves out some keys.
type patternIndex struct{ pattern, omitted int32 }

func (t *table) buildPatterns() []int32 {
	u := &t.unknowns
	u.once.Do(func() {
		_, tested := positions(t.TestKeys)
		u.rows.Build(nullPatterns(nil, t.rows, tested), patterns)
		u.indexes = map[patternIndex]*index{}
		// Rows with more NULLs settle more marks.
		for pattern := allNull; pattern >= 0; pattern-- {
			if len(u.rows.Rows(pattern)) > 0 {
				u.present = append(u.present, int32(pattern))
			}
		}
	})
	return u.present
}

// reservedPatterns is in how many indexes of patterns each build row is sure to have room, if the test has several keys.
const reservedPatterns = 2

func (j *Join) patternBytesPerRow() int { return indexBytesPerRow + 16*len(j.TestKeys) }

func (t *table) hasRoomForPattern(rows int) bool {
	if len(t.TestKeys) > 1 && t.unknowns.indexed+rows <= reservedPatterns*t.rows.Rows {
		t.unknowns.indexed += rows
		return true
	}
	return t.memory.TryGrow(int64(rows * t.patternBytesPerRow()))
}

func (t *table) indexOfPattern(ctx context.Context, name patternIndex) (x *index, err error) {
	u := &t.unknowns
	u.mu.Lock()
	defer u.mu.Unlock()
	rows := u.rows.Rows(int(name.pattern))
	if u.indexes[name] == nil && !t.hasRoomForPattern(len(rows)) {
		name.omitted = allNull // All patterns share this one, and the condition does the rest.
	}
	if x = u.indexes[name]; x != nil {
		return x, nil
	}
	list := slices.Clone(t.Keys)
	for i, key := range t.TestKeys {
		if name.omitted&patternBit(i) == 0 {
			list = append(list, key)
		}
	}
	if x, err = t.indexOfRows(ctx, list, rows); err == nil {
		u.indexes[name] = x
	}
	return x, err
}

// indexOfRows makes an index whose size does not depend on the table's other rows. It takes over the keys.
func (t *table) indexOfRows(ctx context.Context, list []Key, rows []int32) (*index, error) {
	subset := &vector.Batch{Rows: len(rows)}
	for i, key := range list {
		column := &vector.Vector{}
		column.Gather(t.rows.Columns[key.Build], rows)
		subset.Columns = append(subset.Columns, column)
		list[i].Build = i
	}
	x, err := newIndex(ctx, t.Query, subset, list, vector.Identity(nil, len(rows)), withStarts)
	if err != nil {
		return nil, err
	}
	keys.Pick(x.members, rows, x.members)
	return x, nil
}

// unknownSearch is one worker's search for pairs whose test is NULL.
type unknownSearch struct {
	*search
	tested   []int
	labels   []int32
	clusters keys.Clusters
}

// findUnknown flags the rows without a true test that have a pair whose test is NULL.
func (p *prober) findUnknown(batch *vector.Batch) error {
	p.unknown = cleared(p.unknown, batch.Rows)
	if p.Test == nil || !p.mayBeUnknown(batch) {
		return nil
	}
	if p.inUnknowns == nil {
		s, err := p.newSearch(p.search.ctx, both(p.Condition, &expr.IsNull{Arg: p.Test}))
		if err != nil {
			return err
		}
		p.inUnknowns = &unknownSearch{search: s}
		p.inUnknowns.tested, _ = positions(p.TestKeys)
	}
	s := p.inUnknowns
	s.labels = nullPatterns(s.labels, batch, s.tested)
	s.clusters.Build(s.labels, patterns)
	for own := range int32(patterns) {
		for _, theirs := range p.buildPatterns() {
			if own|theirs == 0 && p.TestKeys != nil {
				continue
			}
			if err := p.seekUnknown(batch, s.clusters.Rows(int(own)), patternIndex{theirs, own | theirs}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *prober) mayBeUnknown(batch *vector.Batch) bool {
	return p.TestKeys == nil || slices.ContainsFunc(p.TestKeys, func(key Key) bool {
		return p.rows.Columns[key.Build].Nulls != nil || batch.Columns[key.Probe].HasNulls()
	})
}

func (p *prober) seekUnknown(batch *vector.Batch, rows []int32, name patternIndex) error {
	s := p.inUnknowns
	s.cursor.rows = s.cursor.rows[:0]
	for _, row := range rows {
		if !p.found[row] && !p.unknown[row] {
			s.cursor.rows = append(s.cursor.rows, row)
		}
	}
	if len(s.cursor.rows) == 0 {
		return nil
	}
	x, err := p.indexOfPattern(s.ctx, name)
	if err != nil {
		return err
	}
	if err := s.seek(x, batch); err != nil {
		return err
	}
	return s.firstPairs(batch, p.unknown, nil)
}
