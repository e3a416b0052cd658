// Package window computes window functions.
//
// A large input is divided by the hash of PARTITION BY into parts, which may lie
// on disk. A worker sorts one part by partition and order, finds its partitions
// and peers, and computes each call for all its rows, a column at a time. So one
// partition must fit in memory, but the input need not.
//
// The package is not a supported API.
package window

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// wholeBatches is the size, in batches, up to which the input stays in one part.
	wholeBatches = 8
	// bytesPerRow covers sorting, the boundaries and one call's frames and states.
	bytesPerRow = keys.SortBytesPerRow + 64
)

// Window yields the first Carried columns of its input, then the calls' results.
type Window struct {
	Query       *pipeline.Query
	Profile     *pipeline.Profile
	Input       pipeline.Producer
	Types       []*vector.Type
	Carried     int
	PartitionBy []int
	OrderBy     []keys.Order
	Calls       []Call
	// MaxRank, if positive, allows leaving out rows that have that many before
	// their peers. Every call is then row_number or rank.
	MaxRank int
}

// Call is a window function or an aggregate, with the positions of its inputs and its frame.
type Call struct {
	aggregate.Call
	Positions   []int
	IgnoreNulls bool
	Unit        plan.FrameUnit
	Start, End  Bound
	Exclude     plan.FrameExclusion
}

// Bound is one end of a frame.
type Bound struct {
	Kind plan.BoundKind
	// Offset counts rows or groups.
	Offset int
	// Key and Value are, for a range, the positions of the sort key and of that key moved by the offset.
	Key, Value int
}

// Produce is a pipeline.Producer.
func (w *Window) Produce(ctx context.Context, sink pipeline.Sink) error {
	store := spill.NewStore(w.Query, w.Profile)
	reservation := w.Query.Memory.Reserve("a window")
	defer store.Close()
	defer reservation.Release()
	var rows atomic.Int64
	gather := spill.Gather{Store: store, Overflow: w.newPartitions(store.Keep, 0), Admit: func(block spill.Block) (bool, error) {
		if len(w.PartitionBy) == 0 {
			return true, reservation.Grow(ctx, int64(block.Bytes))
		}
		return rows.Add(int64(block.Rows)) <= int64(wholeBatches*w.Query.BatchSize) && reservation.TryGrow(int64(block.Bytes)), nil
	}}
	input := w.Input
	if w.DropsOutranked() {
		input = input.Then(w.dropOutranked)
	}
	blocks, divided, err := gather.Run(ctx, input)
	reservation.Release()
	if err != nil {
		return err
	}
	parts := 1
	if divided {
		parts = keys.Partitions
	}
	return pipeline.DriveMorsels(ctx, w.Query.Workers, parts, sink, func() pipeline.MorselFunc {
		p := &part{Window: w, store: store, unsorted: vector.NewBatch(w.Types)}
		return func(ctx context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			if divided {
				return p.run(ctx, gather.Overflow.Parts[morsel].Blocks, 1, emit)
			}
			return p.run(ctx, blocks, 0, emit)
		}
	})
}

func (w *Window) newPartitions(put func(*vector.Batch) (spill.Block, error), level int) *spill.Partitions {
	return &spill.Partitions{Keys: w.PartitionBy, Level: level, Put: put, Query: w.Query}
}

// part is one worker's state for some whole partitions.
type part struct {
	*Window
	store    *spill.Store
	sorter   keys.Sorter
	unsorted *vector.Batch
	// rows are in order.
	rows              vector.Batch
	partitions, peers runs
	// sequence is 0, 1, 2... for all rows.
	sequence []int32
	differs  []bool
}

// run computes the rows of blocks that have been divided level times.
func (p *part) run(ctx context.Context, blocks []spill.Block, level int, emit pipeline.ConsumerFunc) error {
	if len(blocks) == 0 {
		return nil
	}
	reservation := p.Query.Memory.Reserve("a window")
	bytes := int64(0)
	defer reservation.Release()
	for _, block := range blocks {
		bytes += int64(2*block.Bytes + block.Rows*(bytesPerRow+16*len(p.Calls)))
	}
	if share := p.Query.Memory.Share(); len(p.PartitionBy) > 0 && level <= keys.MaxLevel && share > 0 && bytes > share/int64(4*p.Query.Workers) {
		return p.divide(ctx, blocks, level, emit)
	}
	if err := reservation.Grow(ctx, bytes); err != nil {
		return err
	}
	unsorted, err := p.store.Concat(ctx, 1, p.unsorted, blocks)
	if err != nil {
		return err
	}
	p.arrange(unsorted, level > 0)
	output := &vector.Batch{Columns: slices.Clone(p.rows.Columns[:p.Carried]), Rows: p.rows.Rows}
	for i := range p.Calls {
		result, err := p.compute(ctx, &p.Calls[i])
		if err != nil {
			return err
		}
		output.Columns = append(output.Columns, result)
	}
	return p.Query.Slices(&vector.Batch{}, output, 0, output.Rows, emit)
}

