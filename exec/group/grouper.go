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

	codes        codeCache
	view, picked vector.Batch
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
	if len(g.view.Columns) == 0 {
		return
	}
	if !g.codes.encode(&g.view) {
		g.table.Insert(g.view.Columns, g.groupOf)
	} else if missing := g.codes.lookup(g.groupOf); len(missing) > 0 {
		g.picked.Gather(&g.view, missing)
		g.table.Insert(g.picked.Columns, g.groupOf[:len(missing)])
		g.codes.learn(missing, g.groupOf)
	}
}
