// Package cost guesses how many rows each node of a plan yields. It is not a supported API.
//
// A Delta log gives row counts and each column's bounds, but no distinct counts.
// So a column is described by its domain: the values that it might take, which for
// integers and dates follows from the bounds. A filter on a column narrows that
// column's domain, and leaves the others as they are while their table shrinks. A
// join is taken to follow a foreign key into the smaller table. Guesses steer the
// plan and never prove anything.
package cost

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	unknownRows    = 1000
	rowsPerUnnest  = 10
	recursionDepth = 10
	// maxRows keeps the product of many tables finite.
	maxRows = 1e150
)

// Model holds what is known of the columns of the nodes that it has seen.
type Model struct {
	columns map[expr.ColumnID]func() *column
	ctes    map[plan.CTEID]plan.Node
	// Origins are those of the plan as it was given.
	Origins *rewrite.Origins
}

// NewModel returns a model for one walk over a plan.
func NewModel(root plan.Node) *Model {
	return &Model{columns: map[expr.ColumnID]func() *column{}, ctes: map[plan.CTEID]plan.Node{}, Origins: rewrite.NewOrigins(root)}
}

// Annotate sets the estimate of every node, unless the plan has no join or aggregate to make use of them.
func Annotate(root plan.Node, stopped func() bool) {
	if rewrite.AnyNode(root, func(node plan.Node) bool {
		aggregate, isAggregate := node.(*plan.Aggregate)
		_, isJoin := node.(*plan.Join)
		return isJoin || isAggregate && len(aggregate.Groups) > 0
	}) {
		Estimate(root, stopped)
	}
}

// Estimate visits a whole plan, and returns its model. Once stopped reports true, nodes are left out.
func Estimate(root plan.Node, stopped func() bool) *Model {
	m := NewModel(root)
	m.Visit(root, func(node plan.Node) plan.Node {
		if stopped() {
			return node
		}
		return nil
	})
	return m
}

// Visit estimates a node's inputs, then the node. If takeOver is not nil, it is
// offered each node first, and may return a replacement that it has estimated itself.
func (m *Model) Visit(node plan.Node, takeOver func(plan.Node) plan.Node) plan.Node {
	if takeOver != nil {
		if replacement := takeOver(node); replacement != nil {
			return replacement
		}
	}
	for i, input := range node.Inputs() {
		*input = m.Visit(*input, takeOver)
		switch node := node.(type) {
		case *plan.With:
			m.ctes[node.ID] = node.Definition
		case *plan.RecursiveUnion:
			if i == 0 {
				m.ctes[node.ID] = node.Initial
			}
		}
	}
	node.Estimated().EstimatedRows = clamp(m.rows(node))
	return node
}

func clamp(rows float64) float64 { return min(max(rows, 1), maxRows) }

// Rows is the estimate that a visit left in a node.
func Rows(node plan.Node) float64 { return node.Estimated().EstimatedRows }

func (m *Model) rows(node plan.Node) float64 {
	switch node := node.(type) {
	case *plan.Scan:
		return m.scanRows(node)
	case *plan.Values:
		m.define(node.Output, &table{rows: float64(len(node.Rows)), kept: float64(len(node.Rows))}, nil)
		return float64(len(node.Rows))
	case *plan.Filter:
		return m.filter(Rows(node.Input), expr.Conjuncts(node.Predicate))
	case *plan.Project:
		m.project(node)
		return Rows(node.Input)
	case *plan.Join:
		keys, rest := m.Origins.SplitKeys(node)
		return m.JoinRows(node.Kind, Rows(node.Left), Rows(node.Right), append(keys, node.Keys...), rest)
	case *plan.Aggregate:
		return m.aggregateRows(node)
	case *plan.SetOp:
		return m.setRows(node)
	case *plan.With:
		return Rows(node.Body)
	case *plan.CTEScan:
		return m.cteRows(node)
	case *plan.RecursiveUnion:
		return Rows(node.Initial) + recursionDepth*Rows(node.Step)
	case *plan.Unnest:
		return Rows(node.Input) * rowsPerUnnest
	case *plan.TopN:
		return min(Rows(node.Input), float64(node.Count))
	case *plan.Limit:
		if count, ok := number(node.Count); ok {
			return min(Rows(node.Input), count)
		}
	case *plan.Sample:
		if percent, ok := number(node.Percent); ok {
			return Rows(node.Input) * percent / 100
		}
	}
	return Rows(*node.Inputs()[0])
}

