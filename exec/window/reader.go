package window

import (
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// reader is one worker that computes pages of a book, in rising order.
type reader struct {
	pageCache
	// page is the one being computed, with its rows, their positions and their runs by level.
	page int
	rows *vector.Batch
	here span
	runs []runs

	computations []computation
	output       vector.Batch
	breaks       spill.Buffer
	scratch
}

// scratch is buffers that calls use in turn.
type scratch struct {
	frames    spans
	excluding [3]spans
	distant   runs
	sorter    keys.Sorter
	view      vector.Batch
	piece     vector.Batch

	words, movedWords []uint64
	positions         []int
	picks, groups     []int32
	selection, seen   []int32
	rising, falling   []span
	forward, backward merges
}

// computation is one call's state in a reader.
type computation struct {
	*reader
	*Call
	number int
	// out has the results of the page's rows, and results those of its distinct frames.
	out, results vector.Vector
	// reserved is what the call holds of the book's memory.
	reserved int
	// reached is where the search for each end of a RANGE frame stands.
	reached [2]int
	// last is the latest frame that was aggregated, and carried has its state in the group carriedGroup.
	last         span
	carried      aggregate.States
	carriedGroup int32
	retired      []aggregate.States
	// audit replaces tally once that has had no room.
	tally *tally
	audit *audit
	// deferred has the page's frames, if the call goes in steps.
	deferred []spans
}

// begin turns to another book of the same window, keeping the buffers.
func (r *reader) begin(b *book) {
	r.pageCache = pageCache{book: b}
	if r.computations == nil {
		r.runs = make([]runs, len(b.OrderBy)+1)
		r.computations = make([]computation, len(b.Calls))
	}
	for i := range r.computations {
		c := &r.computations[i]
		*c = computation{reader: r, Call: &b.Calls[i], number: i, out: c.out, results: c.results, retired: c.retired, last: span{-1, -1}}
	}
}

// compute yields the rows of the pages from one up to another.
func (r *reader) compute(ctx context.Context, from, to int, emit pipeline.ConsumerFunc) error {
	for i := range r.computations {
		// How floats round must not depend on which worker had the pages before.
		r.computations[i].carried = nil
	}
	for page := from; page < to; page++ {
		if err := r.turnTo(page); err != nil {
			return err
		}
		if err := r.emitPage(ctx, emit); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emitPage(ctx context.Context, emit pipeline.ConsumerFunc) error {
	r.output.Rows = r.rows.Rows
	r.output.Columns = append(r.output.Columns[:0], r.rows.Columns[:r.Carried]...)
	var stepping []*computation
	for i := range r.computations {
		c := &r.computations[i]
		result, err := c.run(ctx)
		if err != nil {
			return err
		}
		r.output.Columns = append(r.output.Columns, result)
		if c.deferred != nil {
			stepping = append(stepping, c)
		}
	}
	if stepping != nil {
		return r.emitInSteps(ctx, stepping, emit)
	}
	return emit(&r.output)
}

func (r *reader) turnTo(page int) (err error) {
	r.page = page
	r.here = r.extent(page)
	for _, level := range r.levels {
		if err := r.runs[level].load(r.book, page, level, &r.breaks); err != nil {
			return err
		}
	}
	r.rows, err = r.read(page)
	return err
}

func (r *reader) partitions() *runs { return &r.runs[0] }

func (c *computation) peers() *runs { return &c.runs[c.OrderKeys] }

// argument is one of the call's inputs on the page.
func (c *computation) argument(i int) *vector.Vector { return c.rows.Columns[c.Positions[i]] }

// hold reserves the memory that the call has in hand, beside its pages.
func (c *computation) hold(ctx context.Context, bytes int) error {
	if bytes <= c.reserved {
		return nil
	}
	missing := bytes - c.reserved
	c.reserved = bytes
	return c.memory.Grow(ctx, int64(missing))
}

// run returns the results for the page's rows. A call that goes in steps leaves them to emitInSteps.
func (c *computation) run(ctx context.Context) (_ *vector.Vector, err error) {
	switch c.Function.Window {
	case aggregate.NotWindow:
		pieces, err := c.pieces()
		if err != nil {
			return nil, err
		}
		if !c.goesInSteps() {
			return c.aggregate(ctx, pieces)
		}
		c.deferred = clonePieces(pieces)
		return vector.NewConstant(vector.NullValue(c.Function.Result), c.rows.Rows), nil
	case aggregate.Ntile:
		err = c.ntile()
	case aggregate.Lag:
		err = c.shift(ctx, -1)
	case aggregate.Lead:
		err = c.shift(ctx, 1)
	case aggregate.FirstValue, aggregate.LastValue, aggregate.NthValue:
		err = c.frameValue(ctx)
	default:
		c.rank()
	}
	return &c.out, err
}
