package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin/nested"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

func (s *scope) array(e *sql.Array) (expr.Expr, error) {
	if e.Query != nil {
		return s.arraySubquery(e.Query)
	}
	elements, err := s.exprs(e.Elements...)
	if err != nil {
		return nil, err
	}
	return s.arrayOf(elements, e)
}

func (s *scope) arrayOf(elements []expr.Expr, written *sql.Array) (expr.Expr, error) {
	array, err := s.resolve("array", elements...)
	if err != nil || written.Ragged {
		return array, err
	}
	return nested.Rectangular(array)
}

// castOperand binds a cast's operand. In ARRAY[…]::T[] it casts each element, which need have no common type.
func (s *scope) castOperand(e *sql.Cast) (expr.Expr, error) {
	array, ok := e.Operand.(*sql.Array)
	if !ok || array.Query != nil || e.Type.Name != "array" {
		return s.expr(e.Operand)
	}
	elements, err := s.exprs(array.Elements...)
	if err != nil {
		return nil, err
	}
	each := &sql.Cast{Pos: e.Pos, Type: e.Type.Fields[0].Type, Try: e.Try}
	if each.Type.Name != "array" && slices.ContainsFunc(elements, func(e expr.Expr) bool { return e.Type().Kind == vector.List }) {
		// They are the rows of an array of more dimensions than the type shows.
		each.Type = e.Type
	}
	to, err := s.typeOf(each.Type, expr.Numeric)
	if err != nil {
		return nil, err
	}
	for i, element := range elements {
		if elements[i], err = s.convert(element, to, each); err != nil {
			return nil, at(err, array.Elements[i])
		}
	}
	return s.arrayOf(elements, array)
}

// subscriptChain splits x[1][2:3] into x and its subscripts and slices, from the left.
func subscriptChain(e sql.Expr) (operand sql.Expr, steps []sql.Expr) {
	for chained := true; chained; {
		steps = append(steps, e)
		switch step := e.(type) {
		case *sql.Subscript:
			e, chained = step.Operand, step.Chained
		case *sql.Slice:
			e, chained = step.Operand, step.Chained
		}
	}
	slices.Reverse(steps)
	return e, steps
}

func isSlice(e sql.Expr) bool {
	_, ok := e.(*sql.Slice)
	return ok
}

func (s *scope) subscripts(e sql.Expr) (expr.Expr, error) {
	operand, steps := subscriptChain(e)
	value, err := s.expr(operand)
	if err != nil {
		return nil, err
	}
	for i, step := range steps {
		if s.stored == nil {
			if err := checkDimensions(value.Type(), steps[i:]); err != nil {
				return nil, at(err, step)
			}
		}
		switch step := step.(type) {
		case *sql.Subscript:
			value, err = s.subscript(value, step)
		case *sql.Slice:
			value, err = s.slice(value, step)
		}
		if err != nil {
			return nil, at(err, step)
		}
	}
	return value, nil
}

// checkDimensions refuses the chains to which PostgreSQL, which gives each step a
// dimension of its own, gives another meaning than taking the steps in turn.
func checkDimensions(t *vector.Type, steps []sql.Expr) error {
	switch {
	case t.Kind != vector.List, t.HasArraysAsElements():
	case isSlice(steps[0]) && len(steps) == 1:
	case slices.ContainsFunc(steps[:min(len(steps), t.Dimensions())], isSlice):
		return sqlerr.Unsupported("a slice together with other subscripts").WithHint("Use parentheses or element_at to take them in turn.")
	case len(steps) < t.Dimensions():
		return sqlerr.Unsupported("a subscript of only some dimensions of %s", expr.TypeName(t)).WithHint("element_at(a, i) gives a row.")
	case t.Element().Kind == vector.JSON && len(steps) > 1:
		return sqlerr.Unsupported("a second subscript of %s", expr.TypeName(t)).WithHint("Write (a[i])[key].")
	}
	return nil
}

func (s *scope) subscript(operand expr.Expr, e *sql.Subscript) (expr.Expr, error) {
	index, err := s.expr(e.Index)
	if err != nil {
		return nil, err
	}
	if name, ok := index.(*expr.Literal); ok && operand.Type().Kind == vector.Struct {
		return expr.NewField(operand, name.Text)
	}
	if operand.Type().Alias == vector.AliasName {
		return s.resolve("name_subscript", operand, index)
	}
	if err := subscriptable(operand); err != nil {
		return nil, err
	}
	return s.resolve("subscript", operand, index)
}

func subscriptable(e expr.Expr) error {
	if kind := e.Type().Kind; kind == vector.List || kind == vector.Map || kind == vector.JSON {
		return nil
	}
	return sqlerr.New(sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", expr.TypeName(e.Type()))
}

func (s *scope) slice(operand expr.Expr, e *sql.Slice) (expr.Expr, error) {
	orElse := func(bound sql.Expr, widest string) sql.Expr {
		if bound == nil {
			return &sql.Literal{Pos: e.Pos, Kind: sql.IntegerLiteral, Value: widest}
		}
		return bound
	}
	bounds, err := s.exprs(orElse(e.Low, "0"), orElse(e.High, "2147483647"))
	if err != nil {
		return nil, err
	}
	if err := subscriptable(operand); err != nil {
		return nil, err
	}
	return s.resolve("array_slice", operand, bounds[0], bounds[1])
}
