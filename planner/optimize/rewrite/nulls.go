package rewrite

import (
	"maps"

	"github.com/deltasql/deltasql/internal/expr"
)

// UntrueWhenNull lists the columns in which a NULL keeps a predicate from being true.
func UntrueWhenNull(predicate expr.Expr) ColumnSet {
	columns := ColumnSet{}
	switch e := predicate.(type) {
	case nil:
	case *expr.And:
		for _, arg := range e.Args {
			maps.Copy(columns, UntrueWhenNull(arg))
		}
	case *expr.Or:
		columns = UntrueWhenNull(e.Args[0])
		for _, arg := range e.Args[1:] {
			other := UntrueWhenNull(arg)
			maps.DeleteFunc(columns, func(id expr.ColumnID, _ bool) bool { return !other[id] })
		}
	case *expr.IsNull:
		if e.Negated {
			return NullWhenNull(e.Arg)
		}
	default:
		return NullWhenNull(e)
	}
	return columns
}

// NullWhenNull lists the columns in which a NULL makes an expression NULL.
func NullWhenNull(e expr.Expr) ColumnSet {
	columns := ColumnSet{}
	expr.Walk(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column:
			columns[e.ID] = true
		case *expr.InList:
			maps.Copy(columns, NullWhenNull(e.Arg))
			return false
		}
		return expr.IsStrict(e)
	})
	return columns
}
