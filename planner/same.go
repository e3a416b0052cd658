package planner

import (
	"reflect"

	"github.com/deltasql/deltasql/sql"
)

// repeatedItem returns the item of the select list that is written as e is, if e
// may hold a subquery or a volatile aggregate. Bound apart, equal ones would be different columns.
func (b *block) repeatedItem(e sql.Expr) *column {
	if !b.hasVolatileCall && !hasSubquery(e) {
		return nil
	}
	for _, c := range b.outputs.all {
		if c.written != nil && sameSyntax(reflect.ValueOf(c.written), reflect.ValueOf(e)) {
			return c
		}
	}
	return nil
}

func hasSubquery(e sql.Expr) (found bool) {
	sql.Walk(e, func(e sql.Expr) bool {
		switch e := e.(type) {
		case *sql.Subquery, *sql.Exists:
			found = true
		case *sql.In:
			found = found || e.Query != nil
		case *sql.Quantified:
			found = found || e.Query != nil
		case *sql.Array:
			found = found || e.Query != nil
		}
		return !found
	})
	return found
}

// sameSyntax compares two parts of syntax trees, wherever in the text they stand.
func sameSyntax(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return sameSyntax(a.Elem(), b.Elem())
	case reflect.Struct:
		return sameParts(a.NumField(), a.Field, b.Field)
	case reflect.Slice:
		return a.Len() == b.Len() && sameParts(a.Len(), a.Index, b.Index)
	default:
		return a.Type() == reflect.TypeFor[sql.Pos]() || a.Equal(b)
	}
}

func sameParts(count int, a, b func(int) reflect.Value) bool {
	for i := range count {
		if !sameSyntax(a(i), b(i)) {
			return false
		}
	}
	return true
}
