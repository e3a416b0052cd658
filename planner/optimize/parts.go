package optimize

import (
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// splitStructs makes a column of each field that is read of a stored struct, also inside lists and maps.
// The scan yields it, so it is filtered, pruned and joined on as any other, and the rest is not read.
func (o *optimizer) splitStructs(root plan.Node) plan.Node {
	s := &splitter{
		ids: o.ids, divisible: rewrite.ColumnSet{}, wanted: map[expr.ColumnID][]part{},
		known: map[string]plan.Column{}, definitions: map[plan.CTEID]*plan.Project{},
	}
	s.survey(root)
	if len(s.divisible) == 0 {
		return root
	}
	s.split(root, true)
	return o.pruneColumns(root)
}

// part is a column that holds what lies at a path in another, as vector.Type.Part has it.
type part struct {
	plan.Column
	path []int
}

// splitter meets every reader of a column before the node that makes it, which then makes the parts too.
type splitter struct {
	ids *plan.IDs
	// divisible are the columns whose parts come from scans.
	divisible   rewrite.ColumnSet
	wanted      map[expr.ColumnID][]part
	known       map[string]plan.Column
	definitions map[plan.CTEID]*plan.Project
}

func holdsStruct(t *vector.Type) bool {
	return t.Contains(func(t *vector.Type) bool { return t.Kind == vector.Struct })
}

// survey finds the divisible columns.
func (s *splitter) survey(node plan.Node) {
	if with, ok := node.(*plan.With); ok {
		s.definitions[with.ID], _ = with.Definition.(*plan.Project)
	}
	for _, input := range node.Inputs() {
		s.survey(*input)
	}
	if scan, ok := node.(*plan.Scan); ok {
		s.surveyScan(scan)
	}
	if len(s.divisible) == 0 {
		return
	}
	switch n := node.(type) {
	case *plan.Project:
		for _, item := range n.Items {
			s.divisible[item.ID] = item.Type.Equal(item.Expr.Type()) && s.divides(item.Expr)
		}
	case *plan.Unnest:
		for _, call := range n.Calls {
			s.divisible[call.ID] = s.divides(call.Call())
		}
	case *plan.SetOp:
		for i, c := range n.Output {
			s.divisible[c.ID] = n.Kind == plan.Union && !slices.ContainsFunc(n.Branches, func(branch plan.Node) bool {
				project, _ := branch.(*plan.Project)
				return !s.dividesAt(project, i, c.Type)
			})
		}
	case *plan.CTEScan:
		for i, c := range n.Output {
			s.divisible[c.ID] = s.dividesAt(s.definitions[n.ID], n.Positions[i], c.Type)
		}
	}
}

func (s *splitter) surveyScan(scan *plan.Scan) {
	files, ok := scan.Source.(plan.FileSource)
	if !ok {
		return
	}
	for _, c := range scanColumns(scan) {
		if !holdsStruct(c.Type) {
			continue
		}
		if uniform, err := files.PerFile(c.Field); uniform == nil && err == nil {
			s.divisible[c.ID] = true
		}
	}
}

func (s *splitter) dividesAt(project *plan.Project, position int, t *vector.Type) bool {
	return project != nil && s.divisible[project.Items[position].ID] && project.Items[position].Type.Equal(t)
}

// divides reports whether partOf can take e apart.
func (s *splitter) divides(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Column:
		return s.divisible[e.ID]
	case *expr.Field:
		return s.divides(e.Arg)
	case *expr.Call:
		return e.Func.Traits.Has(expr.PicksElements) && s.divides(e.Args[0]) && !slices.ContainsFunc(e.Args[1:], rewrite.IsVolatile)
	}
	return false
}

// partOf computes what lies at a path in e from that part of its column.
func (s *splitter) partOf(e expr.Expr, path []int) expr.Expr {
	switch e := e.(type) {
	case *expr.Field:
		return s.partOf(e.Arg, append([]int{e.Index}, path...))
	case *expr.Call:
		args := lists.Map(e.Args[1:], s.rewritten)
		elements := len(e.Args[0].Type().Fields) - 1
		args = slices.Insert(args, 0, s.partOf(e.Args[0], append([]int{elements}, path...)))
		return &expr.Call{Func: e.Func, Args: args, Typ: e.Typ.Part(path)}
	}
	return s.columnAt(e.(*expr.Column), path)
}

func (s *splitter) columnAt(whole *expr.Column, path []int) expr.Expr {
	name := whole.Name
	t := whole.Typ
	narrowing := 0
	for i, step := range path {
		if step == vector.Shell {
			narrowing = i + 1
			break
		}
		if t.Kind == vector.Struct {
			name += "." + t.Fields[step].Name
			narrowing = i + 1
		}
		t = t.Fields[step].Type
	}
	// Steps into lists and maps narrow nothing by themselves.
	path = path[:narrowing]
	if len(path) == 0 {
		return whole
	}
	key := fmt.Sprint(whole.ID, path)
	if _, found := s.known[key]; !found {
		s.known[key] = s.ids.NewColumn(name, whole.Typ.Part(path))
		s.wanted[whole.ID] = append(s.wanted[whole.ID], part{s.known[key], path})
	}
	return s.known[key].Ref()
}

