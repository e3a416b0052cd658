package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/group"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/scan"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// addCall adds the inputs of an aggregate.
func (r *row) addCall(call plan.AggregateCall) group.Call {
	compiled := group.Call{Call: aggregate.Call{Function: call.Function, Distinct: call.Distinct, Filtered: call.Filter != nil}}
	inputs := slices.Clone(call.Args)
	for _, key := range call.OrderBy {
		compiled.Order = append(compiled.Order, keys.Order{Column: len(inputs), Descending: key.Descending, NullsFirst: key.NullsFirst})
		inputs = append(inputs, key.Expr)
	}
	if call.Filter != nil {
		for i, input := range inputs {
			// FILTER guards the arguments, as in sum(1 / x) FILTER (WHERE x <> 0).
			if expr.CanFail(input) {
				inputs[i] = &expr.Case{Whens: []expr.When{{Condition: call.Filter, Result: input}}, Else: expr.Null(input.Type())}
			}
		}
		inputs = append(inputs, call.Filter)
	}
	compiled.Inputs = expr.TypesOf(inputs)
	compiled.Positions = r.addAll(inputs)
	for i, input := range inputs {
		if len(expr.Columns(input)) == 0 && expr.VolatilityOf(input) != expr.Volatile {
			compiled.Constants = append(compiled.Constants, compiled.Positions[i])
		}
	}
	return compiled
}

// countingMembers turns count(DISTINCT (a, b)), whose row is never NULL, into a count of the distinct a and b, which are quicker to group by.
func countingMembers(call plan.AggregateCall) plan.AggregateCall {
	if !call.Distinct || call.Function.Name != aggregate.CountRows().Name || len(call.Args) != 1 || call.OrderBy != nil {
		return call
	}
	members := expr.MembersOf(call.Args[0])
	// Within a row, the trailing spaces of a character type never count.
	if members != nil && !slices.ContainsFunc(members, func(e expr.Expr) bool { return e.Type().Alias == vector.AliasBpchar }) {
		call.Function = aggregate.CountRows()
		call.Args = members
	}
	return call
}

func (c *compiler) aggregate(n *plan.Aggregate, hints []hint) (relation, error) {
	var inputs row
	for _, item := range n.Groups {
		inputs.append(item.Expr)
	}
	a := &group.Aggregation{Query: c.query, Profile: c.operator.Profile, KeyTypes: inputs.types(), Enough: int(n.Limit)}
	if n.Sets != nil {
		// A key may be made NULL, so it cannot serve as an argument too.
		inputs = row{exprs: inputs.exprs}
	}
	for _, call := range n.Calls {
		a.Calls = append(a.Calls, inputs.addCall(countingMembers(call)))
	}
	if n.Sets != nil {
		return c.groupingSets(n, a, inputs.exprs)
	}
	name := "Hash Aggregate"
	if len(n.Groups) == 0 {
		name = "Aggregate"
	}
	c.describe(name, func() Details { return aggregateDetails(n) })
	hints = renamed(hints, n.Groups)
	var err error
	if distinctOverSameColumns(a.Calls) {
		err = c.deduplicateFirst(n, a, inputs.exprs, hints)
	} else {
		a.Input, err = c.computed(n.Input, inputs.exprs, hints)
	}
	// The log can answer only if the input is a scan, whose profile then says so.
	source := c.operator
	for len(source.Inputs) > 0 {
		source = source.Inputs[0]
	}
	return relation{n.Columns(), func(ctx context.Context, sink pipeline.Sink) error {
		if batch, ok := scan.Summarize(n, c.query, source.Profile); ok {
			return pipeline.Emit(ctx, c.query, batch, sink)
		}
		return a.Produce(ctx, sink)
	}}, err
}

func distinctOverSameColumns(calls []group.Call) bool {
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call group.Call) bool {
		return !call.Distinct || call.Filtered || call.Order != nil || call.Function.OrderSensitive ||
			!slices.Equal(call.Positions, calls[0].Positions)
	})
}

// deduplicateFirst turns DISTINCT calls into plain ones over a grouping by their
// columns, which is parallel and can spill however few groups there are.
func (c *compiler) deduplicateFirst(n *plan.Aggregate, a *group.Aggregation, inputs []expr.Expr, hints []hint) error {
	for i := range a.Calls {
		a.Calls[i].Distinct = false
		a.Calls[i].DropUnread()
	}
	distinct, err := c.below(func() (relation, error) {
		c.describe("Hash Aggregate", func() Details { return Details{}.With("keys", lists.Map(inputs, expr.String)...) })
		input, err := c.computed(n.Input, inputs, hints)
		grouping := &group.Aggregation{Query: c.query, Profile: c.operator.Profile, Input: input, KeyTypes: expr.TypesOf(inputs)}
		return relation{produce: grouping.Produce}, err
	})
	a.Input = distinct.produce
	return err
}

