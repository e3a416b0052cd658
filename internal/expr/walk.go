package expr

import "slices"

// Children lists e's operands in order. The caller must not change the slice.
func Children(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *And:
		return e.Args
	case *Or:
		return e.Args
	case *Coalesce:
		return e.Args
	case *Cast:
		return []Expr{e.Arg}
	case *Not:
		return []Expr{e.Arg}
	case *IsNull:
		return []Expr{e.Arg}
	case *Field:
		return []Expr{e.Arg}
	case *Compare:
		return []Expr{e.Left, e.Right}
	case *InList:
		return append([]Expr{e.Arg}, e.List...)
	case *Case:
		children := make([]Expr, 0, 2*len(e.Whens)+1)
		for _, when := range e.Whens {
			children = append(children, when.Condition, when.Result)
		}
		return append(children, e.Else)
	}
	return nil
}

// WithChildren returns a copy of e that has other operands, in the order of Children.
func WithChildren(e Expr, children []Expr) Expr {
	switch e := e.(type) {
	case *Call:
		return &Call{e.Func, children, e.Typ}
	case *And:
		return &And{children}
	case *Or:
		return &Or{children}
	case *Coalesce:
		return &Coalesce{children}
	case *Cast:
		return &Cast{children[0], e.To, e.Mode}
	case *Not:
		return &Not{children[0]}
	case *IsNull:
		return &IsNull{children[0], e.Negated}
	case *Field:
		return &Field{children[0], e.Index}
	case *Compare:
		return &Compare{e.Op, children[0], children[1]}
	case *InList:
		return &InList{children[0], children[1:], e.Negated}
	case *Case:
		whens := make([]When, len(children)/2)
		for i := range whens {
			whens[i] = When{children[2*i], children[2*i+1]}
		}
		return &Case{whens, children[len(children)-1]}
	}
	return e
}

// MapChildren replaces each operand of e. It returns e itself if none changes.
func MapChildren(e Expr, replace func(Expr) Expr) Expr {
	children := Children(e)
	var changed []Expr
	for i, child := range children {
		if replaced := replace(child); replaced != child {
			if changed == nil {
				changed = slices.Clone(children)
			}
			changed[i] = replaced
		}
	}
	if changed == nil {
		return e
	}
	return WithChildren(e, changed)
}

// anyChild reports whether one of e's operands matches, without the list that Children may make.
func anyChild(e Expr, matches func(Expr) bool) bool {
	switch e := e.(type) {
	case *Column, *Constant:
		return false
	case *Cast:
		return matches(e.Arg)
	case *Compare:
		return matches(e.Left) || matches(e.Right)
	case *InList:
		return matches(e.Arg) || slices.ContainsFunc(e.List, matches)
	}
	return slices.ContainsFunc(Children(e), matches)
}

// Walk visits e and then, if visit returns true, its operands.
func Walk(e Expr, visit func(Expr) bool) {
	if visit(e) {
		anyChild(e, func(child Expr) bool {
			Walk(child, visit)
			return false
		})
	}
}

// Rewrite replaces every node, operands first. Unchanged subtrees are shared.
func Rewrite(e Expr, replace func(Expr) Expr) Expr {
	return replace(MapChildren(e, func(child Expr) Expr { return Rewrite(child, replace) }))
}

// Contains reports whether any node of e matches.
func Contains(e Expr, matches func(Expr) bool) bool {
	return matches(e) || anyChild(e, func(child Expr) bool { return Contains(child, matches) })
}

// IsLargerThan reports whether a tree has more than some nodes, and visits no more than those.
func IsLargerThan(e Expr, nodes int) bool {
	return Contains(e, func(Expr) bool {
		nodes--
		return nodes < 0
	})
}

// Columns lists the columns that the expressions read, in ascending order without repeats.
func Columns(exprs ...Expr) []ColumnID {
	var ids []ColumnID
	for _, e := range exprs {
		Walk(e, func(e Expr) bool {
			if column, ok := e.(*Column); ok {
				ids = append(ids, column.ID)
			}
			return true
		})
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Substitute replaces the columns that have an entry.
func Substitute(e Expr, replacements map[ColumnID]Expr) Expr {
	if len(replacements) == 0 {
		return e
	}
	return Rewrite(e, func(e Expr) Expr {
		if column, ok := e.(*Column); ok && replacements[column.ID] != nil {
			return replacements[column.ID]
		}
		return e
	})
}

// Conjuncts splits nested ANDs. Nil and TRUE have none.
func Conjuncts(e Expr) []Expr { return appendTerms(nil, e, true) }

// Disjuncts splits nested ORs. Nil and FALSE have none.
func Disjuncts(e Expr) []Expr { return appendTerms(nil, e, false) }

// appendTerms flattens AND, whose neutral operand is TRUE, or OR, whose is FALSE.
func appendTerms(terms []Expr, e Expr, neutral bool) []Expr {
	_, isAnd := e.(*And)
	_, isOr := e.(*Or)
	switch {
	case e == nil || IsBool(e, neutral):
	case isAnd && neutral, isOr && !neutral:
		for _, arg := range Children(e) {
			terms = appendTerms(terms, arg, neutral)
		}
	default:
		terms = append(terms, e)
	}
	return terms
}

// AllOf joins boolean expressions into one flat AND, which is TRUE for none.
func AllOf(args ...Expr) Expr { return junction(&And{args}, true) }

// AnyOf joins boolean expressions into one flat OR, which is FALSE for none.
func AnyOf(args ...Expr) Expr { return junction(&Or{args}, false) }

func junction(e Expr, neutral bool) Expr {
	switch terms := appendTerms(nil, e, neutral); len(terms) {
	case 0:
		return Bool(neutral)
	case 1:
		return terms[0]
	default:
		return WithChildren(e, terms)
	}
}
