package join

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// orderingBytesPerRow covers an ordering and what it takes to make one.
const orderingBytesPerRow = 72

// ordering has each group's rows sorted by the build value of the first range, so that those
// which pass it come last, the nearest first. Rows with a NULL in any range are left out.
type ordering struct {
	runs
	// sorting is how many of the ranges are on that value. Each cuts off one end of a run.
	sorting int
	scale   scale
	words   []uint64
	// guide divides each run's words into stretches of equal width, no more than it has rows,
	// and holds the first position of each. It leaves little to bisect where values are spread evenly.
	guide []int32
	// skip answers the range after those, on a second value.
	skip        skipper
	secondScale scale
}

// ordered returns the table's ordering, which the first caller makes. It is nil if the build values cannot be computed.
func (t *table) ordered(ctx context.Context) (*ordering, error) {
	t.orderOnce.Do(func() { t.ordering, t.orderErr = t.newOrdering(ctx) })
	return t.ordering, t.orderErr
}

func (t *table) newOrdering(ctx context.Context) (o *ordering, err error) {
	values, err := t.buildOperands(ctx)
	if values == nil {
		return nil, err
	}
	o = &ordering{runs: withoutNulls(t.matches.runs, values), sorting: len(t.ranges)}
	last := t.ranges[len(t.ranges)-1]
	if !expr.Equal(last.Build, t.ranges[0].Build) {
		o.sorting--
	}
	if o.scale, o.words, err = o.wordsByPosition(ctx, t.Query, values[0], t.ranges[0]); err != nil {
		return nil, err
	}
	if err := sortRuns(ctx, t.Query, o.runs, o.words); err != nil {
		return nil, err
	}
	var second []uint64
	if o.sorting < len(t.ranges) {
		if o.secondScale, second, err = o.wordsByPosition(ctx, t.Query, values[o.sorting], last); err != nil {
			return nil, err
		}
	}
	switch {
	case t.yieldsOnlyBuild():
		t.unmatched = newUnmatched(o.members, t.rows.Rows, second, last.strictness())
		o.skip = t.unmatched
	case second != nil:
		if o.skip, err = newLadder(ctx, second, last.strictness()); err != nil {
			return nil, err
		}
	}
	return o, o.makeGuide(ctx)
}

// buildOperands returns each range's build values, or nil if they fail.
func (t *table) buildOperands(ctx context.Context) ([]*vector.Vector, error) {
	values := make([]*vector.Vector, len(t.ranges))
	for i, r := range t.ranges {
		if column, ok := r.Build.(*expr.Column); ok {
			values[i] = t.rows.Columns[slices.Index(t.Build.IDs, column.ID)]
			continue
		}
		operands, err := t.newOperands(&t.Build, t.ranges[i:i+1])
		if err != nil {
			return nil, err
		}
		values[i] = vector.New(r.Build.Type(), t.rows.Rows)
		values[i].Resize(0)
		err = t.Query.Slices(&vector.Batch{}, t.rows, 0, t.rows.Rows, func(batch *vector.Batch) error {
			computed, err := operands.of(batch)
			if err != nil {
				return err
			}
			values[i].Append(computed[0])
			return pipeline.Cancelled(ctx)
		})
		if err != nil {
			return nil, cmp.Or(pipeline.Cancelled(ctx), t.unlessOptional(err))
		}
	}
	return values, nil
}

// withoutNulls copies runs, but for the rows at which a column is NULL.
func withoutNulls(r runs, columns []*vector.Vector) runs {
	kept := runs{starts: r.starts, members: slices.Clone(r.members)}
	if !slices.ContainsFunc(columns, (*vector.Vector).HasNulls) {
		return kept
	}
	kept.starts = make([]int32, len(r.starts))
	n := 0
	for group := range len(r.starts) - 1 {
		rows := kept.members[r.starts[group]:r.starts[group+1]]
		for _, column := range columns {
			rows = keys.DropNulls(rows, column)
		}
		n += copy(kept.members[n:], rows)
		kept.starts[group+1] = int32(n)
	}
	kept.members = kept.members[:n]
	return kept
}

