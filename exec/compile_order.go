package exec

import (
	"fmt"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/planner/plan"
)

func (r *row) addKeys(sortKeys []plan.SortKey) (list []keys.Order) {
	for _, key := range sortKeys {
		list = append(list, keys.Order{Column: r.add(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return list
}

func (c *compiler) newSort(n, input plan.Node, sortKeys []plan.SortKey, hints []hint) (*order.Sort, []plan.Column, error) {
	source, columns, row, err := c.carrying(input, hints, exprsOf(n))
	s := &order.Sort{Query: c.query, Profile: c.operator.Profile, Order: row.addKeys(sortKeys), Output: keys.Positions(len(columns))}
	s.Input = c.evaluate(source, row.exprs)
	s.Types = row.types()
	return s, columns, err
}

func (c *compiler) sort(n *plan.Sort, hints []hint) (relation, error) {
	c.describe("Sort", func() Details { return sortDetails(n.Keys) })
	s, columns, err := c.newSort(n, n.Input, n.Keys, hints)
	return relation{columns, s.Produce}, err
}

// topN keeps the best rows so far if they are few, and otherwise limits a full sort.
func (c *compiler) topN(n *plan.TopN) (relation, error) {
	if len(n.Keys) > 0 && n.Count <= order.MaxTop && n.Offset <= order.MaxTop-n.Count {
		c.describe("Top-N Sort", func() Details { return sortDetails(n.Keys).With("rows", fmt.Sprintf("%d after %d", n.Count, n.Offset)) })
		cutoff := &order.Cutoff{}
		c.cutoffs[n] = cutoff
		defer delete(c.cutoffs, n)
		s, columns, err := c.newSort(n, n.Input, n.Keys, nil)
		return relation{columns, transform.Limit(s.Top(int(n.Count+n.Offset), cutoff), n.Count, n.Offset)}, err
	}
	c.describe("Limit", func() Details {
		return Details{}.With("count", fmt.Sprint(n.Count)).With("offset", fmt.Sprint(n.Offset))
	})
	sorted, err := c.input(&plan.Sort{Input: n.Input, Keys: n.Keys}, nil)
	return relation{sorted.columns, transform.Limit(sorted.produce, n.Count, n.Offset)}, err
}
