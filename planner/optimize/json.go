package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin/jsonfn"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxLiftedWidth is how many columns a scan may yield and still give up filters, which spare it their decoding.
const maxLiftedWidth = 4

// pickJSONPaths reads each JSON document in one pass for all the paths that a node and the filters
// directly under it want. That pass cannot fail, so it may come early: errors stay with the accesses.
func (o *optimizer) pickJSONPaths(root plan.Node) plan.Node {
	if !rewrite.AnyNode(root, func(node plan.Node) bool { return rewrite.AnyExpr(node, readsDocument) }) {
		return root
	}
	return o.pickIn(root)
}

func (o *optimizer) pickIn(node plan.Node) plan.Node {
	var own []*expr.Expr
	input := &node
	switch node.(type) {
	case *plan.Values:
		return node
	case *plan.Project, *plan.Aggregate, *plan.Unnest:
		own = node.Exprs()
		input = node.Inputs()[0]
	}
	liftCasts(node)
	o.sharePicks(input, own)
	for _, e := range node.Exprs() {
		*e = pickedAlone(*e)
	}
	for _, input := range node.Inputs() {
		*input = o.pickIn(*input)
	}
	return node
}

func pickedAlone(e expr.Expr) expr.Expr {
	if a, ok := jsonfn.AccessOf(e); ok {
		return jsonfn.Picked(jsonfn.Pick(pickedAlone(a.Document), []jsonfn.Access{a}), 0, a)
	}
	return expr.MapChildren(e, pickedAlone)
}

// sharePicks puts a document's pass before the first of the input's filters, or of the
// expressions above them, that reads it in every row.
func (o *optimizer) sharePicks(input *plan.Node, above []*expr.Expr) {
	filters, rebuild := liftableFilters(*input)
	var readers []*expr.Expr
	for i := range filters {
		readers = append(readers, &filters[i])
	}
	readers = append(readers, above...)
	documents := collectAccesses(readers)
	if !slices.ContainsFunc(documents.uses, func(uses int) bool { return uses > 1 }) {
		return
	}
	// Once turned to a pass, a filter no longer names its document, which the input has to yield.
	asWritten := slices.Clone(filters)
	var node plan.Node
	applied := 0
	for i := range readers {
		before := min(i, len(filters))
		for _, item := range o.takePicks(documents, *readers[i], readers[before:]) {
			if node == nil {
				node = rebuild(filters[:before], asWritten[before:])
			} else {
				node = rewrite.Filtered(node, filters[applied:before]...)
			}
			applied = before
			node = rewrite.Extended(node, item)
		}
	}
	if node != nil {
		*input = rewrite.Filtered(node, filters[applied:]...)
	}
}

// liftableFilters returns those of a node's conjuncts that may move above it, and a function that makes the node without some.
func liftableFilters(node plan.Node) ([]expr.Expr, func(kept, lifted []expr.Expr) plan.Node) {
	switch n := node.(type) {
	case *plan.Filter:
		if first, rest := beforeDocuments(expr.Conjuncts(n.Predicate)); len(rest) > 0 && !rewrite.IsVolatile(n.Predicate) {
			return rest, func(kept, _ []expr.Expr) plan.Node { return rewrite.Filtered(n.Input, slices.Concat(first, kept)...) }
		}
	case *plan.Scan:
		if first, rest := beforeDocuments(n.Filters); len(rest) > 0 && losesNothing(n, rest) {
			return rest, func(kept, lifted []expr.Expr) plan.Node {
				read := expr.Columns(lifted...)
				moved, stay := rewrite.Partition(n.FilterOnly, func(c plan.ScanColumn) bool { return slices.Contains(read, c.ID) })
				n.Output = slices.Concat(n.Output, moved)
				n.FilterOnly = stay
				n.Filters = slices.Concat(first, kept)
				return n
			}
		}
	}
	return nil, func(_, _ []expr.Expr) plan.Node { return node }
}

// beforeDocuments divides conjuncts into those that can come before any that reads a document, and the rest.
func beforeDocuments(conjuncts []expr.Expr) (first, rest []expr.Expr) {
	for _, e := range conjuncts {
		if !readsDocument(e) && (len(rest) == 0 || rewrite.IsHarmless(e)) {
			first = append(first, e)
		} else {
			rest = append(rest, e)
		}
	}
	return first, rest
}

