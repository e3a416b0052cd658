package optimize

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxInlinedReaders is how often a CTE may be computed to spare storing it.
const maxInlinedReaders = 8

// inlineCTEs gives each reader its own copy of a CTE that only scans tables or joins
// two, as doing so again, with each reader's filters, beats holding all its rows in memory.
func (o *optimizer) inlineCTEs(root plan.Node) plan.Node {
	return rewrite.BottomUp(root, func(node plan.Node) plan.Node {
		with, ok := node.(*plan.With)
		if !ok || with.Materialized || !isCheapToRepeat(with) {
			return node
		}
		return rewrite.BottomUp(with.Body, func(node plan.Node) plan.Node {
			scan, ok := node.(*plan.CTEScan)
			if !ok || scan.ID != with.ID {
				return node
			}
			definition := rewrite.Clone(with.Definition, o.ids)
			items := plan.PassThrough(lists.Pick(definition.Columns(), scan.Positions))
			for i := range items {
				items[i].Column = scan.Output[i]
			}
			return &plan.Project{Input: definition, Items: items}
		})
	})
}

func isCheapToRepeat(with *plan.With) bool {
	joins, readers := 0, 0
	costly := rewrite.AnyNode(with.Definition, func(node plan.Node) bool {
		switch node := node.(type) {
		case *plan.Scan:
			_, isRowWise := node.Source.(plan.BatchSource)
			return isRowWise
		case *plan.Join:
			joins++
		case *plan.SetOp:
			return node.Kind != plan.Union
		case *plan.Filter, *plan.Project:
		default:
			return true
		}
		return rewrite.AnyExpr(node, rewrite.IsVolatile)
	})
	plan.Walk(with.Body, func(node plan.Node) bool {
		if scan, ok := node.(*plan.CTEScan); ok && scan.ID == with.ID {
			readers++
		}
		return true
	})
	return !costly && (joins == 0 && readers <= maxInlinedReaders || joins == 1 && readers <= 2)
}

// pushIntoCTEs keeps out of a shared CTE the rows that none of its readers wants.
func (o *optimizer) pushIntoCTEs(root plan.Node) plan.Node {
	// Readers lie in the body, which may define later CTEs, so bodies go first.
	return rewrite.BottomUp(root, func(node plan.Node) plan.Node {
		if with, ok := node.(*plan.With); ok {
			if wanted := wantedRows(with); !expr.IsBool(wanted, true) {
				with.Definition = o.inferPredicates(pushUnderPin(with.Definition, expr.Conjuncts(wanted)))
			}
		}
		return node
	})
}

// wantedRows is the OR of the readers' filters, as a predicate on the definition.
func wantedRows(with *plan.With) expr.Expr {
	columns := with.Definition.Columns()
	var filters []expr.Expr
	plan.Walk(with.Body, func(node plan.Node) bool {
		var predicate expr.Expr = expr.Bool(true)
		if filter, ok := node.(*plan.Filter); ok {
			node, predicate = filter.Input, filter.Predicate
		}
		scan, ok := node.(*plan.CTEScan)
		if ok && scan.ID == with.ID {
			filters = append(filters, expr.Substitute(predicate, rewrite.Renaming(scan.Output, lists.Pick(columns, scan.Positions))))
		}
		return !ok
	})
	wanted := &expr.Or{Args: filters}
	if expr.IsBool(restrict(wanted, rewrite.SetOf(columns)), true) {
		return expr.Bool(true)
	}
	// What is demanded of one column alone can sink further than the whole.
	var demands []expr.Expr
	for _, id := range expr.Columns(wanted) {
		demands = append(demands, expr.Fold(nil, restrict(wanted, rewrite.ColumnSet{id: true})))
	}
	return expr.AllOf(demands...)
}
