package jsonfn

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// toRecord is stable because reading a time may depend on the session.
var toRecord = &expr.Function{
	Name: "json_to_record", Volatility: expr.Stable,
	Kernel: define.PerCall(func(env *expr.Env, call *expr.Call) expr.KernelMaker {
		parse := text.NewRecordParser(call.Typ, env.Text())
		return define.Each(func(r *define.Row) { r.Check(parse(readable(r), r.Out, r.Index)) })
	}),
}

// defineRecords declares the functions whose call spells the type that they read.
func defineRecords(s *define.Set, t *vector.Type) {
	read := func(b *define.Builder, call *expr.Call, as *vector.Type) expr.Expr {
		return &expr.Call{Func: toRecord, Args: []expr.Expr{b.Cast(call.Args[0], t)}, Typ: as}
	}
	s.Other(expr.SpecialForm, t.String()+"_to_record", t.String()).Traits(expr.TakesColumnList).
		Builds(func(b *define.Builder, call *expr.Call) expr.Expr { return read(b, call, call.Typ) }).
		Doc("An object as a row in FROM, whose columns follow, as in `AS t(a int)`.")
	s.Other(expr.SpecialForm, t.String()+"_to_recordset", t.String()).Traits(expr.TakesColumnList).
		Builds(func(b *define.Builder, call *expr.Call) expr.Expr {
			return b.Call("unnest", read(b, call, vector.ListOf(call.Typ)))
		}).
		Doc("The same for each object of an array.")
}
