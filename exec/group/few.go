package group

import (
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// fewGroups is up to how many groups it pays to list a batch's rows by group.
const fewGroups = 16

const unfiltered = -1

// groupedRows lists a batch's rows by group, once for all calls with the same FILTER.
type groupedRows struct {
	groupOf []int32
	groups  int
	// lists has an entry for the position of each FILTER's condition, and for unfiltered.
	lists    map[int]*rowLists
	selected []int32
}

type rowLists struct {
	current bool
	rows    [fewGroups][]int32
}

// reset starts a batch.
func (g *groupedRows) reset(groupOf []int32, groups int) {
	g.groupOf, g.groups = groupOf, groups
	for _, lists := range g.lists {
		lists.current = false
	}
}

func (g *groupedRows) update(states aggregate.Clustered, call *Call, args []*vector.Vector) error {
	position := unfiltered
	condition := (*vector.Vector)(nil)
	if call.Filtered {
		last := len(args) - 1
		position = call.Positions[last]
		condition = args[last]
		args = args[:last]
	}
	if g.lists == nil {
		g.lists = map[int]*rowLists{}
	}
	lists := g.lists[position]
	if lists == nil {
		lists = &rowLists{}
		g.lists[position] = lists
	}
	if !lists.current {
		g.fill(lists, condition)
	}
	for group, rows := range lists.rows[:g.groups] {
		if err := states.UpdateGroup(int32(group), rows, args); err != nil {
			return err
		}
	}
	return nil
}

func (g *groupedRows) fill(lists *rowLists, condition *vector.Vector) {
	lists.current = true
	if condition == nil {
		g.selected = vector.Identity(g.selected, len(g.groupOf))
	} else {
		g.selected = keys.DropNulls(keys.SelectFlags(g.selected, vector.Values[bool](condition), true), condition)
	}
	rows, groupOf := &lists.rows, g.groupOf
	if g.groups == 1 {
		rows[0], g.selected = g.selected, rows[0]
		return
	}
	for group := range g.groups {
		rows[group] = keys.Sized(rows[group], len(g.selected))
	}
	var counts [fewGroups]int
	for _, row := range g.selected {
		group := groupOf[row] & (fewGroups - 1)
		rows[group][counts[group]] = row
		counts[group]++
	}
	for group := range g.groups {
		rows[group] = rows[group][:counts[group]]
	}
}
