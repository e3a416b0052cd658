package exec

import (
	"math"
	"math/rand/v2"

	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/plan"
)

func (c *compiler) filter(n *plan.Filter, hints []hint) (relation, error) {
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
	produce, err := c.computed(n.Input, exprs, renamed(hints, n.Items))
	return relation{columns, produce}, err
}

func (c *compiler) limit(n *plan.Limit) (relation, error) {
	count, err := c.rowCount(n.Count, math.MaxInt64, "LIMIT", sqlerr.InvalidRowCountInLimit)
	if err != nil {
		return relation{}, err
	}
	offset, err := c.rowCount(n.Offset, 0, "OFFSET", sqlerr.InvalidRowCountInOffset)
	if err != nil {
		return relation{}, err
	}
	input, err := c.input(n.Input, nil)
	return relation{input.columns, transform.Limit(input.produce, count, offset)}, err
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
	percent, err := c.constant(n.Percent)
	if err != nil {
		return relation{}, err
	}
	if percent.Null || !(percent.Float >= 0 && percent.Float <= 100) {
		return relation{}, sqlerr.New(sqlerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	}
	seed := rand.Uint64()
	if n.Seed != nil {
		value, err := c.constant(n.Seed)
		if err != nil {
			return relation{}, err
		}
		if value.Null {
			return relation{}, sqlerr.New(sqlerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
		}
		seed = math.Float64bits(value.Float)
	}
	input, err := c.input(n.Input, nil)
	return relation{input.columns, input.produce.Then(transform.Sample(percent.Float/100, seed, len(input.columns)))}, err
}

func (c *compiler) unnest(n *plan.Unnest, hints []hint) (relation, error) {
	input, err := c.input(n.Input, hints, exprsOf(n)...)
	columns, output := c.wanted(input.columns)
	unnest := &transform.Unnest{Query: c.query, Layout: input.layout(), Output: output, Outer: n.Outer, Ordinality: n.Ordinality != nil}
	for _, call := range n.Calls {
		unnest.Calls, columns = append(unnest.Calls, call.Call()), append(columns, call.Column)
	}
	if n.Ordinality != nil {
		columns = append(columns, *n.Ordinality)
	}
	return relation{columns, input.produce.Then(unnest.Operator)}, err
}
