package rewrite

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
)

// Clone copies a plan, giving fresh IDs to every column and CTE that it defines.
func Clone(node plan.Node, ids *plan.IDs) plan.Node {
	c := cloner{ids: ids, renamed: Replacements{}, ctes: map[plan.CTEID]plan.CTEID{}}
	return c.clone(node)
}

type cloner struct {
	ids     *plan.IDs
	renamed Replacements
	ctes    map[plan.CTEID]plan.CTEID
}

func (c *cloner) clone(node plan.Node) plan.Node {
	node = c.copyNode(node)
	for _, input := range node.Inputs() {
		*input = c.clone(*input)
	}
	Substitute(node, c.renamed)
	return node
}

// rename gives a column its new ID, which is the same wherever the column is passed through.
func (c *cloner) rename(column *plan.Column) {
	if c.renamed[column.ID] == nil {
		c.renamed[column.ID] = c.ids.NewColumn(column.Name, column.Type).Ref()
	}
	column.ID = c.renamed[column.ID].(*expr.Column).ID
}

func (c *cloner) renameCTE(id plan.CTEID) plan.CTEID {
	c.ctes[id] = c.ids.NewCTE()
	return c.ctes[id]
}

// copyOf returns a changed copy of what a pointer points to.
func copyOf[T any](original *T, change func(*T)) *T {
	copied := *original
	change(&copied)
	return &copied
}

// copyEach returns a list of changed copies.
func copyEach[T any](list []T, change func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		change(&list[i])
	}
	return list
}

// copyNode copies all of a node that is changed in place, but not its inputs.
func (c *cloner) copyNode(node plan.Node) plan.Node {
	switch node := node.(type) {
	case *plan.Scan:
		return copyOf(node, c.scan)
	case *plan.Values:
		return copyOf(node, func(n *plan.Values) {
			n.Output = copyEach(n.Output, c.rename)
			n.Rows = copyEach(n.Rows, func(row *[]expr.Expr) { *row = slices.Clone(*row) })
		})
	case *plan.Project:
		return copyOf(node, func(n *plan.Project) { n.Items = copyEach(n.Items, c.item) })
	case *plan.Aggregate:
		return copyOf(node, c.aggregate)
	case *plan.Window:
		return copyOf(node, c.window)
	case *plan.Unnest:
		return copyOf(node, c.unnest)
	case *plan.Join:
		return copyOf(node, c.join)
	case *plan.SetOp:
		return copyOf(node, func(n *plan.SetOp) {
			n.Branches = slices.Clone(n.Branches)
			n.Output = copyEach(n.Output, c.rename)
		})
	case *plan.With:
		return copyOf(node, func(n *plan.With) { n.ID = c.renameCTE(n.ID) })
	case *plan.RecursiveUnion:
		return copyOf(node, func(n *plan.RecursiveUnion) {
			n.ID = c.renameCTE(n.ID)
			n.Output = copyEach(n.Output, c.rename)
		})
	case *plan.CTEScan:
		return copyOf(node, c.cteScan)
	case *plan.Sort:
		return copyOf(node, func(n *plan.Sort) { n.Keys = slices.Clone(n.Keys) })
	case *plan.TopN:
		return copyOf(node, func(n *plan.TopN) { n.Keys = slices.Clone(n.Keys) })
	case *plan.Filter:
		return new(*node)
	case *plan.Count:
		return new(*node)
	case *plan.Limit:
		return new(*node)
	default:
		return new(*node.(*plan.Sample))
	}
}

func (c *cloner) item(item *plan.Item) { c.rename(&item.Column) }

func (c *cloner) scan(n *plan.Scan) {
	rename := func(column *plan.ScanColumn) { c.rename(&column.Column) }
	n.Output = copyEach(n.Output, rename)
	n.FilterOnly = copyEach(n.FilterOnly, rename)
	n.Filters = slices.Clone(n.Filters)
}

func (c *cloner) cteScan(n *plan.CTEScan) {
	if id, ok := c.ctes[n.ID]; ok {
		n.ID = id
	}
	n.Output = copyEach(n.Output, c.rename)
	n.Positions = slices.Clone(n.Positions)
}

func (c *cloner) join(n *plan.Join) {
	n.Keys = slices.Clone(n.Keys)
	if n.Kind == plan.MarkJoin {
		c.rename(&n.Mark)
	}
}

func (c *cloner) aggregate(n *plan.Aggregate) {
	n.Groups = copyEach(n.Groups, c.item)
	n.Calls = copyEach(n.Calls, func(call *plan.AggregateCall) {
		c.rename(&call.Column)
		call.Args, call.OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
	})
	if n.Sets != nil {
		n.Sets = copyEach(n.Sets, func(set *[]int) { *set = slices.Clone(*set) })
		c.rename(&n.SetIndex)
	}
}

func (c *cloner) window(n *plan.Window) {
	n.PartitionBy, n.OrderBy = slices.Clone(n.PartitionBy), slices.Clone(n.OrderBy)
	n.Calls = copyEach(n.Calls, func(call *plan.WindowCall) {
		c.rename(&call.Column)
		call.Args = slices.Clone(call.Args)
	})
}

func (c *cloner) unnest(n *plan.Unnest) {
	n.Calls = copyEach(n.Calls, func(call *plan.SetCall) {
		c.rename(&call.Column)
		call.Args = slices.Clone(call.Args)
	})
	if n.Ordinality != nil {
		n.Ordinality = copyOf(n.Ordinality, c.rename)
	}
}
