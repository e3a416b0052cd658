package cost

import (
	"fmt"

	"github.com/deltasql/deltasql/planner/plan"
)

// rowCost is PostgreSQL's cpu_tuple_cost, so that its planner can weigh a remote plan against its own.
const rowCost = 0.01

// Summary is the estimate of a whole plan, in the terms of PostgreSQL's EXPLAIN.
type Summary struct {
	// Startup is spent before the first row, and Total before the last.
	Startup, Total float64
	Rows           float64
	// Width is the bytes of a row.
	Width int
}

// Summarize estimates every node of a plan, and charges for each row that a node yields.
func Summarize(root plan.Node, stopped func() bool) Summary {
	Estimate(root, stopped)
	summary := Summary{Rows: Rows(root)}
	summary.Startup, summary.Total = costs(root)
	for _, column := range root.Columns() {
		summary.Width += column.Type.RowBytes()
	}
	return summary
}

func costs(node plan.Node) (startup, total float64) {
	for i, input := range node.Inputs() {
		inputStartup, inputTotal := costs(*input)
		total += inputTotal
		if drainsFirst(node, i) {
			startup += inputTotal
		} else {
			startup += inputStartup
		}
	}
	return startup, total + Rows(node)*rowCost
}

// drainsFirst reports whether a node reads an input to its end before it yields a row.
func drainsFirst(node plan.Node, input int) bool {
	switch node.(type) {
	case *plan.Aggregate, *plan.Sort, *plan.TopN, *plan.Window:
		return true
	case *plan.Join:
		return input == 1
	}
	return false
}

func (s Summary) String() string {
	return fmt.Sprintf("(cost=%.2f..%.2f rows=%.0f width=%d)", s.Startup, s.Total, s.Rows, s.Width)
}
