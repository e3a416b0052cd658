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

// ToRecord reads json or jsonb as a struct, or as a list of them.
func ToRecord(document expr.Expr, t *vector.Type) expr.Expr {
	return &expr.Call{Func: toRecord, Args: []expr.Expr{document}, Typ: t}
}
