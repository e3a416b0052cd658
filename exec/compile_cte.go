package exec

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/cte"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// sharedRows is what the CTEScans of one ID read while their With or recursion runs.
type sharedRows struct{ produce pipeline.Producer }

func (c *compiler) share(id plan.CTEID) *sharedRows {
	c.shared[id] = &sharedRows{}
	return c.shared[id]
}

func (c *compiler) cteScan(n *plan.CTEScan) (relation, error) {
	c.describe("CTE Scan "+n.Name, nil)
	rows, ok := c.shared[n.ID]
	if !ok {
		return relation{}, sqlerr.New(sqlerr.InternalError, "%q is read outside its WITH", n.Name)
	}
	return relation{n.Output, func(ctx context.Context, sink pipeline.Sink) error {
		return rows.produce.Then(transform.Pick(n.Positions))(ctx, sink)
	}}, nil
}

func (c *compiler) with(n *plan.With, hints []hint) (relation, error) {
	c.describe("With "+n.Name, nil)
	if n.OnDemand {
		c.operator.Details = func() Details { return Details{"rows: made as they are read"} }
	}
	definition, err := c.exactly(n.Definition, n.Definition.Columns(), nil)
	if err != nil {
		return relation{}, err
	}
	rows := c.share(n.ID)
	profile := c.operator.Profile
	body, err := c.input(n.Body, hints)
	return relation{body.columns, func(ctx context.Context, sink pipeline.Sink) error {
		store := spill.NewStore(c.query, profile)
		defer store.Close()
		if n.OnDemand {
			made := cte.NewOnDemand(ctx, c.query, store, definition)
			defer made.Close()
			rows.produce = made.Produce
			return body.produce(ctx, sink)
		}
		blocks, err := store.KeepAll(ctx, definition)
		if err != nil {
			return err
		}
		rows.produce = store.Producer(blocks)
		return body.produce(ctx, sink)
	}}, err
}

const (
	// A step that indexes the round before scans its tables for each round, which pruning makes cheap.
	// Indexing the tables instead pays after a few rounds, and one more for so many of their rows.
	roundsBeforeIndexing = 8
	rowsIndexedPerRound  = 50_000
	indexedRowBytes      = 64
)

func (c *compiler) recursiveUnion(n *plan.RecursiveUnion) (_ relation, err error) {
	c.describe("Recursive Union "+n.Name, nil)
	if n.Distinct {
		c.operator.Details = func() Details { return Details{"repeated rows: dropped"} }
	}
	r := &cte.Recursion{Query: c.query, Profile: c.operator.Profile, Distinct: n.Distinct}
	output := relation{n.Output, r.Produce}
	r.Types = output.types()
	if r.Initial, err = c.exactly(n.Initial, n.Initial.Columns(), nil); err != nil {
		return relation{}, err
	}
	c.share(n.ID).produce = r.Scan
	if r.Step, err = c.exactly(n.Step, n.Step.Columns(), nil); err != nil {
		return relation{}, err
	}
	s := &streamer{id: n.ID}
	streaming := s.streamed(n.Step)
	limit := c.options.Memory.Limit()
	switch {
	case streaming == nil:
	case s.indexedRows == 0:
		r.Streaming = r.Step
	case limit == 0 || s.indexedRows*indexedRowBytes <= float64(limit/4):
		r.StepRounds = roundsBeforeIndexing + int(s.indexedRows/rowsIndexedPerRound)
		r.Streaming, err = c.laterStep(streaming, n.Step.Columns())
	}
	return output, err
}

// laterStep compiles a second form of a step, which a plan shows only if it has run.
func (c *compiler) laterStep(step plan.Node, columns []plan.Column) (pipeline.Producer, error) {
	union := c.operator
	produce, err := c.exactly(step, columns, nil)
	hidden := union.Inputs[len(union.Inputs)-1]
	union.Inputs = union.Inputs[:len(union.Inputs)-1]
	show := sync.OnceFunc(func() { union.addInput(hidden) })
	return func(ctx context.Context, sink pipeline.Sink) error {
		show()
		return produce(ctx, sink)
	}, err
}

// streamer makes the step of a recursion stream, in the sense of cte.Recursion.
type streamer struct {
	id plan.CTEID
	// indexedRows estimates the rows of the inputs that it has moved to the indexed side of a join.
	indexedRows float64
}

// streamed returns a copy of a plan that the round before streams through, or nil if there is none.
func (s *streamer) streamed(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.CTEScan:
		if n.ID == s.id {
			return n
		}
	case *plan.Filter:
		return s.above(shallowCopy(n))
	case *plan.Project:
		return s.above(shallowCopy(n))
	case *plan.Unnest:
		return s.above(shallowCopy(n))
	case *plan.Join:
		join := shallowCopy(n)
		if !s.isFixed(join.Right) && join.Kind.StreamsRight() {
			join.Mirror()
			s.indexedRows += max(join.Right.Estimated().EstimatedRows, 1)
		}
		if join.Kind.StreamsLeft() && s.isFixed(join.Right) {
			return s.above(join)
		}
	}
	return nil
}

// above makes the first input of a copied node stream.
func (s *streamer) above(node plan.Node) plan.Node {
	input := node.Inputs()[0]
	*input = s.streamed(*input)
	if *input == nil {
		return nil
	}
	return node
}

// isFixed reports whether a plan has the same rows in every round. One with a recursion of its
// own does not count, or nested ones would be compiled twice at each depth.
func (s *streamer) isFixed(root plan.Node) bool {
	return !rewrite.AnyNode(root, func(node plan.Node) bool {
		scan, isScan := node.(*plan.CTEScan)
		_, isRecursion := node.(*plan.RecursiveUnion)
		return isScan && scan.ID == s.id || isRecursion || rewrite.AnyExpr(node, rewrite.IsVolatile)
	})
}

func shallowCopy[T any](node *T) *T {
	copied := *node
	return &copied
}
