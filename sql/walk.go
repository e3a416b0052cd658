package sql

// Walk calls visit for e and, wherever it returns true, for the expressions
// within. It does not enter subqueries. A nil e is passed over.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	for _, child := range children(e) {
		Walk(child, visit)
	}
}

// children lists the direct operands of e, of which some may be nil.
func children(e Expr) []Expr {
	switch e := e.(type) {
	case *Star:
		return []Expr{e.Record}
	case *Unary:
		return []Expr{e.Operand}
	case *Binary:
		return []Expr{e.Left, e.Right}
	case *And:
		return e.Terms
	case *Or:
		return e.Terms
	case *Not:
		return []Expr{e.Operand}
	case *Is:
		return []Expr{e.Operand}
	case *IsDistinct:
		return []Expr{e.Left, e.Right}
	case *Between:
		return []Expr{e.Operand, e.Low, e.High}
	case *In:
		return append([]Expr{e.Operand}, e.List...)
	case *Like:
		return []Expr{e.Operand, e.Pattern, e.Escape}
	case *Quantified:
		return []Expr{e.Left, e.Array}
	case *Array:
		return e.Elements
	case *Row:
		return e.Fields
	case *Case:
		all := []Expr{e.Operand}
		for _, when := range e.Whens {
			all = append(all, when.Condition, when.Result)
		}
		return append(all, e.Else)
	case *Cast:
		return []Expr{e.Operand}
	case *Collate:
		return []Expr{e.Operand}
	case *Subscript:
		return []Expr{e.Operand, e.Index}
	case *Slice:
		return []Expr{e.Operand, e.Low, e.High}
	case *Field:
		return []Expr{e.Operand}
	case *Call:
		return callChildren(e)
	}
	return nil
}

func callChildren(call *Call) []Expr {
	all := append([]Expr(nil), call.Args...)
	for _, arg := range call.Named {
		all = append(all, arg.Value)
	}
	all = appendSortKeys(appendSortKeys(all, call.OrderBy), call.WithinGroup)
	all = append(all, call.Filter)
	if window := call.Over; window != nil {
		all = appendSortKeys(append(all, window.PartitionBy...), window.OrderBy)
		if window.Frame != nil {
			all = append(all, window.Frame.Start.Offset, window.Frame.End.Offset)
		}
	}
	return all
}

func appendSortKeys(all []Expr, items []OrderItem) []Expr {
	for _, item := range items {
		all = append(all, item.Expr)
	}
	return all
}
