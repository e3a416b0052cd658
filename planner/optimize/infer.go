package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// inferenceRounds is how many joins a fact may cross downwards. Upwards it crosses any number.
	inferenceRounds = 4
	// maxFacts keeps a column with thousands of predicates from costing their square.
	maxFacts = 16
)

// inferPredicates adds the filters that others imply: those that an OR across
// tables demands of each, and b < 5 where a = b and a < 5.
func (o *optimizer) inferPredicates(root plan.Node) plan.Node {
	hasJoins := false
	origins := rewrite.NewOrigins(root)
	o.walk(root, func(node plan.Node) bool {
		if join, ok := node.(*plan.Join); ok {
			hasJoins = true
			restrictEachTable(join, origins)
		}
		return true
	})
	var stated expr.Set
	// Moving filters leaves every column on its side of each join.
	for round, known := 0, -1; hasJoins && round < inferenceRounds && known < len(stated.Items); round++ {
		known = len(stated.Items)
		in := inference{facts: map[expr.ColumnID][]expr.Expr{}, stated: &stated, origins: origins}
		root = o.bottomUp(root, in.visit)
		if round == 0 || known < len(stated.Items) {
			root = pusher{optimizer: o, origins: origins}.push(root, nil)
		}
	}
	return root
}

// inference collects facts on the way up. A fact compares a column with constants,
// and holds wherever the column is not NULL. So outer joins do not disturb it, and
// it holds for anything that equals the column.
type inference struct {
	facts   map[expr.ColumnID][]expr.Expr
	stated  *expr.Set
	origins *rewrite.Origins
}

func (in inference) visit(node plan.Node) plan.Node {
	switch node := node.(type) {
	case *plan.Scan:
		in.learn(node.Filters)
	case *plan.Filter:
		in.learn(expr.Conjuncts(node.Predicate))
	case *plan.Project:
		in.rename(node.Items)
	case *plan.Aggregate:
		in.rename(node.Groups)
	case *plan.Join:
		in.crossJoin(node)
	}
	return node
}

func (in inference) learn(predicates []expr.Expr) {
	for _, predicate := range predicates {
		if subject, ok := subjectOf(predicate); ok && len(in.facts[subject.ID]) < maxFacts {
			in.facts[subject.ID] = append(in.facts[subject.ID], predicate)
		}
	}
}

// subjectOf returns the column that a predicate compares with constants.
func subjectOf(predicate expr.Expr) (*expr.Column, bool) {
	switch predicate.(type) {
	case *expr.Compare, *expr.InList:
		operands := expr.Children(predicate)
		subject, ok := operands[0].(*expr.Column)
		return subject, ok && !slices.ContainsFunc(operands[1:], isVariable)
	}
	return nil, false
}

func isVariable(e expr.Expr) bool {
	switch e.(type) {
	case *expr.Constant, *expr.Param:
		return false
	}
	return true
}

func (in inference) rename(items []plan.Item) {
	for _, item := range items {
		if source, ok := item.Expr.(*expr.Column); ok && source.ID != item.ID {
			in.facts[item.ID] = rewrite.SubstituteAll(in.facts[source.ID], rewrite.Replacements{source.ID: item.Ref()})
		}
	}
}

func (in inference) crossJoin(join *plan.Join) {
	keys, _ := in.origins.SplitKeys(join)
	sides := filterableSides(join)
	var inferred []expr.Expr
	for _, key := range keys {
		if key.NullsEqual || !key.Left.Type().Equal(key.Right.Type()) {
			continue
		}
		if slices.Contains(sides, join.Right) {
			inferred = append(inferred, in.transfer(key.Left, key.Right)...)
		}
		if slices.Contains(sides, join.Left) {
			inferred = append(inferred, in.transfer(key.Right, key.Left)...)
		}
	}
	if len(inferred) > 0 {
		join.Condition = rewrite.Conjunction(append(inferred, join.Condition)...)
	}
}

// transfer restates the facts about one column for another that equals it, and returns those that are news.
func (in inference) transfer(from, to expr.Expr) (news []expr.Expr) {
	source, fromColumn := from.(*expr.Column)
	target, toColumn := to.(*expr.Column)
	if !fromColumn || !toColumn {
		return nil
	}
	for _, fact := range rewrite.SubstituteAll(in.facts[source.ID], rewrite.Replacements{source.ID: target}) {
		if slices.ContainsFunc(in.facts[target.ID], func(known expr.Expr) bool { return expr.Equal(known, fact) }) {
			continue
		}
		in.learn([]expr.Expr{fact})
		if _, added := in.stated.Add(fact); added {
			news = append(news, fact)
		}
	}
	return news
}