func readsDocument(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		_, ok := jsonfn.AccessOf(e)
		return ok
	})
}

// losesNothing reports whether a scan would skip no less without some filters.
func losesNothing(scan *plan.Scan, filters []expr.Expr) bool {
	files, ok := scan.Source.(plan.FileSource)
	if !ok || scan.Limit > 0 || scan.Order != nil || len(scan.Output) > maxLiftedWidth {
		return false
	}
	accessed := rewrite.ColumnSet{}
	for _, filter := range filters {
		expr.Walk(filter, func(e expr.Expr) bool {
			if a, ok := jsonfn.AccessOf(e); ok {
				for _, id := range expr.Columns(a.Document) {
					accessed[id] = true
				}
			}
			return true
		})
	}
	isPerFile := func(c plan.ScanColumn) bool {
		if !accessed[c.ID] {
			return false
		}
		values, err := files.PerFile(c.Field)
		return values != nil || err != nil
	}
	return accessed.Covers(expr.AllOf(filters...)) && !slices.ContainsFunc(scanColumns(scan), isPerFile)
}

// documents numbers those that may be read early, and counts the accesses to each.
type documents struct {
	expr.Set
	uses []int
}

func collectAccesses(readers []*expr.Expr) *documents {
	d := &documents{}
	for _, reader := range readers {
		expr.Walk(*reader, func(e expr.Expr) bool {
			a, ok := jsonfn.AccessOf(e)
			if ok && rewrite.IsHarmless(a.Document) {
				number, added := d.Add(a.Document)
				if added {
					d.uses = append(d.uses, 0)
				}
				d.uses[number]++
			}
			return !ok
		})
	}
	return d
}

// takePicks returns a column for each shared document that e reads in every row, and turns the readers to it.
func (o *optimizer) takePicks(d *documents, e expr.Expr, readers []*expr.Expr) (items []plan.Item) {
	for _, document := range alwaysRead(nil, e) {
		if number := d.Index(document); number >= 0 && d.uses[number] > 1 {
			d.uses[number] = 0
			items = append(items, o.pickFor(document, readers))
		}
	}
	return items
}

// alwaysRead appends the documents that e reads whatever their row holds.
func alwaysRead(documents []expr.Expr, e expr.Expr) []expr.Expr {
	if a, ok := jsonfn.AccessOf(e); ok {
		return append(documents, a.Document)
	}
	children := expr.Children(e)
	switch e.(type) {
	case *expr.Case, *expr.And, *expr.Or, *expr.Coalesce:
		children = children[:min(len(children), 1)]
	}
	for _, child := range children {
		documents = alwaysRead(documents, child)
	}
	return documents
}

func (o *optimizer) pickFor(document expr.Expr, readers []*expr.Expr) plan.Item {
	var accesses []jsonfn.Access
	positions := map[string]int{}
	replaceAccesses(readers, document, func(e expr.Expr, a jsonfn.Access) expr.Expr {
		if _, known := positions[a.Label()]; !known {
			positions[a.Label()] = len(accesses)
			accesses = append(accesses, a)
		}
		return e
	})
	picks := jsonfn.Pick(document, accesses)
	column := o.ids.NewColumn("paths", picks.Type())
	replaceAccesses(readers, document, func(_ expr.Expr, a jsonfn.Access) expr.Expr {
		return jsonfn.Picked(column.Ref(), positions[a.Label()], a)
	})
	return plan.Item{Column: column, Expr: picks}
}

func replaceAccesses(readers []*expr.Expr, document expr.Expr, replace func(expr.Expr, jsonfn.Access) expr.Expr) {
	var visit func(expr.Expr) expr.Expr
	visit = func(e expr.Expr) expr.Expr {
		if a, ok := jsonfn.AccessOf(e); ok && expr.Equal(a.Document, document) {
			return replace(e, a)
		}
		return expr.MapChildren(e, visit)
	}
	for _, reader := range readers {
		*reader = visit(*reader)
	}
}
