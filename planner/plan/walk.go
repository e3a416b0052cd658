package plan

import (
	"github.com/deltasql/deltasql/internal/expr"
)

// Walk visits a node and then, if visit returns true, its descendants.
func Walk(node Node, visit func(Node) bool) {
	if visit(node) {
		for _, input := range node.Inputs() {
			Walk(*input, visit)
		}
	}
}

// appendColumns adds a node's columns to a list. A chain of nodes that each add some fills one list.
func appendColumns(to []Column, node Node) []Column {
	switch n := node.(type) {
	case *Filter:
		return appendColumns(to, n.Input)
	case *Join:
		return n.appendColumns(to)
	case *Window:
		return n.appendColumns(to)
	}
	return append(to, node.Columns()...)
}

func itemColumns(items []Item) []Column {
	columns := make([]Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

func appendExprs(to []*expr.Expr, exprs []expr.Expr) []*expr.Expr {
	for i := range exprs {
		to = append(to, &exprs[i])
	}
	return to
}

func appendItems(to []*expr.Expr, items []Item) []*expr.Expr {
	for i := range items {
		to = append(to, &items[i].Expr)
	}
	return to
}

func appendKeys(to []*expr.Expr, keys []SortKey) []*expr.Expr {
	for i := range keys {
		to = append(to, &keys[i].Expr)
	}
	return to
}

// appendSet appends those of the optional expressions that are set.
func appendSet(to []*expr.Expr, optional ...*expr.Expr) []*expr.Expr {
	for _, e := range optional {
		if *e != nil {
			to = append(to, e)
		}
	}
	return to
}
