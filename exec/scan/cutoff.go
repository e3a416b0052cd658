package scan

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// maxCutoffRows is the longest top-N for which few enough rows pass that pages are spared.
	maxCutoffRows = 4096
	// samplePerBatch bounds the work when every row beats the last. Any yielded rows give a valid cutoff.
	samplePerBatch = 64
)

// cutoff drops the rows that come after enough of those that one worker has
// yielded to a top-N, so that the other columns need not be decoded for them.
type cutoff struct {
	env   *expr.Env
	order *plan.ScanOrder
	// position is that of the sort key in the scan's output.
	position int
	// best holds yielded keys that are not NULL.
	best, spare *vector.Vector
	// filter is nil until best has had enough keys.
	filter *expr.Filter
	rows   []int32
	flat   vector.Vector
	// batches counts those that were yielded to a grouping.
	batches int
}

// newCutoff returns nil unless the scan feeds a short top-N.
func (s *scan) newCutoff() *cutoff {
	order := s.node.Order
	if order == nil || order.Rows < 1 || order.Rows > maxCutoffRows {
		return nil
	}
	position := s.positions[order.Column]
	t := s.column(order.Column).Type
	if position >= len(s.node.Output) || t.IsNested() {
		return nil
	}
	return &cutoff{env: s.query.Env, order: order, position: position, best: vector.New(t, 0), spare: &vector.Vector{}}
}

// insertInto puts the cutoff before the stages that decode other columns. The
// key's own filters go first: what they drop, such as empty strings, often comes before any cutoff.
func (c *cutoff) insertInto(stages []*stage) []*stage {
	at := 0
	for at < len(stages) && slices.Equal(stages[at].columns, []int{c.position}) {
		at++
	}
	return slices.Insert(stages, at, c.stage())
}

func (c *cutoff) stage() *stage {
	return &stage{columns: []int{c.position}, test: func(batch *vector.Batch) ([]int32, error) {
		if c.filter == nil {
			c.rows = vector.Identity(c.rows, batch.Rows)
			return c.rows, nil
		}
		batch.Columns[0] = batch.Columns[0].Flatten(&c.flat)
		return c.filter.Select(batch, nil)
	}}
}

// learn takes note of a yielded batch. A nil cutoff does nothing.
func (c *cutoff) learn(batch *vector.Batch) error {
	if c == nil {
		return nil
	}
	keys, wanted := batch.Columns[c.position], int(c.order.Rows)
	if c.order.Distinct && !c.samples(keys) {
		return nil
	}
	c.rows = c.rows[:0]
	for row := max(batch.Rows-samplePerBatch, 0); row < batch.Rows; row++ {
		if !keys.IsNull(row) {
			c.rows = append(c.rows, int32(row))
		}
	}
	c.best.AppendSelected(keys, c.rows)
	if c.best.Len() <= wanted+wanted/4 {
		return nil
	}
	compare := prune.Comparer(c.best, c.best)
	c.rows = vector.Identity(c.rows, c.best.Len())
	slices.SortFunc(c.rows, func(a, b int32) int { return compare(int(a), int(b)) })
	if c.order.Descending {
		slices.Reverse(c.rows)
	}
	if c.order.Distinct {
		c.rows = slices.CompactFunc(c.rows, func(a, b int32) bool { return compare(int(a), int(b)) == 0 })
	}
	c.spare.Reset(c.best.Type, 0)
	c.spare.AppendSelected(c.best, c.rows[:min(wanted, len(c.rows))])
	c.best, c.spare = c.spare, c.best
	if c.best.Len() < wanted {
		return nil
	}
	return c.setLimit(c.best.Value(wanted - 1))
}

// samples reports whether to learn from a batch that will be grouped. Where keys are few, that would cost more than the grouping.
func (c *cutoff) samples(keys *vector.Vector) bool {
	const eagerBatches, laterInterval = 32, 32
	if keys.Form == vector.Dictionary && keys.Dict.Len() <= maxCutoffRows {
		return false
	}
	c.batches++
	return c.batches <= eagerBatches || c.batches%laterInterval == 0
}

// setLimit keeps ties, which a later sort key may break either way.
func (c *cutoff) setLimit(last vector.Value) (err error) {
	key := &expr.Column{ID: c.order.Column, Typ: last.Type}
	op := expr.Le
	if c.order.Descending {
		op = expr.Ge
	}
	var passes expr.Expr = &expr.Compare{Op: op, Left: key, Right: expr.Const(last)}
	if c.order.NullsFirst {
		passes = expr.AnyOf(passes, &expr.IsNull{Arg: key})
	}
	c.filter, err = expr.NewFilter(c.env, []expr.ColumnID{key.ID}, passes)
	return err
}
