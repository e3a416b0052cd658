package general

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineEnums(s *define.Set) {
	s.Func("enum_first", expr.Untouched).Returns(expr.AnyElement, enumEnd(func(int) int { return 0 })).Bind(bindEnums).SeesNulls().
		Doc("The first label of the argument's enum, even if the argument is NULL.")
	s.Func("enum_last", expr.Untouched).Returns(expr.AnyElement, enumEnd(func(count int) int { return count - 1 })).Bind(bindEnums).SeesNulls().
		Doc("The last label of the argument's enum.")
	s.Func("enum_range", expr.Untouched).Returns(expr.AnyArray, define.Each(enumRange)).Bind(bindEnums).SeesNulls().
		Doc("All labels of the argument's enum, or those from the first argument to the second. NULL is no bound.")
	s.Func("enum_range", expr.Untouched, expr.Untouched).Returns(expr.AnyArray, define.Each(enumRange)).Bind(bindEnums).SeesNulls()
}

func bindEnums(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	args, err := expr.Unify(call.Func.Name, call.Args)
	if err != nil || args[0].Type().Kind != vector.Enum {
		return nil, expr.Undefined(call.Func.Name, call.Args)
	}
	call.Args = args
	call.Typ = args[0].Type().WithDomains(nil)
	if call.Func.Result == expr.AnyArray {
		call.Typ = vector.ListOf(call.Typ)
	}
	return call, nil
}

func enumEnd(choose func(count int) int) expr.KernelMaker {
	return define.Of0(func(r *define.Row) string {
		enum := r.Out.Type.Named
		if len(enum.Labels) == 0 {
			r.Fail(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", enum)
			return ""
		}
		return enum.Labels[choose(len(enum.Labels))]
	})
}

func enumRange(r *define.Row) {
	t := r.Out.Type.Element()
	bound := func(arg, otherwise int) int {
		if len(r.Args) == 1 || r.IsNull(arg) {
			return otherwise
		}
		label := define.Arg[string](r, arg)
		rank, isLabel := t.Named.Rank(label)
		if !isLabel {
			r.Check(text.NoLabel(t.Named, label))
			return otherwise
		}
		return rank
	}
	labels := vector.Value{Type: r.Out.Type}
	last := bound(1, len(t.Named.Labels)-1)
	for rank := bound(0, 0); rank <= last; rank++ {
		labels.Items = append(labels.Items, vector.Value{Type: t, Text: t.Named.Labels[rank]})
	}
	if r.Fits(int64(len(labels.Items)), vector.PhysicalString.Width()) {
		r.Out.SetValue(r.Index, labels)
	}
}
