package planner

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// maxGroupingArgs is the number of bits in the result of GROUPING.
const maxGroupingArgs = 31

// groupingCall is a call of GROUPING, which a column stands for until the groups are known.
type groupingCall struct {
	written *sql.Call
	args    []expr.Expr
}

func (s *scope) groupingCall(written *sql.Call) (expr.Expr, error) {
	if len(written.Args) > maxGroupingArgs {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "GROUPING must have fewer than %d arguments", maxGroupingArgs+1)
	}
	before := s.useCounts()
	args, err := s.exprs(written.Args...)
	if err != nil {
		return nil, err
	}
	if owner := s.usedSince(before); owner != nil {
		s = owner
	}
	if s.allows&aggregates == 0 {
		return nil, sqlerr.New(sqlerr.GroupingError, "grouping operations are not allowed in %s", s.clause)
	}
	for id, other := range s.block.groupings {
		if slices.EqualFunc(other.args, args, expr.Equal) {
			return plan.Column{ID: id, Name: "grouping", Type: vector.Int32Type}.Ref(), nil
		}
	}
	result := s.IDs.NewColumn("grouping", vector.Int32Type)
	store(&s.block.groupings, result.ID, groupingCall{written, args})
	return result.Ref(), nil
}

// groupBy binds GROUP BY, after the select list that it may refer to.
func (s *scope) groupBy(clause *sql.GroupBy) error {
	if clause == nil {
		return nil
	}
	defer s.enter(place{clause: "GROUP BY", allows: setFunctions})()
	s.block.grouped = true
	if clause.All {
		for _, c := range s.block.outputs.all {
			if s.misplaced(c.value) == nil && len(expr.Columns(c.value)) > 0 {
				s.addGroup(c)
			}
		}
		return nil
	}
	numbers := make([]int, len(clause.Exprs))
	for i, written := range clause.Exprs {
		c, err := s.groupItem(written)
		if err != nil {
			return at(err, written)
		}
		numbers[i] = s.addGroup(c)
	}
	if sets := groupingSets(clause, numbers); len(sets) > 1 {
		s.block.aggregate.Sets = sets
		s.block.aggregate.SetIndex = s.IDs.NewColumn("set", vector.Int32Type)
	}
	return nil
}

// groupItem binds one expression of GROUP BY, where a column of FROM comes before a name in the select list.
func (s *scope) groupItem(written sql.Expr) (c *column, err error) {
	if name, ok := bareName(written); !ok || len(s.from.columns.find(name)) == 0 {
		if c, err = s.outputFor(written); err != nil {
			return nil, err
		}
	}
	if c == nil {
		c = &column{name: "group"}
		if c.value, err = s.expr(written); err != nil {
			return nil, err
		}
	}
	if err := s.misplaced(c.value); err != nil {
		return nil, err
	}
	return c, comparableType(c.value.Type(), "equality")
}

// misplaced returns the error for an aggregate or window function in an expression to group by.
func (s *scope) misplaced(e expr.Expr) error {
	if s.block.readsAggregate(e) {
		return s.require(aggregates)
	}
	if s.block.readsWindow(e) {
		return s.require(windows)
	}
	return nil
}

func (s *scope) addGroup(c *column) int {
	c.value = expr.Settle(c.value)
	number, added := s.block.groups.Add(c.value)
	if added {
		name := c.name
		if ref, ok := c.value.(*expr.Column); ok {
			name = ref.Name
		}
		group := plan.Item{Column: s.IDs.NewColumn(name, c.value.Type()), Expr: c.value}
		s.block.aggregate.Groups = append(s.block.aggregate.Groups, group)
	}
	store(&s.block.groupedAsWritten, c.value, number)
	return number
}

// groupingSets renumbers a clause's sets by the groups that its expressions became.
func groupingSets(clause *sql.GroupBy, numbers []int) [][]int {
	var sets [][]int
	seen := map[string]bool{}
	for _, written := range clause.Sets {
		set := make([]int, len(written))
		for i, index := range written {
			set[i] = numbers[index]
		}
		slices.Sort(set)
		set = slices.Compact(set)
		if key := fmt.Sprint(set); !clause.Distinct || !seen[key] {
			sets, seen[key] = append(sets, set), true
		}
	}
	return sets
}

