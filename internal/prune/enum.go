package prune

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// enumComparison restates a comparison as a set of labels, since files bound an enum as text.
// Text that is no label sorts last, so > and >= list the labels that fail.
func (c *compiler) enumComparison(operand expr.Expr, op expr.CompareOp, value vector.Value) test {
	enum := operand.Type().Named
	if _, isLabel := enum.Rank(value.Text); !isLabel {
		return keepAll
	}
	listsPassing := op == expr.Lt || op == expr.Le
	var listed []vector.Value
	for _, text := range enum.Labels {
		label := vector.Value{Type: operand.Type(), Text: text}
		if op.Holds(label.Compare(value)) == listsPassing {
			listed = append(listed, label)
		}
	}
	switch {
	case listed == nil && listsPassing:
		return keepNone
	case listed == nil:
		return c.nullness(operand, false)
	case listsPassing:
		return c.among(operand, listed)
	}
	return c.within(operand, gapsAround(listed))
}
