package window

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/exec/group"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// errNoRoom ends a way of computing that keeps the values of frames in memory, in favour of one that does not.
var errNoRoom = errors.New("no room for the values of a frame")

// keepsValues reports whether the call's states grow with their rows.
func (c *Call) keepsValues() bool {
	return c.Function.IsHolistic() || c.Distinct && !c.Function.IgnoresDuplicates
}

// listsValues reports whether the call's results do.
func (c *Call) listsValues() bool { return c.Function.IsHolistic() && c.Function.OrderSensitive }

// goesInSteps reports whether the results of an aggregate may be far larger than the page that they are for.
func (c *Call) goesInSteps() bool {
	result := c.Function.Result
	return c.Function.Window == aggregate.NotWindow && !c.Function.Compact && (result.IsNested() || result.Physical() == vector.PhysicalString)
}

// stepBytes bounds the rows that the frames of one step hold or list, unless the step has only one.
func (w *Window) stepBytes() int { return 4 * w.pageBytes() }

// holdValues is hold for a call that has another way. It returns errNoRoom, and holds nothing, if memory is short.
func (c *computation) holdValues(ctx context.Context, bytes int) error {
	switch {
	case bytes <= max(c.reserved, c.stepBytes()) || !c.keepsValues():
		return c.hold(ctx, bytes)
	case c.memory.TryGrow(int64(bytes - c.reserved)):
		c.reserved = bytes
		return nil
	}
	c.memory.Shrink(int64(c.reserved))
	c.reserved = 0
	return errNoRoom
}

func clonePieces(pieces []spans) []spans {
	return lists.Map(pieces, func(s spans) spans { return spans{slices.Clone(s.from), slices.Clone(s.to)} })
}

// overKeptValues fills results for a call that is not compact.
func (c *computation) overKeptValues(ctx context.Context, pieces []spans) error {
	if len(pieces) == 1 && (c.countsDistinct() || c.isPlainQuantile()) {
		return c.byTally(ctx, pieces[0])
	}
	if err := c.overTree(ctx, clonePieces(pieces)); !errors.Is(err, errNoRoom) {
		return err
	}
	return c.oneByOne(ctx, pieces)
}

// oneByOne gives each frame to an aggregation of its own, which spills.
func (c *computation) oneByOne(ctx context.Context, pieces []spans) error {
	c.results.Reset(c.Function.Result, 0)
	for i := range pieces[0].from {
		frame := &group.Aggregation{Query: c.Query, Profile: c.Profile, Calls: []group.Call{{Call: c.Call.Call, Positions: c.Positions}}}
		frame.Input = func(ctx context.Context, sink pipeline.Sink) error {
			return pipeline.DriveMorsels(ctx, 1, len(pieces), sink, func() pipeline.MorselFunc {
				return func(_ context.Context, piece int, emit pipeline.ConsumerFunc) error {
					return c.eachPage(pieces[piece].at(i), emit)
				}
			})
		}
		err := pipeline.Each(ctx, frame.Produce, func(result *vector.Batch) error {
			c.results.Append(result.Columns[0])
			return c.hold(ctx, c.results.Bytes())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachPage passes on the rows of a span.
func (r *reader) eachPage(s span, take pipeline.ConsumerFunc) error {
	for page := r.pageOf(s.from); s.from < s.to && r.pages[page].first < s.to; page++ {
		rows, err := r.read(page)
		if err != nil {
			return err
		}
		extent := r.extent(page)
		r.piece.Slice(rows, max(s.from, extent.from)-extent.from, min(s.to, extent.to)-extent.from)
		if err := take(&r.piece); err != nil {
			return err
		}
	}
	return nil
}

// emitInSteps completes a page with the calls that go in steps, for as many rows at a time as their results allow.
func (r *reader) emitInSteps(ctx context.Context, stepping []*computation, emit pipeline.ConsumerFunc) error {
	var step vector.Batch
	for from := 0; from < r.rows.Rows; {
		to := r.rows.Rows
		for _, c := range stepping {
			to = c.stepEnd(from, to)
		}
		step.Slice(&r.output, from, to)
		output := vector.Batch{Columns: slices.Clone(step.Columns), Rows: step.Rows}
		for _, c := range stepping {
			result, err := c.aggregate(ctx, lists.Map(c.deferred, func(s spans) spans { return spans{s.from[from:to], s.to[from:to]} }))
			if err != nil {
				return err
			}
			output.Columns[r.Carried+c.number] = result
		}
		if err := emit(&output); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// stepEnd returns the row, up to limit, before which the different frames from one row on fill a step.
func (c *computation) stepEnd(from, limit int) int {
	rowBytes := 0
	for i := 0; i < len(c.Function.Params) && c.listsValues(); i++ {
		rowBytes += c.argument(i).Type.RowBytes() + c.argument(i).Weight(0, c.rows.Rows)/c.rows.Rows
	}
	room := c.stepBytes()
	for row := from; row < limit; row++ {
		if row > from && len(c.deferred) == 1 && c.deferred[0].at(row) == c.deferred[0].at(row-1) {
			continue
		}
		room -= c.widest
		for _, piece := range c.deferred {
			room -= (piece.to[row] - piece.from[row]) * rowBytes
		}
		if room < 0 && row > from {
			return row
		}
	}
	return limit
}
