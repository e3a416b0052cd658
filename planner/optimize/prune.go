package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// pruneColumns stops columns that nothing reads from being scanned or computed.
func (o *optimizer) pruneColumns(root plan.Node) plan.Node {
	p := pruner{optimizer: o, origins: rewrite.NewOrigins(root), needed: rewrite.ColumnsOf(root), readers: map[plan.CTEID][]*plan.CTEScan{}}
	return p.prune(root)
}

// pruner meets every reader of a column before the node that makes it, so one set serves the whole plan.
type pruner struct {
	*optimizer
	origins *rewrite.Origins
	needed  rewrite.ColumnSet
	readers map[plan.CTEID][]*plan.CTEScan
}

func (p pruner) prune(node plan.Node) plan.Node {
	if p.stopped() {
		return node
	}
	switch n := node.(type) {
	case *plan.Scan:
		p.pruneScan(n)
		return n
	case *plan.With:
		return p.pruneWith(n)
	case *plan.CTEScan:
		kept := p.positions(n.Output)
		n.Output, n.Positions = lists.Pick(n.Output, kept), lists.Pick(n.Positions, kept)
		p.readers[n.ID] = append(p.readers[n.ID], n)
	case *plan.Values:
		p.pruneValues(n)
	case *plan.Project:
		n.Items, _ = rewrite.Partition(n.Items, func(item plan.Item) bool { return p.needed[item.ID] || rewrite.IsVolatile(item.Expr) })
	case *plan.Aggregate:
		n.Calls, _ = rewrite.Partition(n.Calls, func(call plan.AggregateCall) bool { return p.needed[call.ID] })
	case *plan.Window:
		if n.Calls, _ = rewrite.Partition(n.Calls, func(call plan.WindowCall) bool { return p.needed[call.ID] }); len(n.Calls) == 0 {
			return p.prune(n.Input)
		}
	case *plan.Unnest:
		p.pruneUnnest(n)
	case *plan.Join:
		if p.addsNothing(n) {
			return p.prune(n.Left)
		}
	case *plan.SetOp:
		if n.Kind == plan.Union {
			kept := p.positions(n.Output)
			n.Output = lists.Pick(n.Output, kept)
			for i, branch := range n.Branches {
				n.Branches[i] = narrow(branch, kept)
			}
		}
	}
	p.needed.AddRead(node)
	for _, input := range positionalInputs(node) {
		p.needAll(*input)
	}
	// A dependent join's right side reads its left, so it goes first.
	for _, input := range slices.Backward(node.Inputs()) {
		*input = p.prune(*input)
	}
	return node
}

func (p pruner) needAll(node plan.Node) {
	for _, c := range node.Columns() {
		p.needed[c.ID] = true
	}
}

// positions lists where the needed columns are.
func (p pruner) positions(columns []plan.Column) []int {
	var positions []int
	for i, c := range columns {
		if p.needed[c.ID] {
			positions = append(positions, i)
		}
	}
	return positions
}

// narrow yields exactly a node's columns at some positions.
func narrow(node plan.Node, positions []int) plan.Node {
	project := rewrite.Pinned(node)
	if len(positions) < len(project.Items) && rewrite.AnyExpr(project, rewrite.IsVolatile) {
		project = rewrite.Extended(project)
	}
	project.Items = lists.Pick(project.Items, positions)
	return project
}

// addsNothing reports whether a join keeps each left row once, and nothing reads what it adds.
func (p pruner) addsNothing(join *plan.Join) bool {
	switch join.Kind {
	case plan.MarkJoin:
		return !p.needed[join.Mark.ID]
	case plan.SingleJoin, plan.LeftJoin, plan.AsOfLeftJoin:
		return len(p.positions(join.Right.Columns())) == 0 && (join.Kind != plan.LeftJoin || matchesAtMostOnce(join, p.origins))
	}
	return false
}

func scanColumns(scan *plan.Scan) []plan.ScanColumn {
	return slices.Concat(scan.Output, scan.FilterOnly)
}

func (p pruner) pruneScan(scan *plan.Scan) {
	filtered := rewrite.ColumnSet{}
	filtered.AddRead(scan)
	output, rest := rewrite.Partition(scanColumns(scan), func(c plan.ScanColumn) bool { return p.needed[c.ID] })
	scan.Output = output
	scan.FilterOnly, _ = rewrite.Partition(rest, func(c plan.ScanColumn) bool { return filtered[c.ID] })
}

// pruneUnnest drops the calls that are not read, but for one of each family.
func (p pruner) pruneUnnest(unnest *plan.Unnest) {
	kept := rewrite.ColumnSet{}
	for _, call := range unnest.Calls {
		kept[call.Family] = kept[call.Family] || p.needed[call.ID]
	}
	unnest.Calls, _ = rewrite.Partition(unnest.Calls, func(call plan.SetCall) bool {
		keep := p.needed[call.ID] || call.Family == 0 || !kept[call.Family]
		kept[call.Family] = true
		return keep
	})
}

func (p pruner) pruneValues(values *plan.Values) {
	if kept := p.positions(values.Output); len(kept) < len(values.Output) {
		values.Output = lists.Pick(values.Output, kept)
		for i, row := range values.Rows {
			values.Rows[i] = lists.Pick(row, kept)
		}
	}
}

// pruneWith keeps the columns of the definition that any reader needs.
func (p pruner) pruneWith(with *plan.With) plan.Node {
	with.Body = p.prune(with.Body)
	readers := p.readers[with.ID]
	if len(readers) == 0 {
		return with.Body
	}
	var kept []int
	for _, reader := range readers {
		kept = append(kept, reader.Positions...)
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	for _, reader := range readers {
		for i, position := range reader.Positions {
			reader.Positions[i], _ = slices.BinarySearch(kept, position)
		}
	}
	with.Definition = narrow(with.Definition, kept)
	p.needAll(with.Definition)
	with.Definition = p.prune(with.Definition)
	return with
}
