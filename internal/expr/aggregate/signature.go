package aggregate

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// binder returns the function for arguments of these types, or nil if there is none.
type binder func(args []*vector.Type) *Function

// settled makes untyped arguments text.
func settled(args []*vector.Type) []*vector.Type {
	types := slices.Clone(args)
	for i, t := range types {
		if t.Kind == vector.Null {
			types[i] = vector.StringType
		}
	}
	return types
}

// accepts reports whether the arguments convert implicitly to the parameters.
func accepts(args []*vector.Type, params ...*vector.Type) bool {
	return slices.EqualFunc(args, params, func(arg, param *vector.Type) bool {
		return arg.Kind == vector.Null || expr.CanCast(arg, param, expr.Implicit)
	})
}

// commonType returns the type that both convert to, or nil.
func commonType(a, b *vector.Type) *vector.Type {
	t, err := expr.CommonType("", expr.Null(a), expr.Null(b))
	if err != nil {
		return nil
	}
	return t
}

// bindRanking binds a window function without arguments.
func bindRanking(kind WindowKind, result *vector.Type) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 0 {
			return nil
		}
		return &Function{Window: kind, Result: result}
	}
}

func bindNtile(args []*vector.Type) *Function {
	if !accepts(args, vector.Int64Type) {
		return nil
	}
	return &Function{Window: Ntile, Params: []*vector.Type{vector.Int64Type}, Result: vector.Int32Type}
}

// bindNavigation binds a window function of a value, an offset and a default,
// of which a call has from least to most.
func bindNavigation(kind WindowKind, least, most int) binder {
	return func(args []*vector.Type) *Function {
		if len(args) < least || len(args) > most || len(args) > 1 && !accepts(args[1:2], vector.Int64Type) {
			return nil
		}
		value := settled(args)[0]
		if len(args) == 3 {
			value = commonType(args[0], args[2])
			if value == nil {
				return nil
			}
		}
		return &Function{Window: kind, Params: []*vector.Type{value, vector.Int64Type, value}[:len(args)], Result: value}
	}
}
