package aggregate

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Call is an aggregate with its DISTINCT, ORDER BY and FILTER. Its inputs are
// the function's arguments, then the sort keys, then the filter's condition.
type Call struct {
	Function *Function
	// Inputs are the types of all the inputs.
	Inputs   []*vector.Type
	Distinct bool
	// Order refers to positions in Inputs.
	Order    []keys.Order
	Filtered bool
}

// NewStates returns the states of no groups, whose Update takes the call's inputs.
func (c *Call) NewStates(env *expr.Env) States {
	f, types := c.Function, c.Inputs
	if c.Filtered {
		types = types[:len(types)-1]
	}
	var states States
	switch order := c.order(); {
	case f.IsHolistic():
		states = &keptStates{rowLists: newRowLists(types), finisher: c.NewFinisher(env)}
	case order != nil && f.positional != nil:
		states = newPicks(types, f.positional.inOrder(order))
	default:
		states = f.NewStates(env)
	}
	if c.Distinct && !f.IgnoresDuplicates || c.dropsRepeatsOnArrival() {
		states = newDistinct(states, types, len(f.Params))
	}
	if c.Filtered {
		states = &filtered{States: states}
	}
	return states
}

// order is the call's ORDER BY. Without one, DISTINCT values are listed in order, as in PostgreSQL.
func (c *Call) order() []keys.Order {
	if c.Order == nil && c.Distinct && c.Function.OrderSensitive {
		return []keys.Order{{Column: 0}}
	}
	return c.Order
}

func (c *Call) dropsRepeatsOnArrival() bool {
	return c.Function.IsHolistic() && c.Function.holistic.unique && c.order() == nil
}

// KeepsRows reports whether the call's states hold every row, so that a Finisher serves better.
func (c *Call) KeepsRows() bool { return c.Function.IsHolistic() && !c.dropsRepeatsOnArrival() }

// LeastBytes is how much some values of the first argument, which are not NULL, surely add to the result.
func (c *Call) LeastBytes(values *vector.Vector) int {
	switch h, result := c.Function.holistic, c.Function.Result; {
	case h == nil || h.byValue || h.unique:
		return 0
	case result.Kind == vector.List:
		return values.Weight(0, values.Len()) + values.Len()*values.Type.RowBytes()
	case result.IsJSONB() || result.Kind == vector.JSON && values.Type.IsNested():
		return 0
	}
	return values.Weight(0, values.Len())
}

// OverDistinctRows returns the call that has the same result, given rows without repeats.
func (c *Call) OverDistinctRows() Call {
	return Call{Function: c.Function, Inputs: c.Inputs, Order: c.order(), Filtered: c.Filtered}
}

// DependsOnArrival reports whether the result depends on the order in which rows arrive.
func (c *Call) DependsOnArrival() bool { return c.Function.OrderSensitive && c.order() == nil }

// selective passes some rows of a batch on to other states.
type selective struct {
	picked vector.Batch
	groups []int32
}

func (s *selective) update(states States, groups []int32, args []*vector.Vector, rows []int32) error {
	s.picked.Gather(&vector.Batch{Columns: args}, rows)
	s.groups = keys.Pick(s.groups, groups, rows)
	return states.Update(s.groups, s.picked.Columns)
}

// ClusteredOf returns a call's states as Clustered, or nil if they are not. They
// then know no FILTER: the caller lists only rows that pass it.
func ClusteredOf(states States) Clustered {
	if f, ok := states.(*filtered); ok {
		states = f.States
	}
	clustered, _ := states.(Clustered)
	return clustered
}

type filtered struct {
	States
	selective
	rows []int32
}

func (f *filtered) Update(groups []int32, args []*vector.Vector) error {
	last := len(args) - 1
	f.rows = keys.DropNulls(keys.SelectFlags(f.rows, vector.Values[bool](args[last]), true), args[last])
	if len(f.rows) == len(groups) {
		return f.States.Update(groups, args[:last])
	}
	return f.update(f.States, groups, args[:last], f.rows)
}

func (f *filtered) Merge(to []int32, other States, from []int32) error {
	return f.States.Merge(to, other.(*filtered).States, from)
}

// distinct passes on the first row of each combination of group and arguments.
// It keeps those rows, because merging must offer them to the other group anew.
type distinct struct {
	States
	selective
	arguments int
	seen      *keys.Table
	kept      rowLists

	groupColumn vector.Vector
	numbers     []int32
	merged      vector.Batch
}

func newDistinct(states States, types []*vector.Type, arguments int) *distinct {
	key := append(slices.Clone(types[:arguments]), vector.Int32Type)
	return &distinct{States: states, arguments: arguments, seen: keys.NewTable(key), kept: newRowLists(types)}
}

func (d *distinct) Resize(groups int) {
	d.States.Resize(groups)
	d.kept.Resize(groups)
}

func (d *distinct) Bytes() int { return d.States.Bytes() + d.seen.Bytes() + d.kept.Bytes() }

func (d *distinct) Update(groups []int32, args []*vector.Vector) error {
	vector.View(&d.groupColumn, vector.Int32Type, groups)
	d.numbers = keys.Sized(d.numbers, len(groups))
	added := d.seen.Insert(append(slices.Clip(args[:d.arguments]), &d.groupColumn), d.numbers)
	err := d.update(d.States, groups, args, added)
	d.kept.add(d.groups, &vector.Batch{Columns: args}, added)
	return err
}

func (d *distinct) Merge(to []int32, other States, from []int32) error {
	source := &other.(*distinct).kept
	return source.visit(to, from, func(groups, rows []int32) error {
		d.merged.Gather(source.stored, rows)
		return d.Update(groups, d.merged.Columns)
	})
}