func (m *Model) project(node *plan.Project) {
	origin := &table{rows: Rows(node.Input), kept: Rows(node.Input)}
	for _, item := range node.Items {
		if source, ok := item.Expr.(*expr.Column); !ok || source.ID != item.ID {
			m.set(item.ID, func() column { return m.describe(item.Expr, origin) })
		}
	}
}

// define describes columns as those of one table, with the domains of the sources if there are any.
func (m *Model) define(columns []plan.Column, origin *table, sources []expr.Expr) {
	for i, c := range columns {
		m.set(c.ID, func() column {
			if i >= len(sources) {
				return unknownColumn(origin)
			}
			described := m.describe(sources[i], origin)
			described.table = origin
			return described
		})
	}
}

func (m *Model) aggregateRows(node *plan.Aggregate) float64 {
	input := &table{rows: Rows(node.Input), kept: Rows(node.Input)}
	groups := make([]expr.Expr, len(node.Groups))
	for i, group := range node.Groups {
		groups[i] = group.Expr
	}
	rows := m.distinctRows(groups, input)
	if node.Sets != nil {
		rows = 0
		for _, set := range node.Sets {
			members := make([]expr.Expr, len(set))
			for i, group := range set {
				members[i] = groups[group]
			}
			rows += m.distinctRows(members, input)
		}
	}
	m.define(node.Columns(), &table{rows: rows, kept: rows}, groups)
	return rows
}

// Groups estimates the distinct combinations of some columns among as many rows.
func (m *Model) Groups(columns []plan.Column, rows float64) float64 {
	return m.distinctRows(plan.Refs(columns), &table{rows: rows, kept: rows})
}

// distinctRows multiplies the expressions' domains, but no table gives more combinations than it has rows.
func (m *Model) distinctRows(exprs []expr.Expr, input *table) float64 {
	var tables []*table
	combinations := map[*table]float64{}
	for _, e := range exprs {
		c := m.describe(e, input)
		if combinations[c.table] == 0 {
			tables = append(tables, c.table)
			combinations[c.table] = 1
		}
		combinations[c.table] = clamp(min(combinations[c.table]*c.groups(), c.table.kept))
	}
	product := 1.0
	for _, t := range tables {
		product = clamp(product * combinations[t])
	}
	// This many of the combinations turn up among as many random draws as there are rows.
	return min(input.rows, product*-math.Expm1(-input.rows/product))
}

func (m *Model) setRows(node *plan.SetOp) float64 {
	rows := Rows(node.Branches[0])
	for _, branch := range node.Branches[1:] {
		switch node.Kind {
		case plan.Union:
			rows += Rows(branch)
		case plan.Intersect:
			rows = min(rows, Rows(branch))
		}
	}
	m.define(node.Output, &table{rows: rows, kept: rows}, plan.Refs(node.Branches[0].Columns()))
	return rows
}

func (m *Model) cteRows(scan *plan.CTEScan) float64 {
	definition := m.ctes[scan.ID]
	columns := definition.Columns()
	rows := Rows(definition)
	sources := make([]expr.Expr, len(scan.Positions))
	for i, position := range scan.Positions {
		sources[i] = columns[position].Ref()
	}
	m.define(scan.Output, &table{rows: rows, kept: rows}, sources)
	return rows
}
