package group

import (
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// grouper numbers the keys that one worker meets. Without keys, there is one group from the start.
type grouper struct {
	table *keys.Table
	// groupOf has the group of each row of the last batch.
	groupOf []int32
	// hashed says that each row of that batch had to be hashed.
	hashed bool

	codes        codeCache
	view, picked vector.Batch
	flat         vector.Vector
	firsts       []int32
}

func newGrouper(table *keys.Table) grouper {
	if len(table.Keys.Columns) == 0 {
		table.Keys.Rows = 1
	}
	return grouper{table: table}
}

// findGroups sets groupOf for a batch whose first columns are the keys.
func (g *grouper) findGroups(batch *vector.Batch) {
	g.groupOf = keys.Sized(g.groupOf, batch.Rows)
	g.view = vector.Batch{Columns: batch.Columns[:len(g.table.Keys.Columns)], Rows: batch.Rows}
	g.hashed = false
	if len(g.view.Columns) == 0 || g.followRising() {
		return
	}
	if !g.codes.encode(&g.view) {
		g.hashed = true
		g.table.Insert(g.view.Columns, g.groupOf)
	} else if missing := g.codes.lookup(g.groupOf); len(missing) > 0 {
		g.picked.Gather(&g.view, missing)
		g.table.Insert(g.picked.Columns, g.groupOf[:len(missing)])
		g.codes.learn(missing, g.groupOf)
	}
}

// maxUnhashedKeys bounds the pause in which a table catches up, once its keys stop rising.
const maxUnhashedKeys = 1 << 20

// followRising finds groups without hashing, for as long as a table's only key is an integer that never falls.
func (g *grouper) followRising() bool {
	if len(g.view.Columns) != 1 || len(g.table.Hashes) > 0 || g.table.Len() > maxUnhashedKeys || g.view.Rows == 0 {
		return false
	}
	column := g.view.Columns[0]
	physical := column.Type.Physical()
	if physical != vector.PhysicalInt32 && physical != vector.PhysicalInt64 || column.HasNulls() {
		return false
	}
	column = column.Flatten(&g.flat)
	g.firsts = keys.Sized(g.firsts, g.view.Rows)
	number := numberRising[int64]
	if physical == vector.PhysicalInt32 {
		number = numberRising[int32]
	}
	added, rises := number(g.groupOf, g.firsts, column, g.table.Keys.Columns[0])
	if rises {
		g.table.Extend([]*vector.Vector{column}, g.firsts[:added])
	}
	return rises
}

// numberRising numbers values that follow the known ones, and lists the first row of each that is new.
func numberRising[T int32 | int64](groupOf, firsts []int32, column, known *vector.Vector) (added int, rises bool) {
	values, last := vector.Values[T](column), known.Len()-1
	previous := values[0]
	if last >= 0 {
		previous = vector.Values[T](known)[last]
	} else {
		firsts[0], groupOf[0] = 0, 0
		added = 1
	}
	groupOf = groupOf[:len(values)]
	for row := added; row < len(values); row++ {
		value := values[row]
		if value < previous {
			return 0, false
		}
		firsts[added] = int32(row)
		added += keys.One(value != previous)
		groupOf[row] = int32(last + added)
		previous = value
	}
	return added, true
}
