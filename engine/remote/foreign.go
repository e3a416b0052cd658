package remote

import (
	"slices"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint/foreign"
	"github.com/deltasql/deltasql/planner/sparksql"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// rowChanges is what a statement may do to the rows of its table.
type rowChanges struct {
	table            sql.TableName
	inserts, deletes bool
	set              []sql.Assignment
	// setsAll is for UPDATE SET *.
	setsAll bool
}

func changesOf(statement sql.Statement) (c rowChanges, changes bool) {
	switch s := statement.(type) {
	case *sql.Insert:
		return rowChanges{table: s.Table, inserts: true, deletes: s.Overwrite}, true
	case *sql.Update:
		return rowChanges{table: s.Table, set: s.Set}, true
	case *sql.Delete:
		return rowChanges{table: s.Table, deletes: true}, true
	case *sql.Merge:
		c.table = s.Table
		for _, clause := range s.Clauses {
			c.inserts = c.inserts || clause.Action == sql.MergeInsert
			c.deletes = c.deletes || clause.Action == sql.MergeDelete
			c.setsAll = c.setsAll || clause.Action == sql.MergeUpdate && clause.Star
			c.set = append(c.set, clause.Set...)
		}
		return c, true
	}
	return c, false
}

// checkForeignKeys refuses to have Spark, which knows no keys, make a write that could break one.
func (t *translation) checkForeignKeys(table *txn.Table, c rowChanges) error {
	keys, err := table.Snapshot.Keys()
	if err != nil {
		return err
	}
	incoming, err := foreign.Incoming(t.ctx, t.Env, foreign.Table{Relation: table.Relation, Definition: table.Snapshot})
	if err != nil {
		return err
	}
	updates := func(columns []string) bool { return c.setsAll || mayAssign(table.Snapshot, c.set, columns) }
	brings := func(key tabledef.ForeignKey) bool { return c.inserts || updates(key.Columns) }
	takes := func(key tabledef.ForeignKey) bool { return c.deletes || updates(key.ParentColumns) }
	atRisk := slices.DeleteFunc(keys.Foreign, func(key tabledef.ForeignKey) bool {
		return key.NotEnforced || !brings(key) && (!key.RefersToItself() || !takes(key))
	})
	for _, r := range incoming {
		if takes(r.ForeignKey) {
			atRisk = append(atRisk, r.ForeignKey)
		}
	}
	if len(atRisk) > 0 {
		return sparksql.Refuse("a write that could break the foreign key constraint %q", atRisk[0].Name)
	}
	return nil
}
