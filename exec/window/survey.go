package window

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// A run is a stretch of rows with equal keys. Those of level 0 are the partitions,
// and those of level n are the peers by the first n sort keys.

// noBreak marks a row that starts no run at any level.
const noBreak = math.MaxInt16

// outline places the runs of one level that a page has rows of.
type outline struct {
	// starts counts those that start on the page, and started those that do on earlier ones.
	starts, started int
	// firstStart and lastStart are positions on the page, if any run starts there.
	firstStart, lastStart int
	// before is the last start on an earlier page, and after the first on a later one.
	before, after int
	// atPartition is the number of the run with which the last partition starts that does so on an earlier page.
	// lastPartition counts the page's starts up to that of its own last partition.
	atPartition, lastPartition int
}

// needsPeers reports whether a call depends on which rows tie.
func (c *Call) needsPeers() bool {
	if kind := c.Function.Window; kind.IgnoresFrame() {
		return kind >= aggregate.Rank && kind <= aggregate.CumeDist
	}
	return c.Exclude == plan.ExcludeTies || c.Exclude == plan.ExcludeGroup || c.Unit == plan.GroupsFrame ||
		c.Unit == plan.RangeFrame && (c.Start.Kind == plan.CurrentRow || c.End.Kind == plan.CurrentRow)
}

