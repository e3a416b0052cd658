package optimize

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// maxInlinedReaders is how often a CTE may be computed to spare storing it.
	maxInlinedReaders = 8
	// maxDemand is the size of the largest predicate that is put into a CTE for several readers.
	// Without a bound it could double at each step of a chain.
	maxDemand = 256
)

// inlineCTEs gives each reader its own copy of a CTE that only scans tables or joins
// two, as doing so again, with each reader's filters, beats holding all its rows in memory.
func (o *optimizer) inlineCTEs(root plan.Node) plan.Node {
	readers := map[plan.CTEID]int{}
	inlined := map[plan.CTEID]plan.Node{}
	plan.Walk(root, func(node plan.Node) bool {
		if scan, ok := node.(*plan.CTEScan); ok {
			readers[scan.ID]++
		}
		return true
	})
	if len(readers) == 0 {
		return root
	}
	root = o.bottomUp(root, func(node plan.Node) plan.Node {
		with, ok := node.(*plan.With)
		if !ok || with.Materialized || !isCheapToRepeat(with, readers[with.ID]) {
			return node
		}
		inlined[with.ID] = with.Definition
		return with.Body
	})
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		scan, ok := node.(*plan.CTEScan)
		if !ok || inlined[scan.ID] == nil {
			return node
		}
		definition := rewrite.Clone(inlined[scan.ID], o.ids)
		items := plan.PassThrough(lists.Pick(definition.Columns(), scan.Positions))
		for i := range items {
			items[i].Column = scan.Output[i]
		}
		return &plan.Project{Input: definition, Items: items}
	})
}

func isCheapToRepeat(with *plan.With, readers int) bool {
	joins := 0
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
	return !costly && (joins == 0 && readers <= maxInlinedReaders || joins == 1 && readers <= 2)
}

// reading is a CTEScan with the filter on it.
type reading struct {
	scan      *plan.CTEScan
	predicate expr.Expr
}

// pushIntoCTEs keeps out of a shared CTE the rows that none of its readers wants.
func (o *optimizer) pushIntoCTEs(root plan.Node) plan.Node {
	readings := map[plan.CTEID][]reading{}
	var visit func(node plan.Node) bool
	visit = func(node plan.Node) bool {
		switch node := node.(type) {
		case *plan.CTEScan:
			readings[node.ID] = append(readings[node.ID], reading{node, expr.Bool(true)})
		case *plan.Filter:
			if scan, ok := node.Input.(*plan.CTEScan); ok {
				readings[scan.ID] = append(readings[scan.ID], reading{scan, node.Predicate})
				return false
			}
		case *plan.With:
			// Readers lie in the body, which may define later CTEs, so it goes first.
			o.walk(node.Body, visit)
			if wanted := wantedRows(node.Definition.Columns(), readings[node.ID]); len(wanted) > 0 {
				node.Definition = o.inferPredicates(o.pusherFor(node.Definition).pushUnderPin(node.Definition, wanted))
			}
			o.walk(node.Definition, visit)
			return false
		}
		return true
	}
	o.walk(root, visit)
	return root
}

// wantedRows lists what the OR of the readers' filters demands of a definition's columns.
func wantedRows(columns []plan.Column, readings []reading) []expr.Expr {
	wanted := &expr.Or{}
	for _, r := range readings {
		wanted.Args = append(wanted.Args, expr.Substitute(r.predicate, rewrite.Renaming(r.scan.Output, lists.Pick(columns, r.scan.Positions))))
	}
	if expr.IsBool(restrict(wanted, rewrite.SetOf(columns).Side()), true) {
		return nil
	}
	// What is demanded of one column alone can sink further than the whole.
	var demands []expr.Expr
	for _, id := range expr.Columns(wanted) {
		demand := expr.Fold(nil, restrict(wanted, rewrite.ColumnSet{id: true}.Side()))
		if len(readings) == 1 || !expr.IsLargerThan(demand, maxDemand) {
			demands = append(demands, expr.Conjuncts(demand)...)
		}
	}
	return demands
}
