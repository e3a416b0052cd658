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
	s.block.groupedAt = clause.Pos
	if clause.All {
		for _, c := range s.block.outputs.all {
			if s.misplaced(c.value) == nil && len(expr.Columns(c.value)) > 0 {
				s.addGroup(c)
			}
		}
		return nil
	}
	items := make([]*column, len(clause.Exprs))
	for i, written := range clause.Exprs {
		var err error
		if items[i], err = s.groupItem(written); err != nil {
			return at(err, written)
		}
	}
	numbers := s.addGroups(items)
	if sets := groupingSets(clause, numbers); len(sets) > 1 {
		s.block.aggregate.Sets = sets
		s.block.aggregate.SetIndex = s.IDs.NewColumn("set", vector.Int32Type)
	}
	return nil
}

// groupItem binds one expression of GROUP BY, where a column of FROM comes before a name in the select list.
func (s *scope) groupItem(written sql.Expr) (c *column, err error) {
	if name, ok := bareName(written); !ok || !s.groupsByInput(name) {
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

// groupsByInput reports whether a name in GROUP BY means a column of FROM.
func (s *scope) groupsByInput(name sql.Ident) bool {
	return s.from.columns.has(name) || len(s.from.columns.find(name)) > 0 && !s.block.outputs.has(name)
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

// addGroups returns the number of each item's group. A twin, an item of the select list that
// repeats an earlier one, is a group of its own: a set may leave out just one of the two.
func (s *scope) addGroups(items []*column) []int {
	var distinct expr.Set
	isTwin := map[*column]bool{}
	for _, c := range s.block.outputs.all {
		if _, added := distinct.Add(c.value); !added {
			isTwin[c] = true
		}
	}
	numbers := make([]int, len(items))
	for i, c := range items {
		if !isTwin[c] {
			numbers[i] = s.addGroup(c)
		}
	}
	twins := map[*column]int{}
	for i, c := range items {
		if !isTwin[c] {
			continue
		}
		if _, seen := twins[c]; !seen {
			twins[c] = s.newGroup(c)
			c.value = s.block.aggregate.Groups[twins[c]].Ref()
		}
		numbers[i] = twins[c]
	}
	return numbers
}

func (s *scope) addGroup(c *column) int {
	c.value = expr.Settle(c.value)
	number := s.block.groupNumber(c.value)
	if number < 0 {
		number = s.newGroup(c)
	}
	store(&s.block.groupedAsWritten, c.value, number)
	return number
}

func (s *scope) newGroup(c *column) int {
	value := expr.Settle(c.value)
	name := c.name
	if ref, ok := value.(*expr.Column); ok {
		name = ref.Name
	}
	b := s.block
	number := len(b.aggregate.Groups)
	b.aggregate.Groups = append(b.aggregate.Groups, plan.Item{Column: s.IDs.NewColumn(name, value.Type()), Expr: value})
	if _, added := b.groups.Add(value); added {
		b.groupNumbers = append(b.groupNumbers, number)
	}
	return number
}

// groupNumber returns the number of the first group that equals e, or -1.
func (b *block) groupNumber(e expr.Expr) int {
	if member := b.groups.Index(e); member >= 0 {
		return b.groupNumbers[member]
	}
	return -1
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
			sets = append(sets, set)
			seen[key] = true
		}
	}
	return sets
}
