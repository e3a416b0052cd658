package join

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxStages is into how many parts a sweep divides the probe rows.
const maxStages = 64

// course is the order in which a sweep takes both sides.
type course struct {
	*Join
	store *spill.Store
	// build has had its turn up to done.
	build []spill.Block
	done  int

	// reach has, for each block and range, the build value from that block on that the most probe
	// rows pass, or NULL if there is none. It is nil unless the blocks are in the order of the first range.
	reach [][]vector.Value
	// A stage is stageBlocks of the blocks. Stages holds the probe rows that can match nothing in earlier ones,
	// and ends has the first range's best value in each.
	stageBlocks int
	stages      []spill.List
	ends        *vector.Vector
}

func (j *Join) newCourse(ctx context.Context, store *spill.Store, build []spill.Block) (*course, error) {
	c := &course{Join: j, store: store, build: build, stageBlocks: len(build), stages: make([]spill.List, 1)}
	if len(j.Ranges) == 0 {
		return c, nil
	}
	sorted, best, err := c.sortBuild(ctx)
	if failed := (operandError{}); errors.As(err, &failed) {
		return c, j.unlessOptional(failed.error)
	}
	if err != nil {
		return nil, err
	}
	c.build = sorted
	c.stageBlocks = (len(sorted) + maxStages - 1) / maxStages
	c.ends = vector.New(j.Ranges[0].Build.Type(), 0)
	for stage := range slices.Chunk(best, c.stageBlocks) {
		c.ends.AppendValue(stage[len(stage)-1][0])
	}
	c.stages = make([]spill.List, c.ends.Len())
	for block := len(best) - 2; block >= 0; block-- {
		for i, r := range j.Ranges {
			if later, own := best[block+1][i], best[block][i]; own.Null || !later.Null && r.prefers(later.Compare(own)) {
				best[block][i] = later
			}
		}
	}
	c.reach = best
	return c, nil
}

// prefers reports whether more probe rows may pass with a build value that compares so with another.
func (r Range) prefers(order int) bool { return order != 0 && order < 0 == r.descends() }

// operandError is the failure of a range's operand.
type operandError struct{ error }

// sortBuild returns the build rows in the order of the first range, and each block's best value for each range.
func (c *course) sortBuild(ctx context.Context) (sorted []spill.Block, best [][]vector.Value, err error) {
	columns := len(c.Build.Types)
	sorter := &order.Sort{
		Query: c.Query, Profile: c.Profile,
		Input:  c.store.Producer(c.build).Then(c.withOperands),
		Types:  slices.Clone(c.Build.Types),
		Order:  []keys.Order{{Column: columns, Descending: c.Ranges[0].descends()}},
		Output: keys.Positions(columns + len(c.Ranges)),
	}
	for _, r := range c.Ranges {
		sorter.Types = append(sorter.Types, r.Build.Type())
	}
	err = pipeline.Each(ctx, sorter.Produce, func(batch *vector.Batch) error {
		values := make([]vector.Value, len(c.Ranges))
		for i, r := range c.Ranges {
			values[i] = r.best(batch.Columns[columns+i])
		}
		best = append(best, values)
		block, err := c.store.Append(&vector.Batch{Columns: batch.Columns[:columns], Rows: batch.Rows})
		sorted = append(sorted, block)
		return err
	})
	return sorted, best, err
}

func (c *course) withOperands(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	operands, err := c.newOperands(&c.Build, c.Ranges)
	return func(batch *vector.Batch) error {
		values, err := operands.of(batch)
		if err != nil {
			return operandError{err}
		}
		return next.Push(&vector.Batch{Columns: slices.Concat(batch.Columns, values), Rows: batch.Rows})
	}, err
}

// best returns the build value that the most probe rows pass, or NULL if all are.
func (r Range) best(v *vector.Vector) vector.Value {
	best := 0
	for row := range v.Len() {
		if v.IsNull(best) || !v.IsNull(row) && r.prefers(vector.CompareRows(v, row, v, best)) {
			best = row
		}
	}
	return v.Value(best)
}

// passes is true of the probe rows that pass each range with one build value.
func (c *course) passes(values []vector.Value) expr.Expr {
	conjuncts := make([]expr.Expr, len(values))
	for i, r := range c.Ranges {
		conjuncts[i] = &expr.Compare{Op: r.Op.Flip(), Left: r.Probe, Right: expr.Const(values[i])}
	}
	return expr.AllOf(conjuncts...)
}

// enlist stores each probe row with its stage.
func (c *course) enlist(ctx context.Context, probe pipeline.Producer) error {
	return pipeline.Collect(ctx, c.Query, probe, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		label, err := c.newStageLabeler()
		return spill.Scatter(c.Query, c.stages, label, c.store.Append), err
	}))
}

func (c *course) newStageLabeler() (spill.Labeler, error) {
	if c.ends == nil {
		return func(_ *vector.Batch, labels []int32) { clear(labels) }, nil
	}
	operands, err := c.newOperands(&c.Probe, c.Ranges[:1])
	return func(batch *vector.Batch, labels []int32) {
		values, err := operands.of(batch)
		if err != nil {
			clear(labels) // The first stage is right for any row, and the error comes again.
			return
		}
		for row := range labels {
			labels[row] = int32(sort.Search(len(c.stages)-1, func(stage int) bool {
				return c.ends.IsNull(stage) || c.Ranges[0].Op.Holds(vector.CompareRows(c.ends, stage, values[0], row))
			}))
		}
	}, err
}

func (c *course) hasWaitingRows() bool {
	for stage := range c.stages {
		if len(c.stages[stage].Blocks) > 0 {
			return true
		}
	}
	return false
}

// takeDueRows takes the probe rows of the stages that have begun.
func (c *course) takeDueRows() (blocks []spill.Block) {
	for stage := 0; stage*c.stageBlocks < c.done; stage++ {
		blocks = append(blocks, c.stages[stage].Blocks...)
		c.stages[stage].Blocks = nil
	}
	return blocks
}
