package nested

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineOuterGenerators(s *define.Set) {
	for _, generator := range []string{"explode", "inline"} {
		s.Other(expr.SpecialForm, generator+"_outer", "array | map").Traits(expr.Generates | expr.KeepsEmpty).Builds(keepingEmpty(generator)).
			Doc("`" + generator + "`, with a row of NULLs where that gives none.")
	}
}

// keepingEmpty binds a generator with one NULL in place of no elements.
func keepingEmpty(generator string) func(*define.Builder, *expr.Call) expr.Expr {
	return func(b *define.Builder, call *expr.Call) expr.Expr {
		name := generator
		elements := call.Args[0]
		if elements.Type().Kind == vector.Map {
			name = "inline"
			elements = b.Call("map_entries", elements)
		}
		t := elements.Type()
		if t.Kind != vector.List {
			// The name has no signatures, so this is the error that none fits.
			return b.Call(call.Func.Name, elements)
		}
		hasElements := &expr.Compare{Op: expr.Gt, Left: b.Call("size", elements), Right: define.Integer(0)}
		return b.Call(name, &expr.Case{
			Whens: []expr.When{{Condition: hasElements, Result: elements}},
			Else:  expr.Const(vector.Value{Type: t, Items: []vector.Value{vector.NullValue(t.Element())}}),
		})
	}
}