func (o *ordering) wordsByPosition(ctx context.Context, q *pipeline.Query, column *vector.Vector, r Range) (scale, []uint64, error) {
	s, byRow, err := newScale(ctx, column, r.descends())
	if err != nil {
		return s, nil, err
	}
	words := vector.Make[uint64](len(o.members), len(o.members))
	return s, words, sharingStrides(ctx, q, len(words), func(from, to int) { keys.Pick(words[from:to], byRow, o.members[from:to]) })
}

// stretchShift is the width, in bits, of the stretches of a run of that many rows whose words span so much.
func stretchShift(span uint64, rows int32) uint {
	return uint(max(bits.Len64(span)-bits.Len32(uint32(rows))+1, 0))
}

func (o *ordering) makeGuide(ctx context.Context) error {
	// Counts of the stretches add up to their starts, across runs too.
	guide := vector.Make[int32](len(o.words)+1, len(o.words)+1)
	o.guide = guide
	group := 0
	err := inStrides(ctx, len(o.words), func(from, to int) {
		for from < to {
			for int(o.starts[group+1]) <= from {
				group++
			}
			start, end := o.starts[group], o.starts[group+1]
			low := o.words[start]
			shift := stretchShift(o.words[end-1]-low, end-start)
			stop := min(int(end), to)
			for _, word := range o.words[from:stop] {
				guide[start+int32((word-low)>>shift)+1]++
			}
			from = stop
		}
	})
	total := int32(0)
	for i, size := range guide {
		total += size
		guide[i] = total
	}
	return err
}

// fails is 1 if a word is below a threshold, or equal to it with a strictness of 1, and otherwise 0.
func fails(word, threshold, strictness uint64) uint64 {
	_, borrow := bits.Sub64(word, threshold, strictness)
	return borrow
}

// bisector searches for all rows of a batch in step and without branches, so that their cache misses overlap.
type bisector struct {
	pending []bisection
	middles []uint64
	found   []int32
}

type bisection struct {
	threshold        uint64
	index, at, count int32
}

// bisect returns, for each of some rows, the first position from start to end whose word does not fail the row's threshold.
// Those are whole runs that are not empty.
func (b *bisector) bisect(o *ordering, starts, ends, rows []int32, thresholds []uint64, strictness uint64) []int32 {
	b.pending, b.found = keys.Sized(b.pending, len(rows)), keys.Sized(b.found, len(rows))
	pending, found, words, guide := b.pending, b.found, o.words, o.guide
	for i, row := range rows {
		start, end, threshold := starts[i], ends[i], thresholds[row]
		low := words[start]
		span := words[end-1] - low
		offset, below := bits.Sub64(threshold, low, 0)
		offset &= below - 1
		offset ^= (offset ^ span) & -fails(span, offset, 0)
		pending[i] = bisection{threshold: threshold, index: int32(i), at: start + int32(offset>>stretchShift(span, end-start))}
	}
	for i := range pending {
		p := &pending[i]
		p.at, p.count = guide[p.at], guide[p.at+1]-guide[p.at]
	}
	b.middles = keys.Sized(b.middles, len(rows))
	for n := len(pending); n > 0; {
		round, middles := pending[:n], b.middles[:n]
		for i := range round {
			middles[i] = words[min(int(round[i].at+round[i].count>>1), len(words)-1)]
		}
		n = 0
		for i := range round {
			threshold, index, at, count := round[i].threshold, round[i].index, round[i].at, round[i].count
			half := count >> 1
			later := int32(fails(middles[i], threshold, strictness)) & int32(keys.One(count > 0))
			at += (half + 1) & -later
			count = (count - later) >> 1
			found[index] = at
			next := &round[n]
			next.threshold, next.index, next.at, next.count = threshold, index, at, count
			n += keys.One(count > 0)
		}
	}
	return found
}
