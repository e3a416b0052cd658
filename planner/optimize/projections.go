package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// positionalInputs lists the inputs whose columns a node takes by position. They are its first.
func positionalInputs(node plan.Node) []*plan.Node {
	switch node := node.(type) {
	case *plan.SetOp, *plan.RecursiveUnion:
		return node.Inputs()
	case *plan.With:
		return []*plan.Node{&node.Definition}
	}
	return nil
}

// normalize pins the columns whose order matters, and turns right joins around.
func (o *optimizer) normalize(root plan.Node) plan.Node {
	root = rewrite.Pinned(root)
	o.walk(root, func(node plan.Node) bool {
		for _, input := range positionalInputs(node) {
			*input = rewrite.Pinned(*input)
		}
		if join, ok := node.(*plan.Join); ok && join.Kind == plan.RightJoin {
			join.Mirror()
		}
		return true
	})
	return root
}

// flattenProjections removes the Projects that only rename and drop columns, which would hide joins from each other.
func (o *optimizer) flattenProjections(root plan.Node) plan.Node {
	renamed := rewrite.Replacements{}
	var flatten func(node plan.Node, pinned bool) plan.Node
	flatten = func(node plan.Node, pinned bool) plan.Node {
		positional := len(positionalInputs(node))
		for i, input := range node.Inputs() {
			*input = flatten(*input, i < positional)
		}
		if o.stopped() {
			return node
		}
		rewrite.Substitute(node, renamed)
		project, ok := node.(*plan.Project)
		if !ok {
			return node
		}
		if pinned || !onlyRenames(project) {
			for _, item := range project.Items {
				delete(renamed, item.ID)
			}
			return node
		}
		for _, item := range project.Items {
			renamed[item.ID] = item.Expr
		}
		return project.Input
	}
	return flatten(root, true)
}

func onlyRenames(project *plan.Project) bool {
	return !slices.ContainsFunc(project.Items, func(item plan.Item) bool {
		_, isColumn := item.Expr.(*expr.Column)
		return !isColumn || !item.Type.Equal(item.Expr.Type())
	})
}

// finish removes the Projects that change nothing, and estimates every node's rows.
func (o *optimizer) finish(root plan.Node) plan.Node {
	root = o.bottomUp(root, func(node plan.Node) plan.Node {
		if project, ok := node.(*plan.Project); ok && isIdentity(project) {
			return project.Input
		}
		return node
	})
	cost.Annotate(root, o.stopped)
	return root
}

func isIdentity(project *plan.Project) bool {
	// Choosing build sides may still reorder a join's columns.
	return onlyRenames(project) && !endsInJoin(project.Input) && slices.Equal(project.Columns(), project.Input.Columns())
}

// endsInJoin reports whether a node's columns are laid out by a join.
func endsInJoin(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.Join:
		return true
	case *plan.With:
		return endsInJoin(node.Body)
	case *plan.Filter, *plan.Count, *plan.Sort, *plan.TopN, *plan.Limit, *plan.Sample, *plan.Window, *plan.Unnest:
		return endsInJoin(*node.Inputs()[0])
	}
	return false
}
