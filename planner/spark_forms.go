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
	// takesUnit lists the functions whose first of three arguments is a unit of time, written as a bare word.
	takesUnit = []string{"timestampadd", "dateadd", "date_add", "timestampdiff", "datediff", "date_diff"}
	// outerGenerators give a row of NULLs where their namesakes give none.
	outerGenerators = []string{"explode_outer", "inline_outer"}
	// generators make a column of each field of their rows, also in a select list.
	generators = append([]string{"explode", "posexplode", "inline"}, outerGenerators...)
)

// standardCall restates Spark's ways to call a function as standard ones.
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
			call.Args = call.Args[:1]
			call.IgnoreNulls = call.IgnoreNulls || flag.Value == "true"
		}
	case slices.Contains(takesUnit, call.Name) && len(call.Args) == 3:
		if unit, ok := bareName(call.Args[0]); ok {
			call.Args = []sql.Expr{&sql.Literal{Pos: unit.Pos, Kind: sql.StringLiteral, Value: unit.Name}, call.Args[1], call.Args[2]}
		}
	}
	return &call
}

// namedStruct binds names and values in turn. A star in the place of a name stands for those of its columns.
func (s *scope) namedStruct(written []sql.Expr) (expr.Expr, error) {
	var args []expr.Expr
	for _, e := range written {
		if star, ok := e.(*sql.Star); ok && len(args)%2 == 0 {
			columns, err := s.star(star)
			if err != nil {
				return nil, err
			}
			for _, c := range columns {
				args = append(args, &expr.Literal{Text: c.name}, c.value)
			}
			continue
		}
		arg, err := s.expr(e)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return s.resolve("named_struct", args...)
}

// fromJSON binds from_json as a cast of JSON to the type, or the list of fields, that its second argument spells.
func (s *scope) fromJSON(call *sql.Call) (expr.Expr, error) {
	var schema *sql.Literal
	if len(call.Args) == 2 && call.Named == nil && aggregateSyntax(call) == "" {
		schema, _ = call.Args[1].(*sql.Literal)
	}
	if schema == nil || schema.Kind != sql.StringLiteral {
		return nil, sqlerr.Unsupported("from_json with anything but a value and a quoted schema")
	}
	name, err := sql.ParseType(schema.Value)
	if err != nil || name.Fields == nil {
		name, err = sql.ParseType("struct<" + schema.Value + ">")
	}
	var t *vector.Type
	if err == nil {
		t, err = Type(name)
	}
	if err != nil {
		// The cause's position is within the schema, not the statement.
		cause := sqlerr.From(err)
		return nil, at(sqlerr.New(cause.Code, "invalid schema in from_json: %s", cause.Message), schema)
	}
	document, err := s.expr(call.Args[0])
	if err == nil {
		document, err = expr.Coerce(document, vector.JSONType, expr.Explicit)
	}
	if err != nil {
		return nil, err
	}
	return expr.Coerce(document, t, expr.Explicit)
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
