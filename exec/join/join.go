// Package join is the hash join, of every kind.
//
// The right side is gathered into flat columns and indexed by its keys; the left
// side then streams past it. Rows with equal hashes form a chain, and a batch
// walks its chains in rounds, comparing keys and testing the condition for many
// pairs at once. A join without keys has one chain, which makes it a nested loop.
//
// When the right side does not fit in memory, both sides go to disk, divided by
// the hash of their keys, and each pair of parts is joined in the same way.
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
	// TestKeys, if any, are equalities whose conjunction is all of Test.
	TestKeys []Key
	// Filters are filled in before the probe side starts.
	Filters []*Filter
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

// indexBytesPerRow covers a row's hash, link and share of the buckets.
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
	probeKeys, buildKeys := positions(j.Keys)
	gather := spill.Gather{
		Store:    store,
		Admit:    func(block spill.Block) (bool, error) { return j.admit(ctx, reservation, block, level) },
		Overflow: &spill.Partitions{Keys: buildKeys, Level: level, Put: store.Append, Query: j.Query},
	}
	blocks, divided, err := gather.Run(ctx, build)
	if err != nil {
		return err
	}
	if !divided {
		return j.inMemory(ctx, store, blocks, probe, sink, level)
	}
	reservation.Release()
	probeParts := &spill.Partitions{Keys: probeKeys, Level: level, Put: store.Append, Query: j.Query}
	if err := pipeline.Collect(ctx, j.Query, probe, probeParts); err != nil {
		return err
	}
	for part := range keys.Partitions {
		left, right := probeParts.Parts[part].Blocks, gather.Overflow.Parts[part].Blocks
		if len(left) == 0 && !j.yieldsUnmatchedBuild() {
			continue
		}
		if err := j.run(ctx, store.Producer(left), store.Producer(right), sink, level+1); err != nil {
			return err
		}
	}
	return nil
}

func (j *Join) admit(ctx context.Context, reservation *memory.Reservation, block spill.Block, level int) (bool, error) {
	bytes := int64(block.Bytes*3/2 + block.Rows*indexBytesPerRow)
	if len(j.Keys) == 0 || level > keys.MaxLevel {
		return true, reservation.Grow(ctx, bytes)
	}
	return reservation.TryGrow(bytes), nil
}

func (j *Join) inMemory(ctx context.Context, store *spill.Store, blocks []spill.Block, probe pipeline.Producer, sink pipeline.Sink, level int) error {
	count := spill.Rows(blocks)
	if count == 0 && !j.yieldsUnmatchedProbe() {
		return nil
	}
	start := time.Now()
	rows, err := store.Concat(ctx, j.Query.WorkersFor(count), vector.NewBatch(j.Build.Types), blocks)
	if err != nil {
		return err
	}
	clear(blocks)
	t, err := j.newTable(ctx, rows)
	if err != nil {
		return err
	}
	if level == 0 {
		t.fillFilters()
	}
	j.Profile.Spent(start)
	if err := probe(ctx, pipeline.Through(sink, t.newProber)); err != nil || t.matched == nil {
		return err
	}
	return t.emitBuildRows(ctx, sink)
}

func (j *Join) yieldsUnmatchedProbe() bool {
	return slices.Contains([]plan.JoinKind{plan.LeftJoin, plan.FullJoin, plan.AntiJoin, plan.MarkJoin, plan.SingleJoin}, j.Kind)
}

func (j *Join) yieldsUnmatchedBuild() bool {
	return j.Kind == plan.RightJoin || j.Kind == plan.FullJoin || j.Kind == plan.RightAntiJoin
}

// DropsUnmatchedProbe reports whether a left row without a partner has no effect on the result.
func (j *Join) DropsUnmatchedProbe() bool { return !j.yieldsUnmatchedProbe() }
