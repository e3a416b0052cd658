package spark

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

// StrictInArray is Strict for the first argument alone.
func StrictInArray(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.If(anyNull(args[:1]), expr.Null(vector.NullType), r.Call(name, args...))
}

// ElementAt refuses the index 0.
func ElementAt(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.refusing(name, args, func(args []expr.Expr) expr.Expr { return r.Call("=", args[1], define.Integer(0)) })
}

// Slice refuses the start 0 and a negative length.
func Slice(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.refusing(name, args, func(args []expr.Expr) expr.Expr {
		return expr.AnyOf(r.Call("=", args[1], define.Integer(0)), r.Call("<", args[2], define.Integer(0)))
	})
}

// Overlap is NULL, and not false, where a NULL element might have matched.
func Overlap(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.shownAs(name, args, func(args []expr.Expr) expr.Expr {
		size := func(array expr.Expr) expr.Expr { return r.Call("size", array) }
		mightMatch := func(array, other expr.Expr) expr.Expr {
			hasNull := r.Call(">", size(array), size(r.Call("array_compact", array)))
			return expr.AllOf(hasNull, r.Call(">", size(other), define.Integer(0)))
		}
		doubtful := expr.AnyOf(mightMatch(args[0], args[1]), mightMatch(args[1], args[0]))
		return expr.AnyOf(r.Call(name, args...), expr.AllOf(doubtful, expr.Null(vector.BoolType)))
	})
}