// regrouper restates expressions over the columns of FROM as ones over the groups.
type regrouper struct {
	*scope
	input      map[expr.ColumnID]bool
	visited    map[*pending]bool
	inSubquery bool
	err        error
}

// group puts the block's Aggregate on the plan, and restates the expressions computed above it.
func (s *scope) group(above []*expr.Expr) error {
	r := regrouper{scope: s, input: columnSet(s.from.Node), visited: map[*pending]bool{}}
	for _, e := range above {
		*e = r.restate(*e)
	}
	s.from.Node = s.stack(&s.block.aggregate, s.from.Node)
	return r.err
}

func (r *regrouper) restate(e expr.Expr) expr.Expr {
	if number := r.groupOf(e); number >= 0 {
		return r.block.aggregate.Groups[number].Ref()
	}
	ref, ok := e.(*expr.Column)
	if !ok {
		return expr.MapChildren(e, r.restate)
	}
	if call, ok := r.block.groupings[ref.ID]; ok {
		return r.groupingValue(call)
	}
	if p := r.waiting(e); p != nil && !r.visited[p] {
		r.visited[p] = true
		r.restatePending(p.node)
	}
	if r.input[ref.ID] && r.err == nil {
		r.err = r.ungrouped(ref)
	}
	return e
}

// groupOf returns the number of the group that e is, or -1. A constant that
// merely equals a group is not one: it must not turn NULL in a grouping set.
func (r *regrouper) groupOf(e expr.Expr) int {
	if number, ok := r.block.groupedAsWritten[e]; ok && !r.inSubquery {
		return number
	}
	number := r.block.groups.Index(e)
	if number >= 0 && len(expr.Columns(e)) == 0 && (r.inSubquery || expr.VolatilityOf(e) != expr.Volatile && !expr.Contains(e, returnsSet)) {
		return -1
	}
	return number
}

func (r *regrouper) restatePending(node plan.Node) {
	for _, e := range node.Exprs() {
		*e = r.restate(*e)
	}
	if join, ok := node.(*plan.Join); ok && join.Dependent {
		before := r.inSubquery
		r.inSubquery = true
		eachExpr(join.Right, func(e *expr.Expr) { *e = r.restate(*e) })
		r.inSubquery = before
	}
}

func (r *regrouper) ungrouped(ref *expr.Column) error {
	first, ok := r.block.mentions[ref.ID]
	if !ok {
		first.name = ref.Name
	}
	if r.inSubquery {
		return sqlerr.New(sqlerr.GroupingError, "subquery uses ungrouped column %q from outer query", first.name).At(first.position)
	}
	return sqlerr.New(sqlerr.GroupingError, "column %q must appear in the GROUP BY clause or be used in an aggregate function", first.name).At(first.position)
}

// groupingValue is the bit mask of a call's arguments that the row's grouping set leaves out.
func (r *regrouper) groupingValue(call groupingCall) expr.Expr {
	node := &r.block.aggregate
	masks := make([]int32, len(node.Sets))
	for i, arg := range call.args {
		number := r.block.groups.Index(arg)
		if number < 0 && r.err == nil {
			r.err = at(sqlerr.New(sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level"), call.written.Args[i])
		}
		for j, set := range node.Sets {
			if masks[j] <<= 1; !slices.Contains(set, number) {
				masks[j] |= 1
			}
		}
	}
	value := &expr.Case{Else: integer(0)}
	for i, mask := range masks {
		if mask != 0 {
			isSet := &expr.Compare{Op: expr.Eq, Left: node.SetIndex.Ref(), Right: integer(int32(i))}
			value.Whens = append(value.Whens, expr.When{Condition: isSet, Result: integer(mask)})
		}
	}
	if value.Whens == nil {
		return value.Else
	}
	return value
}

func integer(n int32) expr.Expr { return expr.Const(vector.Int32Value(n)) }
