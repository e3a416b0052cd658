package exec

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/plan"
)

func (c *compiler) filter(n *plan.Filter, hints []hint) (relation, error) {
	c.describe("Filter", func() Details { return Details{}.With("condition", expr.String(n.Predicate)) })
	if expr.VolatilityOf(n.Predicate) == expr.Volatile {
		hints = nil // Each evaluation counts.
	}
	if window, ok := n.Input.(*plan.Window); ok {
		c.maxRanks[window] = maxRank(window, n.Predicate)
	}
	input, err := c.input(n.Input, hints, n.Predicate)
	columns, output := c.wanted(input.columns)
	return relation{columns, input.produce.Then(transform.Filter(c.query.Env, input.layout(), n.Predicate, output))}, err
}

func (c *compiler) count(n *plan.Count) (relation, error) {
	c.describe("Count Rows", nil)
	input, err := c.input(n.Input, nil) // Rows that a join will drop count too.
	return relation{input.columns, input.produce.Then(transform.Count(n.Rows))}, err
}

func (c *compiler) project(n *plan.Project, hints []hint) (relation, error) {
	var columns []plan.Column
	var exprs []expr.Expr
	for _, item := range n.Items {
		// A volatile call that can fail, such as set_config, may have an effect even if nobody reads its value.
		if c.needed[item.ID] > 0 || expr.VolatilityOf(item.Expr) == expr.Volatile && expr.CanFail(item.Expr) {
			columns = append(columns, item.Column)
			exprs = append(exprs, item.Expr)
		}
	}
	c.describe("Project", func() Details { return Details{}.With("columns", lists.Map(exprs, expr.String)...) })
	produce, err := c.computed(n.Input, exprs, renamed(hints, n.Items))
	return relation{columns, produce}, err
}

func (c *compiler) limit(n *plan.Limit) (relation, error) {
	c.describe("Limit", func() Details {
		return Details{}.With("count", optional(n.Count)...).With("offset", optional(n.Offset)...)
	})
	var count, offset int64
	c.starts = append(c.starts, func() (err error) {
		if count, err = c.rowCount(n.Count, math.MaxInt64, "LIMIT", sqlerr.InvalidRowCountInLimit); err != nil {
			return err
		}
		offset, err = c.rowCount(n.Offset, 0, "OFFSET", sqlerr.InvalidRowCountInOffset)
		return err
	})
	input, err := c.input(n.Input, nil)
	return relation{input.columns, func(ctx context.Context, sink pipeline.Sink) error {
		return transform.Limit(input.produce, count, offset)(ctx, sink)
	}}, err
}

func (c *compiler) rowCount(e expr.Expr, absent int64, clause string, code sqlerr.Code) (int64, error) {
	if e == nil {
		return absent, nil
	}
	value, err := c.constant(e)
	switch {
	case err != nil || value.Null:
		return absent, err
	case value.Int < 0:
		return 0, sqlerr.New(code, "%s must not be negative", clause)
	}
	return value.Int, nil
}

// sample chooses row by row for SYSTEM too, which promises less.
func (c *compiler) sample(n *plan.Sample) (relation, error) {
	c.describe("Sample", func() Details {
		return Details{}.With("percent", expr.String(n.Percent)).With("seed", optional(n.Seed)...)
	})
	var probability float64
	var seed uint64
	c.starts = append(c.starts, func() (err error) {
		probability, seed, err = c.sampling(n)
		return err
	})
	input, err := c.input(n.Input, nil)
	return relation{input.columns, func(ctx context.Context, sink pipeline.Sink) error {
		return input.produce.Then(transform.Sample(probability, seed, len(input.columns)))(ctx, sink)
	}}, err
}

func (c *compiler) sampling(n *plan.Sample) (probability float64, seed uint64, err error) {
	percent, err := c.constant(n.Percent)
	switch {
	case err != nil:
		return 0, 0, err
	case percent.Null || !(percent.Float >= 0 && percent.Float <= 100):
		return 0, 0, sqlerr.New(sqlerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	case n.Seed == nil:
		return percent.Float / 100, rand.Uint64(), nil
	}
	value, err := c.constant(n.Seed)
	if err == nil && value.Null {
		err = sqlerr.New(sqlerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
	}
	return percent.Float / 100, math.Float64bits(value.Float), err
}

func (c *compiler) unnest(n *plan.Unnest, hints []hint) (relation, error) {
	input, err := c.input(n.Input, hints, exprsOf(n)...)
	columns, output := c.wanted(input.columns)
	unnest := &transform.Unnest{Query: c.query, Layout: input.layout(), Output: output, Outer: n.Outer, Ordinality: n.Ordinality != nil}
	for _, call := range n.Calls {
		unnest.Calls = append(unnest.Calls, call.Call())
		columns = append(columns, call.Column)
	}
	c.describe("Unnest", func() Details {
		return Details{}.With("calls", lists.Map(n.Calls, func(call plan.SetCall) string { return expr.String(call.Call()) })...)
	})
	if n.Ordinality != nil {
		columns = append(columns, *n.Ordinality)
	}
	return relation{columns, input.produce.Then(unnest.Operator)}, err
}