// survey outlines each page by itself, and then links the outlines.
func (b *book) survey(ctx context.Context, workers int) error {
	b.levels = []int{0}
	for i := range b.Calls {
		if call := &b.Calls[i]; call.needsPeers() && !slices.Contains(b.levels, call.OrderKeys) {
			b.levels = append(b.levels, call.OrderKeys)
		}
	}
	depth := slices.Max(b.levels) + 1
	outlines := make([]outline, len(b.pages)*depth)
	counts := make([]int, len(b.pages)*len(b.Calls))
	for i := range b.pages {
		b.pages[i].outlines = outlines[i*depth:][:depth]
		b.pages[i].valuesBefore = counts[i*len(b.Calls):][:len(b.Calls)]
	}
	if depth > 1 || len(b.partitionBy) > 0 || slices.ContainsFunc(b.Calls, func(call Call) bool { return call.IgnoreNulls || call.goesInSteps() }) {
		err := pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) (err error) {
			s := &surveyor{pageCache: pageCache{book: b}}
			for page := id * b.pageCount() / workers; page < (id+1)*b.pageCount()/workers && err == nil; page++ {
				err = cmp.Or(s.survey(page), pipeline.Cancelled(ctx))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, level := range b.levels {
		b.link(level)
	}
	for i := range b.pages {
		b.widest = max(b.widest, b.pages[i].widest)
	}
	for i := len(b.Calls); i < len(counts); i++ {
		counts[i] += counts[i-len(b.Calls)]
	}
	return nil
}

// link fills in what each page's outline has from the others. The book's first row counts as no start.
func (b *book) link(level int) {
	started, before, atPartition := 0, 0, 0
	for i := range b.pages {
		o := &b.pages[i].outlines[level]
		o.started = started
		o.before = before
		o.atPartition = atPartition
		if o.lastPartition > 0 {
			atPartition = started + o.lastPartition
		}
		started += o.starts
		before = max(before, o.lastStart)
	}
	after := b.pages[b.pageCount()].first
	for i := b.pageCount(); i >= 0; i-- {
		o := &b.pages[i].outlines[level]
		o.after = after
		if o.starts > 0 {
			after = o.firstStart
		}
	}
}

// surveyor is one worker of a survey.
type surveyor struct {
	pageCache
	breaks  vector.Vector
	differs []bool
}

func (s *surveyor) survey(number int) error {
	page := &s.pages[number]
	earlier, err := s.read(max(number-1, 0))
	if err != nil {
		return err
	}
	rows, err := s.read(number)
	if err != nil {
		return err
	}
	for i := range s.Calls {
		call := &s.Calls[i]
		if call.goesInSteps() {
			page.widest = max(page.widest, widestValue(rows.Columns[call.Positions[0]]))
		}
		if call.IgnoreNulls {
			s.pages[number+1].valuesBefore[i] = countValues(rows.Columns[call.Positions[0]])
		}
	}
	breaks := reset[int16](&s.breaks, vector.Int16Type, rows.Rows)
	for row := range breaks {
		breaks[row] = noBreak
	}
	for level := len(page.outlines) - 1; level >= 0; level-- {
		columns := s.partitionBy
		if level > 0 {
			columns = []int{s.OrderBy[level-1].Column}
		}
		for _, column := range columns {
			s.mark(breaks, rows.Columns[column:column+1], level)
			if number > 0 && vector.CompareRows(earlier.Columns[column], earlier.Rows-1, rows.Columns[column], 0) != 0 {
				breaks[0] = int16(level)
			}
		}
	}
	for _, level := range s.levels {
		o := outlineOf(breaks, int16(level), page.first)
		page.outlines[level] = o
		if partitions := page.outlines[0]; partitions.starts > 0 {
			page.outlines[level].lastPartition = o.starts - countStarts(breaks[partitions.lastStart-page.first+1:], int16(level))
		}
	}
	if page.outlines[len(page.outlines)-1].starts > 0 {
		page.breaks, err = s.store.Keep(&vector.Batch{Columns: []*vector.Vector{&s.breaks}, Rows: rows.Rows})
	}
	return err
}

// mark notes a level at the rows that differ in a column from the row before.
func (s *surveyor) mark(breaks []int16, column []*vector.Vector, level int) {
	all := vector.SharedIdentity(len(breaks))
	s.differs, _ = keys.Differ(s.differs, column, all[1:], column, all)
	breaks = breaks[1:][:len(s.differs)]
	for i, differs := range s.differs {
		breaks[i] = min(breaks[i], int16(level)|noBreak&int16(keys.One(differs)-1))
	}
}

func widestValue(v *vector.Vector) (weight int) {
	for row := range v.Len() {
		weight = max(weight, v.Weight(row, row+1))
	}
	return weight
}

func countValues(v *vector.Vector) int {
	count := v.Len()
	for _, null := range v.Nulls {
		count -= keys.One(null)
	}
	return count
}

func countStarts(breaks []int16, level int16) (count int) {
	for _, lowest := range breaks {
		count += keys.One(lowest <= level)
	}
	return count
}

func outlineOf(breaks []int16, level int16, first int) outline {
	o := outline{starts: countStarts(breaks, level)}
	if o.starts > 0 {
		o.firstStart = first + slices.IndexFunc(breaks, func(lowest int16) bool { return lowest <= level })
		o.lastStart = first + len(breaks) - 1
		for breaks[o.lastStart-first] > level {
			o.lastStart--
		}
	}
	return o
}

// runs is the runs of one level around a page.
type runs struct {
	// starts has the last start before the page, those on it, and the first after it.
	starts []int
	// of has each row's run, as an index of starts.
	of []int32
	// number counts the runs of the book before that of starts[0].
	number int
}

func (r *runs) start(row int) int { return r.starts[r.of[row]] }
func (r *runs) end(row int) int   { return r.starts[r.of[row]+1] }

func (r *runs) load(b *book, number, level int, buffer *spill.Buffer) error {
	page := &b.pages[number]
	o := &page.outlines[level]
	r.number = o.started
	r.of = keys.Sized(r.of, page.rows.Rows)
	r.starts = keys.Sized(r.starts, o.starts+2)
	r.starts[0] = o.before
	if o.starts == 0 {
		clear(r.of)
	} else {
		stored, err := b.store.Read(page.breaks, buffer)
		if err != nil {
			return err
		}
		starts, of, run := r.starts, r.of, 0
		for row, lowest := range vector.Values[int16](stored.Columns[0]) {
			starts[run+1] = page.first + row
			run += keys.One(int(lowest) <= level)
			of[row] = int32(run)
		}
	}
	r.starts[o.starts+1] = o.after
	return nil
}