func (p *part) divide(ctx context.Context, blocks []spill.Block, level int, emit pipeline.ConsumerFunc) error {
	smaller := p.newPartitions(p.store.Append, level)
	if err := pipeline.Collect(ctx, p.Query, p.store.Producer(blocks), smaller); err != nil {
		return err
	}
	for i := range smaller.Parts {
		if err := p.run(ctx, smaller.Parts[i].Blocks, level+1, emit); err != nil {
			return err
		}
	}
	return nil
}

// arrange sorts the rows and finds the partitions and peers.
func (p *part) arrange(unsorted *vector.Batch, anyOrder bool) {
	var order []keys.Order
	for _, column := range p.PartitionBy {
		order = append(order, keys.Order{Column: column})
	}
	if anyOrder && (len(order) > 1 || p.Types[order[0].Column].Physical() == vector.PhysicalString) {
		// Numbers bring partitions together as well as their keys do, and sort faster.
		order = []keys.Order{{Column: len(unsorted.Columns)}}
		unsorted = &vector.Batch{Columns: append(slices.Clip(unsorted.Columns), p.numberPartitions(unsorted)), Rows: unsorted.Rows}
	}
	partitionKeys := len(order)
	order = append(order, p.OrderBy...)
	p.sequence = vector.Identity(p.sequence, unsorted.Rows)
	p.sorter.Sort(p.sequence, unsorted.Columns, order)
	p.rows.Gather(unsorted, p.sequence)
	p.sequence = vector.Identity(p.sequence, unsorted.Rows)
	p.findRuns(&p.partitions, order[:partitionKeys])
	p.findRuns(&p.peers, order)
}

func (p *part) numberPartitions(rows *vector.Batch) *vector.Vector {
	columns := pipeline.Pick(&vector.Batch{}, rows, p.PartitionBy)
	table := keys.NewTable(spill.TypesOf(columns))
	numbers := make([]int32, rows.Rows)
	var piece vector.Batch
	for from := 0; from < rows.Rows; from += p.Query.BatchSize {
		piece.Slice(columns, from, min(from+p.Query.BatchSize, rows.Rows))
		table.Insert(piece.Columns, numbers[from:from+piece.Rows])
	}
	return vector.Of(vector.Int32Type, numbers)
}

// runs divides the rows into stretches of equal keys.
type runs struct {
	// of numbers each row's run. starts has each run's first row, and then the row count.
	of, starts []int32
}

func (r *runs) start(row int) int32 { return r.starts[r.of[row]] }
func (r *runs) end(row int) int32   { return r.starts[r.of[row]+1] }

func (p *part) findRuns(r *runs, order []keys.Order) {
	var columns []*vector.Vector
	for _, key := range order {
		columns = append(columns, p.rows.Columns[key.Column])
	}
	p.differs, _ = keys.Differ(p.differs, columns, p.sequence[1:], columns, p.sequence)
	r.of = keys.Sized(r.of, p.rows.Rows)
	r.starts = append(r.starts[:0], 0)
	r.of[0] = 0
	for before, differs := range p.differs {
		if differs {
			r.starts = append(r.starts, int32(before+1))
		}
		r.of[before+1] = int32(len(r.starts) - 1)
	}
	r.starts = append(r.starts, int32(p.rows.Rows))
}

func (p *part) compute(ctx context.Context, call *Call) (*vector.Vector, error) {
	args := pipeline.Pick(&vector.Batch{}, &p.rows, call.Positions).Columns
	switch call.Function.Window {
	case aggregate.NotWindow:
		return p.aggregate(ctx, call, args)
	case aggregate.Ntile:
		return p.ntile(args[0])
	case aggregate.Lag:
		return p.shift(call, args, -1), nil
	case aggregate.Lead:
		return p.shift(call, args, 1), nil
	case aggregate.FirstValue, aggregate.LastValue, aggregate.NthValue:
		return p.frameValue(call, args)
	}
	return p.rank(call.Function), nil
}
