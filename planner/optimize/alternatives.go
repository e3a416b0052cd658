package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	maxAlternatives = 8
	// minAlternativeRows is from how many rows on each side several hash joins beat testing every pair.
	minAlternativeRows = 100
)

// joinEachAlternative turns a join on a.x = b.x OR a.y = b.y, which has no key, into a hash join for each equality.
func (o *optimizer) joinEachAlternative(root plan.Node) plan.Node {
	if !rewrite.AnyNode(root, isJoinWithOr) {
		return root
	}
	origins := cost.Estimate(root, o.stopped).Origins
	found := map[plan.Node]*alternatives{}
	o.walk(root, func(node plan.Node) bool {
		if isJoinWithOr(node) {
			found[node] = o.alternativesOf(node.(*plan.Join), origins)
		}
		return true
	})
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		if a := found[node]; a != nil {
			return a.plan()
		}
		return node
	})
}

func isJoinWithOr(node plan.Node) bool {
	join, ok := node.(*plan.Join)
	if !ok || join.Condition == nil || join.Test != nil || len(join.Keys) > 0 {
		return false
	}
	return (join.Kind == plan.InnerJoin || join.Kind == plan.LeftJoin || asksExistence(join.Kind)) &&
		slices.ContainsFunc(expr.Conjuncts(join.Condition), func(e expr.Expr) bool { return len(expr.Disjuncts(e)) > 1 })
}

// alternatives is a join whose condition is (one of ways) AND rest. The ways are harmless, and each has a key.
type alternatives struct {
	*optimizer
	join       *plan.Join
	ways, rest []expr.Expr
}

func (o *optimizer) alternativesOf(join *plan.Join, origins *rewrite.Origins) *alternatives {
	left, right := origins.Of(join.Left), origins.Of(join.Right)
	lacksKey := func(e expr.Expr) bool {
		return !slices.ContainsFunc(expr.Conjuncts(e), func(conjunct expr.Expr) bool {
			_, isKey := rewrite.AsKey(conjunct, left, right)
			return isKey
		})
	}
	if !lacksKey(join.Condition) || rewrite.IsVolatile(join.Condition) || min(cost.Rows(join.Left), cost.Rows(join.Right)) < minAlternativeRows {
		return nil
	}
	conjuncts := expr.Conjuncts(join.Condition)
	for i, conjunct := range conjuncts {
		ways := expr.Disjuncts(conjunct)
		if len(ways) > 1 && len(ways) <= maxAlternatives && rewrite.IsHarmless(conjunct) && !slices.ContainsFunc(ways, lacksKey) {
			return &alternatives{o, join, ways, slices.Concat(conjuncts[:i], conjuncts[i+1:])}
		}
	}
	return nil
}

// keptSide is an input that is computed once, for several joins.
type keptSide struct {
	with    *plan.With
	columns []plan.Column
}

func (a *alternatives) keep(side plan.Node) keptSide {
	definition := rewrite.Clone(rewrite.Extended(side), a.ids)
	return keptSide{&plan.With{ID: a.ids.NewCTE(), Name: "joined", Definition: definition, Materialized: true}, side.Columns()}
}

// read returns the side with columns of its own, which it adds to a renaming.
func (a *alternatives) read(side keptSide, renaming rewrite.Replacements) plan.Node {
	columns := rewrite.Fresh(a.ids, side.columns)
	for i, c := range side.columns {
		renaming[c.ID] = columns[i].Ref()
	}
	return rewrite.ScanOf(side.with.ID, side.with.Name, columns)
}

func (a *alternatives) joinOn(way expr.Expr, kind plan.JoinKind, left plan.Node, right keptSide, renaming rewrite.Replacements) *plan.Join {
	join := &plan.Join{Kind: kind, Left: left, Right: a.read(right, renaming)}
	join.Condition = expr.Substitute(rewrite.Conjunction(append([]expr.Expr{way}, a.rest...)...), renaming)
	return join
}

func (a *alternatives) plan() plan.Node {
	right := a.keep(a.join.Right)
	switch a.join.Kind {
	case plan.AntiJoin:
		right.with.Body = a.unmatched(a.join.Left, right, rewrite.Replacements{})
	case plan.SemiJoin:
		marked, matches := a.marked(right)
		right.with.Body = rewrite.Filtered(marked, matches)
	case plan.MarkJoin:
		marked, matches := a.marked(right)
		right.with.Body = rewrite.Extended(marked, plan.Item{Column: a.join.Mark, Expr: matches})
	default:
		left := a.keep(a.join.Left)
		left.with.Body = a.pairs(left, right)
		right.with.Body = left.with
	}
	return right.with
}

func (a *alternatives) unmatched(rows plan.Node, right keptSide, renaming rewrite.Replacements) plan.Node {
	for _, way := range a.ways {
		rows = a.joinOn(way, plan.AntiJoin, rows, right, renaming)
	}
	return rows
}

// marked returns the left rows with a mark for each way, and the test that one is true.
func (a *alternatives) marked(right keptSide) (rows plan.Node, matches expr.Expr) {
	rows = a.join.Left
	var marks []expr.Expr
	for _, way := range a.ways {
		join := a.joinOn(way, plan.MarkJoin, rows, right, rewrite.Replacements{})
		join.Mark = a.ids.NewColumn("matches", vector.BoolType)
		marks = append(marks, join.Mark.Ref())
		rows = join
	}
	return rows, expr.AnyOf(marks...)
}

// pairs yields each pair under the first way that is true of it, and for a left join then the rows without one.
func (a *alternatives) pairs(left, right keptSide) plan.Node {
	union := &plan.SetOp{Kind: plan.Union, All: true, Output: a.join.Columns()}
	var notEarlier []expr.Expr
	for _, way := range a.ways {
		renaming := rewrite.Replacements{}
		first := rewrite.Conjunction(append([]expr.Expr{way}, notEarlier...)...)
		union.Branches = append(union.Branches, rewrite.Extended(a.joinOn(first, plan.InnerJoin, a.read(left, renaming), right, renaming)))
		notEarlier = append(notEarlier, &expr.Not{Arg: &expr.Coalesce{Args: []expr.Expr{way, expr.Bool(false)}}})
	}
	if a.join.Kind == plan.LeftJoin {
		padding := plan.PassThrough(rewrite.Fresh(a.ids, right.columns))
		for i := range padding {
			padding[i].Expr = expr.Null(padding[i].Type)
		}
		renaming := rewrite.Replacements{}
		union.Branches = append(union.Branches, rewrite.Extended(a.unmatched(a.read(left, renaming), right, renaming), padding...))
	}
	return union
}