// rewritten reads parts wherever they are all that e needs.
func (s *splitter) rewritten(e expr.Expr) expr.Expr {
	if s.divides(e) {
		return s.partOf(e, nil)
	}
	switch e := e.(type) {
	case *expr.IsNull:
		if e.Arg.Type().Kind == vector.Struct && s.divides(e.Arg) {
			return &expr.IsNull{Arg: s.partOf(e.Arg, []int{vector.Shell}), Negated: e.Negated}
		}
	case *expr.Call:
		if e.Func.Traits.Has(expr.CountsElements) && isListOfStructs(e.Args[0].Type()) && s.divides(e.Args[0]) {
			args := slices.Insert(lists.Map(e.Args[1:], s.rewritten), 0, s.partOf(e.Args[0], []int{0, vector.Shell}))
			return expr.WithChildren(e, args)
		}
	}
	return expr.MapChildren(e, s.rewritten)
}

func isListOfStructs(t *vector.Type) bool {
	return t.Kind == vector.List && t.Element().Kind == vector.Struct
}

// split makes the parts of a node's columns. A pinned node's are taken by position, so its parent asks for them.
func (s *splitter) split(node plan.Node, pinned bool) {
	switch n := node.(type) {
	case *plan.Project:
		s.splitProject(n, pinned)
	case *plan.Unnest:
		s.splitUnnest(n)
	case *plan.SetOp:
		s.splitUnion(n)
	case *plan.CTEScan:
		s.splitCTEScan(n)
	default:
		for _, e := range node.Exprs() {
			*e = s.rewritten(*e)
		}
	}
	if scan, ok := node.(*plan.Scan); ok {
		for _, c := range scanColumns(scan) {
			for _, p := range s.wanted[c.ID] {
				scan.Output = append(scan.Output, plan.ScanColumn{Column: p.Column, Field: c.Field, Path: p.path})
			}
		}
	}
	positional := positionalInputs(node)
	// A dependent join's right side reads its left, and a With's body its definition, so they go first.
	for _, input := range slices.Backward(node.Inputs()) {
		s.split(*input, slices.Contains(positional, input))
	}
}

func (s *splitter) splitProject(project *plan.Project, pinned bool) {
	var items, parts []plan.Item
	for _, item := range project.Items {
		if !pinned {
			for _, p := range s.wanted[item.ID] {
				parts = append(parts, plan.Item{Column: p.Column, Expr: s.partOf(item.Expr, p.path)})
			}
		}
		items = append(items, plan.Item{Column: item.Column, Expr: s.rewritten(item.Expr)})
	}
	project.Items = append(items, parts...)
}

// splitUnnest expands the parts of a list side by side. The shell comes first, for a query that reads no element.
func (s *splitter) splitUnnest(unnest *plan.Unnest) {
	var calls []plan.SetCall
	for _, call := range unnest.Calls {
		var parts []part
		if s.divisible[call.ID] && call.Type.Kind == vector.Struct {
			parts = append(parts, part{s.ids.NewColumn(call.Name, vector.BoolType), []int{vector.Shell}})
		}
		call.Family = call.ID
		for _, p := range append(parts, s.wanted[call.ID]...) {
			args := expr.Children(s.partOf(call.Call(), p.path))
			calls = append(calls, plan.SetCall{Column: p.Column, Function: call.Function, Args: args, Family: call.Family})
		}
		call.Args = lists.Map(call.Args, s.rewritten)
		calls = append(calls, call)
	}
	unnest.Calls = calls
}

func (s *splitter) splitUnion(union *plan.SetOp) {
	for position, c := range union.Output {
		for _, p := range s.wanted[c.ID] {
			union.Output = append(slices.Clip(union.Output), p.Column)
			for _, branch := range union.Branches {
				s.addPart(branch.(*plan.Project), position, p)
			}
		}
	}
}

func (s *splitter) splitCTEScan(scan *plan.CTEScan) {
	for i, c := range scan.Output {
		for _, p := range s.wanted[c.ID] {
			scan.Output = append(slices.Clip(scan.Output), p.Column)
			scan.Positions = append(slices.Clip(scan.Positions), s.addPart(s.definitions[scan.ID], scan.Positions[i], p))
		}
	}
}

// addPart appends a part of the item at a position, and returns its own position.
func (s *splitter) addPart(project *plan.Project, position int, p part) int {
	item := plan.Item{Column: s.ids.NewColumn(p.Name, p.Type), Expr: s.partOf(project.Items[position].Expr, p.path)}
	project.Items = append(slices.Clip(project.Items), item)
	return len(project.Items) - 1
}
