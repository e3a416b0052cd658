package optimize

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// Roughly what it costs to read and test a value, in units of one integer.
const (
	textCost = 2
	callCost = 8
)

// orderFilters makes each scan first test what drops the most rows for the least
// work. Filters that can fail keep their order, after all the others.
func (o *optimizer) orderFilters(root plan.Node) plan.Node {
	o.walk(root, func(node plan.Node) bool {
		if scan, ok := node.(*plan.Scan); ok && len(scan.Filters) > 1 {
			harmless, fallible := rewrite.Partition(scan.Filters, rewrite.IsHarmless)
			scan.Filters = append(byUsefulness(scan, harmless), fallible...)
		}
		return true
	})
	return root
}

// byUsefulness sorts filters, keeping together those on the same columns.
func byUsefulness(scan *plan.Scan, filters []expr.Expr) []expr.Expr {
	type group struct {
		filters []expr.Expr
		rank    float64
	}
	var groups []*group
	byColumns := map[[2]expr.ColumnID]*group{}
	for _, filter := range filters {
		var key [2]expr.ColumnID
		copy(key[:], expr.Columns(filter))
		if byColumns[key] == nil {
			byColumns[key] = &group{}
			groups = append(groups, byColumns[key])
		}
		byColumns[key].filters = append(byColumns[key].filters, filter)
	}
	if len(groups) < 2 {
		return filters
	}
	for _, g := range groups {
		g.rank = work(g.filters[0]) / (1.01 - cost.Share(scan, g.filters))
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.rank, b.rank) })
	var sorted []expr.Expr
	for _, g := range groups {
		sorted = append(sorted, g.filters...)
	}
	return sorted
}

func work(e expr.Expr) (total float64) {
	expr.Walk(e, func(e expr.Expr) bool {
		switch e.(type) {
		case *expr.Call:
			total += callCost
		case *expr.Column:
			total++
			if e.Type().Physical() == vector.PhysicalString {
				total += textCost - 1
			}
		}
		return true
	})
	return total
}
