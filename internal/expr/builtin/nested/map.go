package nested

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func keysOf(m *vector.Vector) *vector.Vector   { return m.Children[0].Children[0] }
func valuesOf(m *vector.Vector) *vector.Vector { return m.Children[0].Children[1] }

// viewing gives each row's span over another vector of elements.
func viewing(elements func(*vector.Vector) *vector.Vector) expr.KernelMaker {
	return define.Plain(func(out *vector.Vector, args []*vector.Vector) error {
		copy(vector.Values[vector.Span](out), vector.Values[vector.Span](args[0]))
		out.Children[0] = elements(args[0])
		return nil
	})
}

func findKey(r *define.Row) int {
	entries := r.List(0)
	entries.Values = keysOf(r.Args[0])
	return find(entries, r.Args[1], r.Index)
}

// bindKey converts the second argument to the map's key type.
func bindKey(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	fields := call.Args[0].Type().Fields
	if call.Typ == expr.AnyType {
		call.Typ = fields[1].Type
	}
	var err error
	call.Args[1], err = expr.Coerce(call.Args[1], fields[0].Type.Unlimited(), expr.Assignment)
	return call, err
}

func defineMaps(s *define.Set) {
	m, a := expr.AnyMap, expr.AnyArray
	s.Func("subscript", m, expr.Untouched).Returns(expr.AnyType, picking(valuesOf, findKey)).Bind(bindKey).Infallible().
		Also("element_at", "try_element_at", "->").Spark(spark.Reads("map text").For("subscript element_at try_element_at")).Traits(expr.PicksElements)
	s.Func("->>", m, expr.Untouched).Means(define.Text, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Cast(b.Call("subscript", args...), define.Text)
	}).Doc("A map's value, as text.")
	s.Func("map_contains_key", m, expr.Untouched).Returns(define.Bool, define.Of0(func(r *define.Row) bool { return findKey(r) != noElement })).
		Bind(bindKey).Infallible().Also("?").Doc("Whether the map has the key.").Spark(spark.Reads("map text"))
	for i, part := range []func(*vector.Vector) *vector.Vector{keysOf, valuesOf} {
		what := []string{"keys", "values"}[i]
		s.Func("map_"+what, m).Returns(a, viewing(part)).Infallible().Doc("The " + what + ", as an array.").
			Typed(func(args []expr.Expr) *vector.Type { return vector.ListOf(args[0].Type().Fields[i].Type) }).Spark(spark.Reads("map"))
	}
	s.Func("map_entries", m).Returns(a, viewing(elementsOf)).Infallible().Doc("The entries, as an array of structs.").
		Typed(func(args []expr.Expr) *vector.Type { return vector.ListOf(args[0].Type().Element()) }).Spark(spark.Reads("map"))
	s.Func("map_from_arrays", expr.AnyType, expr.AnyType).Returns(m, define.Lists(mapFromArrays)).Bind(bindMapFromArrays).
		Doc("A map of an array of keys and one of values.").Traits(expr.BuildsMap)
	s.Func("map", expr.Untouched).Variadic().Means(m, func(b *define.Builder, args []expr.Expr) expr.Expr {
		keys, values := alternate(b, "map", args)
		return b.Call("map_from_arrays", b.Call("array", keys...), b.Call("array", values...))
	}).Doc("A map of alternating keys and values.").Example("map('a', 1, 'b', 2)").Spark(spark.Reads("; word any…").When(spark.PairsShareTypes))
	s.Func("map_concat", m, m).Variadic().Means(m, func(b *define.Builder, args []expr.Expr) expr.Expr {
		if filled := slices.DeleteFunc(slices.Clone(args), expr.IsEmptyCollection); len(filled) > 0 {
			args = filled
		}
		var keys, values []expr.Expr
		for _, arg := range args {
			keys = append(keys, b.Call("map_keys", arg))
			values = append(values, b.Call("map_values", arg))
		}
		return b.Call("map_from_arrays", appended(b, keys), appended(b, values))
	}).Doc("Joins maps that have no key in common.")
}

func bindMapFromArrays(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	keys, values := call.Args[0].Type(), call.Args[1].Type()
	if keys.Kind != vector.List || values.Kind != vector.List {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "map_from_arrays needs two arrays")
	}
	call.Typ = vector.MapOf(keys.Element(), values.Element())
	return call, nil
}

func mapFromArrays(r *define.Row, entries *vector.Vector) {
	keys, values := r.List(0), r.List(1)
	if keys.Len() != values.Len() {
		r.Fail(sqlerr.ArraySubscriptError, "%d keys do not match %d values", keys.Len(), values.Len())
		return
	}
	first := finder(keys)
	for i := range keys.Len() {
		if key := keys.From + i; keys.Values.IsNull(key) {
			r.Fail(sqlerr.NullValueNotAllowed, "a map's key cannot be NULL")
		} else if first(keys.Values, key) != key {
			r.Fail(sqlerr.InvalidParameterValue, "duplicate map key %s", expr.String(expr.Const(keys.Values.Value(key))))
		}
		pushPair(entries, keys.Values, keys.From+i, values.Values, values.From+i)
	}
}

// pushPair appends a struct of two fields.
func pushPair(pairs, a *vector.Vector, i int, b *vector.Vector, j int) {
	pairs.Children[0].AppendRow(a, i)
	pairs.Children[1].AppendRow(b, j)
	pairs.Resize(pairs.Len() + 1)
}

func alternate(b *define.Builder, function string, args []expr.Expr) (even, odd []expr.Expr) {
	if len(args)%2 != 0 {
		b.Check(nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s needs an even number of arguments", function))
		return nil, nil
	}
	for pair := range slices.Chunk(args, 2) {
		even, odd = append(even, pair[0]), append(odd, pair[1])
	}
	return even, odd
}

func defineStructs(s *define.Set) {
	s.Func("row", expr.Untouched).Variadic().Means(expr.AnyType, func(_ *define.Builder, args []expr.Expr) expr.Expr {
		return expr.NewRow("f", args)
	}).Doc("`ROW(…)`: a struct whose fields are f1, f2 and so on.")
	s.Func("struct", expr.Untouched).Variadic().Means(expr.AnyType, func(_ *define.Builder, args []expr.Expr) expr.Expr {
		return expr.NewRow("col", args)
	}).Doc("A struct whose fields are named after columns and aliases, or else col1, col2 and so on.")
	s.Func("named_struct", expr.Untouched).Variadic().Means(expr.AnyType, func(b *define.Builder, args []expr.Expr) expr.Expr {
		labels, values := alternate(b, "named_struct", args)
		names := make([]string, len(labels))
		for i, label := range labels {
			name, _ := define.ConstantArg(expr.Settle(label))
			names[i] = name.Text
			if name.Text == "" {
				b.Check(nil, sqlerr.New(sqlerr.InvalidParameterValue, "the field names of named_struct must be constant text"))
			}
		}
		return expr.NewStruct(names, values)
	}).Doc("A struct of alternating names and values.").Example("named_struct('x', 1, 'y', 2)").Spark(spark.Reads("label any…")).Traits(expr.TakesStar)
}
