package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

func (s *scope) call(call *sql.Call) (expr.Expr, error) {
	if call.Schema != "" && call.Schema != "information_schema" {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s.%s does not exist", call.Schema, call.Name)
	}
	call = standardCall(call)
	switch {
	case s.spark:
		return s.sparkCall(call)
	case call.Over != nil:
		return s.windowCall(call)
	case aggregate.IsAggregate(call.Name), aggregate.IsWindow(call.Name) && call.WithinGroup != nil:
		return s.aggregateCall(call)
	case aggregate.IsWindow(call.Name):
		return nil, sqlerr.New(sqlerr.WrongObjectType, "window function %s requires an OVER clause", call.Name)
	case call.Name == "grouping" || call.Name == "grouping_id":
		return s.groupingCall(call)
	}
	if clause := aggregateSyntax(call); clause != "" && (s.functions.Has(call.Name) || call.Name == "coalesce") {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", clause, call.Name)
	}
	if call.Name == "coalesce" {
		return s.coalesce(call.Args)
	}
	if slices.Contains(outerGenerators, call.Name) && len(call.Args) == 1 && aggregateSyntax(call) == "" {
		return s.outerGenerator(call)
	}
	if call.Name == "from_json" {
		return s.fromJSON(call)
	}
	return s.scalarCall(call)
}

// aggregateSyntax names a part of a call that only aggregates take, or is empty.
func aggregateSyntax(call *sql.Call) string {
	switch {
	case call.Star:
		return call.Name + "(*)"
	case call.Distinct:
		return "DISTINCT"
	case call.WithinGroup != nil:
		return "WITHIN GROUP"
	case call.OrderBy != nil:
		return "ORDER BY"
	case call.Filter != nil:
		return "FILTER"
	case call.IgnoreNulls:
		return "IGNORE NULLS"
	}
	return ""
}

func (s *scope) scalarCall(call *sql.Call) (expr.Expr, error) {
	written, err := positionalArgs(call)
	if err != nil {
		return nil, err
	}
	if t, isType := simpleTypes[call.Name]; isType && len(written) == 1 && !s.functions.Has(call.Name) {
		operand, err := s.expr(written[0])
		if err != nil {
			return nil, err
		}
		return expr.Coerce(operand, t, expr.Explicit)
	}
	if !s.functions.Has(call.Name) {
		if err := refuseAbsent(call.Name); err != nil {
			return nil, err
		}
	}
	bound, err := s.applyNamed(call, written)
	if err != nil {
		return nil, s.suggestFunction(err, call.Name)
	}
	s.noteSettingCall(bound)
	if slices.ContainsFunc(s.functions.Signatures(call.Name), (*expr.Function).ReturnsSet) {
		return bound, s.require(setFunctions)
	}
	return bound, nil
}

// noteSettingCall keeps a setting that is read after set_config from being read before the statement runs.
func (b *Binder) noteSettingCall(e expr.Expr) {
	switch call, ok := e.(*expr.Call); {
	case !ok:
	case call.Func.Name == "set_config":
		b.changesSettings = true
	case call.Func.Name == "current_setting" && b.changesSettings:
		define.Refine(call).Volatility = expr.Volatile
	}
}

// isSpecialForm reports whether the binder itself, or the aggregate package, gives a name its meaning.
func isSpecialForm(name string) bool {
	return name == "coalesce" || name == "from_json" || slices.Contains(outerGenerators, name) || simpleTypes[name] != nil ||
		aggregate.IsAggregate(name) || aggregate.IsWindow(name)
}

// positionalArgs lists the arguments that have no names, with VARIADIC ARRAY[…] spelled out.
func positionalArgs(call *sql.Call) ([]sql.Expr, error) {
	if !call.Variadic || len(call.Args) == 0 {
		return call.Args, nil
	}
	last := len(call.Args) - 1
	array, ok := call.Args[last].(*sql.Array)
	if !ok || array.Query != nil {
		return nil, sqlerr.Unsupported("VARIADIC with anything but ARRAY[…]")
	}
	return slices.Concat(call.Args[:last], array.Elements), nil
}

func (s *scope) applyNamed(call *sql.Call, positional []sql.Expr) (expr.Expr, error) {
	if call.Named == nil && call.Name == "named_struct" {
		return s.namedStruct(positional)
	}
	if call.Named == nil {
		return s.apply(call.Name, positional...)
	}
	names := make([]string, len(positional))
	written := slices.Clone(positional)
	for _, arg := range call.Named {
		names, written = append(names, arg.Name.Name), append(written, arg.Value)
	}
	args, err := s.exprs(written...)
	if err != nil {
		return nil, err
	}
	return s.functions.ResolveNamed(call.Name, names, args)
}

// suggestFunction adds a similar name to the error about a function that does not exist.
func (b *Binder) suggestFunction(err error, name string) error {
	if e := sqlerr.From(err); e.Code == sqlerr.UndefinedFunction && e.Position == 0 && !b.functions.Has(name) {
		names := b.functions.Names()
		for _, definition := range aggregate.Definitions() {
			names = append(names, definition.Names...)
		}
		if closest := sqlerr.Closest(name, names); closest != "" {
			return e.WithHint("Perhaps you meant the function %q.", closest)
		}
	}
	return err
}
