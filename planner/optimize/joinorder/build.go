package joinorder

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

func (g *graph) leaf(i int) *tree {
	t := &tree{size: 1, relations: only(i), relation: &g.relations[i], rows: cost.Rows(g.relations[i].node)}
	for _, c := range g.classes {
		if c.relations.meets(t.relations) {
			t.neighbours = t.neighbours.union(c.relations)
		}
	}
	for _, p := range g.predicates {
		if p.reads.meets(t.relations) {
			t.neighbours = t.neighbours.union(p.reads)
		}
	}
	return t
}

// keys equates, for each class on both sides of a join, one member from each.
func (g *graph) keys(t *tree) []plan.JoinKey {
	var spanning []*class
	for _, c := range g.classes {
		if c.relations.meets(t.left.relations) && c.relations.meets(t.right.relations) {
			spanning = append(spanning, c)
		}
	}
	keys := make([]plan.JoinKey, len(spanning))
	for i, c := range spanning {
		keys[i] = plan.JoinKey{Left: g.representative(c, t.left, spanning), Right: g.representative(c, t.right, spanning)}
	}
	return keys
}

// representative prefers the relation with the most keys of the join, which may
// form its composite key, and then the largest, which gains most from a filter.
func (g *graph) representative(c *class, side *tree, spanning []*class) expr.Expr {
	var best *expr.Column
	bestKeys, bestRows := 0, 0.0
	for _, member := range c.members {
		if !side.relations.has(member.owner) {
			continue
		}
		keys := 0
		rows := cost.Rows(g.relations[member.owner].node)
		for _, other := range spanning {
			if other.relations.has(member.owner) {
				keys++
			}
		}
		if keys > bestKeys || keys == bestKeys && rows > bestRows {
			best, bestKeys, bestRows = member.column, keys, rows
		}
	}
	return best
}

// due lists the predicates that a tree is the first to have all the columns for.
func (g *graph) due(t *tree) []expr.Expr {
	applies := func(p predicate, t *tree) bool { return t != nil && t.pending() == nil && t.relations.covers(p.reads) }
	var due []expr.Expr
	for _, p := range g.predicates {
		if applies(p, t) && !applies(p, t.left) && !applies(p, t.right) {
			due = append(due, p.expr)
		}
	}
	return due
}

func (g *graph) estimate(t *tree) float64 {
	if a := t.right.pending(); a != nil {
		rows := g.model.JoinRows(a.join.Kind, t.left.rows, t.right.rows, a.keys, a.rest)
		return max(1, rows*g.model.Selectivity(&expr.And{Args: g.due(t)}))
	}
	keys := g.keys(t)
	var rest []expr.Expr
	for _, e := range g.due(t) {
		if key, ok := g.asKey(e, t); ok {
			keys = append(keys, key)
		} else {
			rest = append(rest, e)
		}
	}
	return g.model.JoinRows(plan.InnerJoin, t.left.rows, t.right.rows, keys, rest)
}

// asKey reads an equality between expressions of the two sides.
func (g *graph) asKey(e expr.Expr, t *tree) (plan.JoinKey, bool) {
	compare, ok := e.(*expr.Compare)
	if !ok || compare.Op != expr.Eq && compare.Op != expr.NotDistinct {
		return plan.JoinKey{}, false
	}
	a := g.readBy(compare.Left)
	b := g.readBy(compare.Right)
	left := t.left.relations
	return plan.JoinKey{Left: compare.Left, Right: compare.Right}, left.covers(a) && !left.meets(b) || left.covers(b) && !left.meets(a)
}

func (g *graph) build(t *tree) plan.Node {
	var node plan.Node
	switch {
	case t.relation != nil:
		node = rewrite.Filtered(t.relation.node, append(g.equalitiesWithin(t.relations), g.due(t)...)...)
	case t.right.pending() != nil:
		// It is a copy, as the model knows the original by its old inputs.
		join := new(*t.right.pending().join)
		join.Left = g.build(t.left)
		join.Right = t.right.relation.node
		node = rewrite.Filtered(join, g.due(t)...)
	default:
		var conjuncts []expr.Expr
		for _, key := range g.keys(t) {
			conjuncts = append(conjuncts, &expr.Compare{Op: expr.Eq, Left: key.Left, Right: key.Right})
		}
		condition := rewrite.Conjunction(append(conjuncts, g.due(t)...)...)
		node = &plan.Join{Kind: plan.InnerJoin, Left: g.build(t.left), Right: g.build(t.right), Condition: condition}
	}
	node.Estimated().EstimatedRows = t.rows
	return node
}

// equalitiesWithin equates the members of a class that one relation holds, since a join equates only one of them.
func (g *graph) equalitiesWithin(relation set) []expr.Expr {
	var equalities []expr.Expr
	for _, c := range g.classes {
		if !c.relations.meets(relation) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(c.members), func(m member) bool { return !relation.has(m.owner) })
		for i := 1; i < len(own); i++ {
			equalities = append(equalities, &expr.Compare{Op: expr.Eq, Left: own[0].column, Right: own[i].column})
		}
	}
	return equalities
}
