package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// pending is a node whose columns an expression reads, and that still lacks its
// first input: a subquery's Join, or the Project of a value computed once.
type pending struct {
	node plan.Node
	// after are the arguments of an inlined function, whose own subqueries come first.
	after  []expr.Expr
	placed bool
}

// waiting returns the node that has yet to be placed for e, or nil.
func (b *Binder) waiting(e expr.Expr) *pending {
	if ref, ok := e.(*expr.Column); ok {
		if p := b.pending[ref.ID]; p != nil && !p.placed {
			return p
		}
	}
	return nil
}

func (b *Binder) hasPending(e expr.Expr) bool {
	return len(b.pending) > 0 && expr.Contains(e, func(e expr.Expr) bool { return b.waiting(e) != nil })
}

// stack puts a node on an input, with all that its expressions need in between.
func (b *Binder) stack(node, input plan.Node) plan.Node {
	*node.Inputs()[0] = b.supply(input, node.Exprs()...)
	return node
}

// supply extends a plan with the subqueries and set-returning calls of some expressions.
func (b *Binder) supply(input plan.Node, exprs ...*expr.Expr) plan.Node {
	for _, e := range exprs {
		expr.Walk(*e, func(e expr.Expr) bool {
			if p := b.waiting(e); p != nil {
				input = b.place(p, input)
			}
			return len(b.pending) > 0
		})
	}
	return b.expandSets(input, exprs)
}

func (b *Binder) place(p *pending, input plan.Node) plan.Node {
	p.placed = true
	b.stack(p.node, b.supply(input, pointers(p.after)...))
	if project, ok := p.node.(*plan.Project); ok {
		project.Items = append(plan.PassThrough(project.Input.Columns()), project.Items...)
	}
	return p.node
}

func returnsSet(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && call.Func.ReturnsSet()
}

// expandSets replaces set-returning calls with columns. Calls at the same depth of nesting run in lockstep.
func (b *Binder) expandSets(input plan.Node, exprs []*expr.Expr) plan.Node {
	for slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return expr.Contains(*e, returnsSet) }) {
		unnest := &plan.Unnest{Input: input}
		var calls expr.Set
		columns := map[expr.Expr]expr.Expr{}
		var extract func(e expr.Expr) expr.Expr
		extract = func(e expr.Expr) expr.Expr {
			if outer := expr.MapChildren(e, extract); outer != e || !returnsSet(e) {
				return outer
			}
			number, _ := calls.Add(e)
			if !isVolatileExpr(e) {
				e = calls.Items[number]
			}
			if columns[e] == nil {
				call := b.setCall(e.(*expr.Call))
				unnest.Calls = append(unnest.Calls, call)
				columns[e] = call.Ref()
			}
			return columns[e]
		}
		for _, e := range exprs {
			*e = extract(*e)
		}
		input = unnest
	}
	return input
}

func (b *Binder) setCall(call *expr.Call) plan.SetCall {
	return plan.SetCall{Column: b.IDs.NewColumn(call.Func.Name, call.Typ), Function: call.Func, Args: slices.Clone(call.Args)}
}

func (s *scope) where(written sql.Expr) error {
	if written == nil {
		return nil
	}
	defer s.enter(place{clause: "WHERE"})()
	condition, err := s.condition(written, "WHERE")
	if err == nil {
		s.from.Node = s.filter(s.from.Node, condition)
	}
	return err
}

// filter applies the plain conjuncts first, so that subqueries see only the rows that pass them.
func (b *Binder) filter(input plan.Node, condition expr.Expr) plan.Node {
	var plain, withSubqueries []expr.Expr
	for _, term := range expr.Conjuncts(condition) {
		if b.hasPending(term) {
			withSubqueries = append(withSubqueries, term)
		} else {
			plain = append(plain, term)
		}
	}
	if plain != nil {
		input = &plan.Filter{Input: input, Predicate: expr.AllOf(plain...)}
	}
	for _, term := range withSubqueries {
		if p := b.semiJoin(term); p != nil {
			input = b.place(p, input)
		} else {
			input = b.stack(&plan.Filter{Predicate: term}, input)
		}
	}
	return input
}

// semiJoin turns the mark join of a conjunct that is IN, EXISTS or NOT EXISTS into
// a join that filters. NOT IN keeps its mark, because a NULL on either side decides it.
func (b *Binder) semiJoin(term expr.Expr) *pending {
	kind := plan.SemiJoin
	if not, ok := term.(*expr.Not); ok {
		term, kind = not.Arg, plan.AntiJoin
	}
	p := b.waiting(term)
	if p == nil {
		return nil
	}
	join, ok := p.node.(*plan.Join)
	if !ok || join.Kind != plan.MarkJoin || join.Condition != nil || kind == plan.AntiJoin && join.Test != nil {
		return nil
	}
	*join = plan.Join{Kind: kind, Right: join.Right, Dependent: join.Dependent, Condition: join.Test}
	return p
}

// eachExpr visits the expressions of a plan, in which an input may still be missing.
func eachExpr(node plan.Node, visit func(*expr.Expr)) {
	for _, e := range node.Exprs() {
		visit(e)
	}
	for _, input := range node.Inputs() {
		if *input != nil {
			eachExpr(*input, visit)
		}
	}
}

// reads reports whether a plan, or one that it waits for, reads any of the columns.
func (b *Binder) reads(node plan.Node, columns map[expr.ColumnID]bool) (found bool) {
	visited := map[plan.Node]bool{node: true}
	var visit func(e *expr.Expr)
	visit = func(e *expr.Expr) {
		found = found || expr.Contains(*e, func(e expr.Expr) bool {
			if p := b.waiting(e); p != nil && !visited[p.node] {
				visited[p.node] = true
				eachExpr(p.node, visit)
			}
			ref, ok := e.(*expr.Column)
			return found || ok && columns[ref.ID]
		})
	}
	eachExpr(node, visit)
	return found
}

func columnSet(node plan.Node) map[expr.ColumnID]bool {
	set := map[expr.ColumnID]bool{}
	for _, c := range node.Columns() {
		set[c.ID] = true
	}
	return set
}
