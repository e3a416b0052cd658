// Package join is the join of every kind and on any condition.
//
// The right side is gathered into flat columns and indexed by its keys; the left
// side then streams past it. The rows with one key form a run. A batch first finds
// each row's run, and then lists pairs and tests the condition for many at once.
// A join without keys has one run, which makes it a nested loop.
//
// Where the condition has inequalities between the sides and runs prove long, each
// run is sorted, so that a row meets only those that pass them: see ordering.go.
// An ASOF join takes the first of those.
//
// When the right side does not fit in memory, both sides go to disk, divided by
// the hash of their keys, and each pair of parts is joined in the same way. Rows
// that no hash divides are taken as many at a time as fit: see sweep.go.
//
// The package is not a supported API.
package join

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Join yields the Output of Probe, then that of Build, then the mark if it has one.
type Join struct {
	Query   *pipeline.Query
	Profile *pipeline.Profile
	Kind    plan.JoinKind
	// Probe is the left side and Build the right.
	Probe, Build Side
	Keys         []Key
	// Condition and Test are those of plan.Join, and may be nil.
	Condition, Test expr.Expr
	// Ranges are inequalities of Condition, as Searchable picks them, or the one of an ASOF join.
	Ranges []Range
	// TestKeys, if any, are equalities whose conjunction is all of Test, or else the operands of TestRange.
	TestKeys []Key
	// TestRange is Test, if that is an inequality.
	TestRange *Range
	// Filters are filled in before the probe side starts.
	Filters []*Filter

	// neverTrue says that no probe row of a mark join has a pair whose test is true.
	neverTrue bool
}

// Side is one input of a Join.
type Side struct {
	Produce pipeline.Producer
	IDs     []expr.ColumnID
	Types   []*vector.Type
	// Output are the positions of the columns to yield.
	Output []int
}

// Key equates a column of each side, by their positions.
type Key struct {
	Probe, Build int
	NullsEqual   bool
}

func positions(list []Key) (probe, build []int) {
	for _, key := range list {
		probe, build = append(probe, key.Probe), append(build, key.Build)
	}
	return probe, build
}

// indexBytesPerRow covers a row's slots, its group and its place in a run.
const indexBytesPerRow = 32

// Produce is a pipeline.Producer.
func (j *Join) Produce(ctx context.Context, sink pipeline.Sink) error {
	for _, filter := range j.Filters {
		filter.Ready = false
	}
	return j.run(ctx, j.Probe.Produce, j.Build.Produce, sink, 0)
}

// run joins two inputs whose rows have been divided level times.
func (j *Join) run(ctx context.Context, probe, build pipeline.Producer, sink pipeline.Sink, level int) error {
	store := spill.NewStore(j.Query, j.Profile)
	reservation := j.Query.Memory.Reserve("a join")
	defer store.Close()
	defer reservation.Release()
	gather := spill.Gather{
		Store:    store,
		Admit:    func(block spill.Block) (bool, error) { return reservation.TryGrow(j.bytesToIndex(block)), nil },
		Overflow: &spill.Partitions{Level: level, Put: store.Append, Query: j.Query},
	}
	if level <= keys.MaxLevel {
		_, gather.Overflow.Keys = positions(j.Keys)
	}
	blocks, overflowed, err := gather.Run(ctx, build)
	if err != nil {
		return err
	}
	if !overflowed {
		return j.inMemory(ctx, store, blocks, reservation, probe, sink, level)
	}
	reservation.Release()
	if gather.Overflow.Keys != nil {
		return j.inParts(ctx, store, probe, gather.Overflow, sink)
	}
	return j.undivided(ctx, store, probe, allBlocks(gather.Overflow), sink)
}

func (j *Join) bytesToIndex(block spill.Block) int64 {
	perRow := indexBytesPerRow
	if len(j.Ranges) > 0 || j.TestRange != nil {
		perRow += orderingBytesPerRow
	}
	if len(j.TestKeys) > 1 {
		perRow += reservedPatterns * j.patternBytesPerRow()
	}
	return int64(block.Bytes*3/2 + block.Rows*perRow)
}

func (j *Join) inMemory(ctx context.Context, store *spill.Store, blocks []spill.Block, reservation *memory.Reservation, probe pipeline.Producer, sink pipeline.Sink, level int) error {
	if spill.Rows(blocks) == 0 && !j.yieldsUnmatchedProbe() {
		return nil
	}
	t, err := j.tableOf(ctx, store, blocks, reservation)
	if err != nil {
		return err
	}
	if level == 0 {
		start := time.Now()
		if err := t.fillFilters(ctx); err != nil {
			return err
		}
		j.Profile.Spent(start)
	}
	if err := probe(ctx, pipeline.Through(sink, t.probeWhole)); err != nil {
		return err
	}
	return t.emitBuildRows(ctx, sink)
}

// tableOf takes over blocks that are in memory.
func (j *Join) tableOf(ctx context.Context, store *spill.Store, blocks []spill.Block, reservation *memory.Reservation) (*table, error) {
	defer j.Profile.Spent(time.Now())
	rows, err := store.Concat(ctx, j.Query.WorkersFor(spill.Rows(blocks)), vector.NewBatch(j.Build.Types), blocks)
	if err != nil {
		return nil, err
	}
	clear(blocks)
	return j.newTable(ctx, rows, reservation)
}

func (j *Join) testsEquality() bool { return j.TestKeys != nil && j.TestRange == nil }

func (j *Join) yieldsUnmatchedProbe() bool {
	return slices.Contains([]plan.JoinKind{plan.LeftJoin, plan.FullJoin, plan.AntiJoin, plan.MarkJoin, plan.SingleJoin, plan.AsOfLeftJoin}, j.Kind)
}

func (j *Join) yieldsUnmatchedBuild() bool {
	return j.Kind == plan.RightJoin || j.Kind == plan.FullJoin || j.Kind == plan.RightAntiJoin
}

func (j *Join) yieldsOnlyProbe() bool {
	return j.Kind == plan.SemiJoin || j.Kind == plan.AntiJoin || j.Kind == plan.MarkJoin
}

func (j *Join) yieldsOnlyBuild() bool {
	return j.Kind == plan.RightSemiJoin || j.Kind == plan.RightAntiJoin
}

// DropsUnmatchedProbe reports whether a left row without a partner has no effect on the result.
func (j *Join) DropsUnmatchedProbe() bool { return !j.yieldsUnmatchedProbe() }
