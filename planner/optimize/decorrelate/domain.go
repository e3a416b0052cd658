package decorrelate

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// subquery is the right side of one dependent join, while it is given bindings.
type subquery struct {
	*decorrelator
	outer    []plan.Column
	outerSet rewrite.ColumnSet
	left     []plan.Column
	// guards are the join's conditions on the left row alone. The domain leaves out rows that fail them.
	guards []expr.Expr
	// harmless says that computing rows for values outside the domain cannot be noticed.
	harmless bool
	// shared names the left side once a domain reads it.
	shared plan.CTEID
	// boundCTEs gives, for each CTE that carries bindings, the position of the first.
	boundCTEs map[plan.CTEID]int
}

// bound is a relation with the rows for every value of the outer columns, which
// it holds in bindings. It may have rows for other values too.
type bound struct {
	node     plan.Node
	bindings []plan.Column
}

func (d *decorrelator) newSubquery(join *plan.Join, outer []plan.Column) *subquery {
	s := &subquery{decorrelator: d, outer: outer, outerSet: rewrite.SetOf(outer), left: join.Left.Columns(), boundCTEs: map[plan.CTEID]int{}}
	s.guards, _ = rewrite.Partition(expr.Conjuncts(join.Condition), rewrite.SetOf(s.left).Determines)
	s.harmless = !rewrite.AnyNode(join.Right, mayBeNoticed)
	return s
}

func mayBeNoticed(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.RecursiveUnion, *plan.Unnest:
		return true
	case *plan.Join:
		if node.Kind == plan.SingleJoin {
			return true
		}
	case *plan.Scan:
		// Its filters see every row, with a domain or without.
		return false
	}
	return rewrite.AnyExpr(node, func(e expr.Expr) bool { return !rewrite.IsHarmless(e) })
}

// isCorrelated reports whether a node's rows depend on the outer columns.
func (s *subquery) isCorrelated(node plan.Node) bool {
	return rewrite.AnyNode(node, func(node plan.Node) bool {
		if scan, ok := node.(*plan.CTEScan); ok {
			_, isBound := s.boundCTEs[scan.ID]
			return isBound
		}
		return rewrite.AnyExpr(node, s.outerSet.Touches)
	})
}

func (s *subquery) scanLeft(output []plan.Column) *plan.CTEScan {
	return rewrite.ScanOf(s.shared, "outer", output)
}

// domain yields the distinct values of the outer columns.
func (s *subquery) domain() bound {
	if s.shared == 0 {
		s.shared = s.ids.NewCTE()
	}
	scan := s.scanLeft(rewrite.Fresh(s.ids, s.left))
	renaming := rewrite.Renaming(s.left, scan.Output)
	distinct := &plan.Aggregate{Input: rewrite.Filtered(scan, rewrite.SubstituteAll(s.guards, renaming)...)}
	for _, c := range s.outer {
		distinct.Groups = append(distinct.Groups, plan.Item{Column: s.ids.NewColumn(c.Name, c.Type), Expr: renaming[c.ID]})
	}
	return bound{distinct, distinct.Columns()}
}

// withDomain finishes the join, computing its left side once if domains read it too.
func (s *subquery) withDomain(join *plan.Join, finish func(left plan.Node) plan.Node) plan.Node {
	if s.shared == 0 {
		return finish(join.Left)
	}
	definition := rewrite.Pinned(rewrite.Clone(join.Left, s.ids))
	return &plan.With{ID: s.shared, Name: "outer", Definition: definition, Body: finish(s.scanLeft(s.left)), Materialized: true}
}

// match equates two lists of bindings. Only a domain can put NULL among them.
func (s *subquery) match(left, right []plan.Column) expr.Expr {
	op := expr.Eq
	if s.shared != 0 {
		op = expr.NotDistinct
	}
	return equate(op, left, right)
}

func equate(op expr.CompareOp, left, right []plan.Column) expr.Expr {
	equalities := make([]expr.Expr, len(left))
	for i := range left {
		equalities[i] = &expr.Compare{Op: op, Left: left[i].Ref(), Right: right[i].Ref()}
	}
	return expr.AllOf(equalities...)
}

// bindByEquality binds an uncorrelated input through a filter that equates each
// outer column with one of its expressions. It reports whether there is one for each.
func (s *subquery) bindByEquality(filter *plan.Filter) (bound, bool) {
	if !s.harmless || s.isCorrelated(filter.Input) {
		return bound{}, false
	}
	inner := rewrite.ColumnsOf(filter.Input)
	conjuncts := expr.Conjuncts(filter.Predicate)
	items := plan.PassThrough(rewrite.Fresh(s.ids, s.outer))
	for i, c := range s.outer {
		found := slices.IndexFunc(conjuncts, func(conjunct expr.Expr) bool {
			key, ok := rewrite.AsKey(conjunct, s.outerSet.Side(), inner.Side())
			items[i].Expr = key.Right
			return ok && !key.NullsEqual && expr.Equal(key.Left, c.Ref()) && key.Right.Type().Equal(c.Type) && rewrite.EqualMeansSame(c.Type)
		})
		if found < 0 {
			return bound{}, false
		}
		conjuncts[found] = &expr.IsNull{Arg: items[i].Expr, Negated: true}
	}
	project := rewrite.Extended(filter.Input, items...)
	bindings := project.Columns()[len(inner):]
	return bound{rewrite.Filtered(project, rewrite.SubstituteAll(conjuncts, rewrite.Renaming(s.outer, bindings))...), bindings}, true
}
