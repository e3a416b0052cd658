package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

var (
	// takesIgnoreNulls lists the functions whose second argument stands for IGNORE NULLS.
	takesIgnoreNulls = []string{"first", "last", "first_value", "last_value"}
	// outerGenerators give a row of NULLs where their namesakes give none.
	outerGenerators = []string{"explode_outer", "inline_outer"}
	// generators make a column of each field of their rows, also in a select list.
	generators = append([]string{"explode", "posexplode", "inline"}, outerGenerators...)
)

// standardCall restates Spark's ways to call an aggregate as standard ones.
func standardCall(written *sql.Call) *sql.Call {
	call := *written
	switch {
	case call.Name == "listagg" && call.WithinGroup != nil && call.OrderBy == nil:
		call.OrderBy, call.WithinGroup = call.WithinGroup, nil
	case call.Name == "count" && call.Distinct && len(call.Args) > 1:
		// A row counts only if none of its values is NULL.
		row := &sql.Row{Pos: call.Pos, Fields: call.Args}
		complete := &sql.Is{Pos: call.Pos, Operand: row, Test: sql.IsNull, Not: true}
		call.Args = []sql.Expr{&sql.Case{Pos: call.Pos, Whens: []sql.When{{Condition: complete, Result: row}}}}
	case slices.Contains(takesIgnoreNulls, call.Name) && len(call.Args) == 2:
		if flag, ok := call.Args[1].(*sql.Literal); ok && flag.Kind == sql.BoolLiteral {
			call.Args, call.IgnoreNulls = call.Args[:1], call.IgnoreNulls || flag.Value == "true"
		}
	}
	return &call
}

// outerGenerator binds explode_outer or inline_outer, by putting one NULL in place of no elements.
func (s *scope) outerGenerator(call *sql.Call) (expr.Expr, error) {
	name := strings.TrimSuffix(call.Name, "_outer")
	elements, err := s.typed(call.Args[0])
	if err == nil && elements.Type().Kind == vector.Map {
		name = "inline"
		elements, err = s.resolve("map_entries", elements)
	}
	if err != nil {
		return nil, err
	}
	t := elements.Type()
	if t.Kind != vector.List {
		return s.resolve(call.Name, elements)
	}
	elements = s.once(elements)
	size, err := s.resolve("size", elements)
	if err != nil {
		return nil, err
	}
	padded := &expr.Case{
		Whens: []expr.When{{Condition: &expr.Compare{Op: expr.Gt, Left: size, Right: integer(0)}, Result: elements}},
		Else:  expr.Const(vector.Value{Type: t, Items: []vector.Value{vector.NullValue(t.Element())}}),
	}
	rows, err := s.resolve(name, padded)
	if err != nil {
		return nil, err
	}
	return rows, s.require(setFunctions)
}

// generatedColumns returns the columns of a select item that is a generator of
// records and has no single alias, or else nil.
func generatedColumns(item sql.SelectItem, value expr.Expr) ([]*column, error) {
	var columns []*column
	if written, ok := item.Expr.(*sql.Call); ok && item.Alias.Name == "" && slices.Contains(generators, written.Name) {
		if call, ok := value.(*expr.Call); ok && call.Func.Record {
			columns = fieldsOf(value)
		} else {
			columns = []*column{{name: "col", value: value}}
		}
	}
	if item.Columns != nil && len(item.Columns) != len(columns) {
		return nil, at(sqlerr.New(sqlerr.SyntaxError, "a list of aliases needs a generator, such as explode, with as many columns"), item.Columns[0])
	}
	for i, name := range item.Columns {
		columns[i].name = name.Name
	}
	return columns, nil
}

// isEmptyCollection recognizes array() and map(), whose elements may have any type.
func isEmptyCollection(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && (call.Func.Name == "array" && len(call.Args) == 0 ||
		call.Func.Name == "map_from_arrays" && isEmptyCollection(call.Args[0]) && isEmptyCollection(call.Args[1]))
}