// groupingSets groups copies of the input by the keys and the index of the set.
func (c *compiler) groupingSets(n *plan.Aggregate, a *group.Aggregation, inputs []expr.Expr) (relation, error) {
	c.describe("Hash Aggregate", func() Details { return aggregateDetails(n) })
	keyCount := len(n.Groups)
	for _, call := range a.Calls {
		for i := range call.Positions {
			call.Positions[i]++
		}
		for i := range call.Constants {
			call.Constants[i]++
		}
	}
	copies, err := c.below(func() (relation, error) {
		c.describe("Expand Grouping Sets", nil)
		input, err := c.computed(n.Input, inputs, nil)
		return relation{produce: input.Then(transform.GroupingSets(keyCount, n.Sets))}, err
	})
	a.KeyTypes = append(a.KeyTypes, vector.Int32Type)
	a.Input = copies.produce
	columns := n.Columns()
	r := relation{columns: slices.Insert(columns[:len(columns)-1], keyCount, n.SetIndex)}
	r.produce = func(ctx context.Context, sink pipeline.Sink) error {
		var some atomic.Bool
		err := a.Produce(ctx, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
			some.Store(true)
			return sink.NewConsumer(w)
		}))
		if err != nil || some.Load() {
			return err
		}
		return pipeline.Emit(ctx, c.query, totalsOfNoRows(n, r.types()), sink)
	}
	return r, err
}

// totalsOfNoRows has the row that each empty grouping set yields for an empty input.
func totalsOfNoRows(n *plan.Aggregate, types []*vector.Type) *vector.Batch {
	batch := vector.NewBatch(types)
	for index, set := range n.Sets {
		if len(set) > 0 {
			continue
		}
		var values []vector.Value
		for _, item := range n.Groups {
			values = append(values, vector.NullValue(item.Type))
		}
		values = append(values, vector.Int32Value(int32(index)))
		for _, call := range n.Calls {
			values = append(values, call.Function.Empty())
		}
		batch.AppendRow(values...)
	}
	return batch
}

func (c *compiler) setOp(n *plan.SetOp, hints []hint) (relation, error) {
	if n.Kind == plan.Union {
		return c.unionAll(n, hints)
	}
	name := "Intersect"
	if n.Kind == plan.Except {
		name = "Except"
	}
	if n.All {
		name += " All"
	}
	c.describe(name, nil)
	counts, err := c.below(func() (relation, error) { return c.countBranches(n, hints) })
	copies := func(left, right int64) int64 {
		if !n.All {
			left, right = min(left, 1), min(right, 1)
		}
		if n.Kind == plan.Intersect {
			return min(left, right)
		}
		return max(left-right, 0)
	}
	return relation{n.Output, counts.produce.Then(transform.Repeat(c.query, copies))}, err
}

// unionAll yields one branch after another. For INTERSECT and EXCEPT, each row is
// followed by two columns, of which that of its branch is not NULL.
func (c *compiler) unionAll(n *plan.SetOp, hints []hint) (relation, error) {
	c.describe("Union All", nil)
	columns := n.Output
	positions := keys.Positions(len(n.Output))
	if n.Kind == plan.Union {
		columns, positions = c.wanted(n.Output)
	}
	branches := make([]pipeline.Producer, len(n.Branches))
	for i, branch := range n.Branches {
		sources := branch.Columns()
		var items []plan.Item
		var exprs []expr.Expr
		for _, position := range positions {
			exprs = append(exprs, sources[position].Ref())
			items = append(items, plan.Item{Column: n.Output[position], Expr: sources[position].Ref()})
		}
		if n.Kind != plan.Union {
			exprs = append(exprs, expr.Null(vector.BoolType), expr.Null(vector.BoolType))
			exprs[len(positions)+i] = expr.Bool(true)
		}
		var err error
		if branches[i], err = c.computed(branch, exprs, renamed(hints, items)); err != nil {
			return relation{}, err
		}
	}
	return relation{columns, concatenate(branches)}, nil
}

func concatenate(branches []pipeline.Producer) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		for _, branch := range branches {
			if err := branch(ctx, sink); err != nil {
				return err
			}
		}
		return nil
	}
}

// countBranches yields each distinct row, and how often each of the two branches has it.
func (c *compiler) countBranches(n *plan.SetOp, hints []hint) (relation, error) {
	c.describe("Hash Aggregate", func() Details {
		return Details{}.With("keys", lists.Map(plan.Refs(n.Output), expr.String)...).With("calls", "count of each input")
	})
	count, err := aggregate.Resolve("count", vector.BoolType)
	if err != nil {
		return relation{}, err
	}
	both, err := c.below(func() (relation, error) { return c.unionAll(n, hints) })
	a := &group.Aggregation{Query: c.query, Profile: c.operator.Profile, Input: both.produce, KeyTypes: both.types()}
	for side := range 2 {
		a.Calls = append(a.Calls, group.Call{Call: aggregate.Call{Function: count, Inputs: count.Params}, Positions: []int{len(n.Output) + side}})
	}
	return relation{produce: a.Produce}, err
}
