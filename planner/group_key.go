package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
)

// groupByDependent makes a group of a column whose table's primary key is grouped, and reports whether it did.
// That changes no group while the key holds. If another engine has broken it, no row's value is passed off as another's.
func (r *regrouper) groupByDependent(ref *expr.Column) bool {
	key := primaryKeyBeside(r.from.Node, ref.ID)
	if len(key) == 0 || slices.ContainsFunc(key, func(part expr.Expr) bool { return !r.isInEverySet(part) }) {
		return false
	}
	r.notes.dependent(r.block.groupedAt, r.from, ref.ID)
	number := r.newGroup(&column{value: ref})
	for i, set := range r.block.aggregate.Sets {
		r.block.aggregate.Sets[i] = append(set, number)
	}
	return true
}

func (r *regrouper) isInEverySet(e expr.Expr) bool {
	number := r.block.groupNumber(e)
	return number >= 0 && !slices.ContainsFunc(r.block.aggregate.Sets, func(set []int) bool { return !slices.Contains(set, number) })
}

// primaryKeyBeside returns the primary key of the table in FROM that has a column. As in PostgreSQL, a deferrable one does not count.
func primaryKeyBeside(from plan.Node, id expr.ColumnID) []expr.Expr {
	var owner *plan.Scan
	plan.Walk(from, func(node plan.Node) bool {
		scan, isScan := node.(*plan.Scan)
		if isScan && columnSet(scan)[id] {
			owner = scan
		}
		return owner == nil
	})
	if owner == nil {
		return nil
	}
	table, isDelta := owner.Source.(*plan.DeltaTable)
	if !isDelta {
		return nil
	}
	// Keys that cannot be read permit nothing.
	keys, _ := table.Snapshot.Keys()
	primary := keys.Primary()
	if primary == nil || primary.Deferrable {
		return nil
	}
	var key []expr.Expr
	for _, name := range primary.Columns() {
		field := table.Snapshot.Schema.Index(name)
		i := slices.IndexFunc(owner.Output, func(c plan.ScanColumn) bool { return c.Field == field })
		if field < 0 || i < 0 {
			return nil
		}
		key = append(key, owner.Output[i].Ref())
	}
	return key
}
