package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

const aggregateArguments = "an aggregate function's arguments"

// aggregateCall adds a call to the innermost query whose columns it reads, and returns its column.
func (s *scope) aggregateCall(written *sql.Call) (expr.Expr, error) {
	before := s.useCounts()
	leave := s.enter(place{clause: aggregateArguments})
	call, err := s.aggregateParts(written)
	leave()
	if err != nil {
		return nil, err
	}
	if owner := s.usedSince(before); owner != nil && owner != s {
		return owner.aggregateCall(written)
	}
	if err := s.require(aggregates); err != nil {
		return nil, err
	}
	s.uses++
	return s.block.addAggregate(call, s.IDs), nil
}

func (s *scope) aggregateParts(written *sql.Call) (call plan.AggregateCall, err error) {
	if call.Function, call.Args, err = s.aggregateFunction(written); err != nil {
		return call, err
	}
	call.Distinct = written.Distinct && !call.Function.IgnoresDuplicates
	if written.Filter != nil {
		if call.Filter, err = s.condition(written.Filter, "FILTER"); err != nil {
			return call, err
		}
	}
	if written.IgnoreNulls && len(call.Args) > 0 {
		call.Filter = expr.AllOf(call.Filter, &expr.IsNull{Arg: call.Args[0], Negated: true})
	}
	if call.OrderBy, err = s.sortKeys(written.OrderBy); err != nil {
		return call, err
	}
	for i, key := range call.OrderBy {
		isKey := func(arg expr.Expr) bool {
			cast, isCast := arg.(*expr.Cast)
			return expr.Equal(arg, key.Expr) || isCast && cast.Mode != expr.Explicit && expr.Equal(cast.Arg, key.Expr)
		}
		if written.Distinct && !slices.ContainsFunc(call.Args, isKey) {
			err := sqlerr.New(sqlerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
			return call, at(err, written.OrderBy[i].Expr)
		}
	}
	if !call.Function.OrderSensitive {
		call.OrderBy = nil
	}
	return call, nil
}

// aggregateFunction binds the arguments of an aggregate or window function, and chooses the function.
func (s *scope) aggregateFunction(written *sql.Call) (*aggregate.Function, []expr.Expr, error) {
	if written.Name == "count" && len(written.Args) == 0 && !written.Star {
		return nil, nil, sqlerr.New(sqlerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	}
	if written.Named != nil {
		return nil, nil, sqlerr.Unsupported("a named argument of %s", written.Name)
	}
	positional, err := positionalArgs(written)
	if err != nil {
		return nil, nil, err
	}
	args, err := s.exprs(positional...)
	if err != nil {
		return nil, nil, err
	}
	if written.WithinGroup == nil {
		return resolveAggregate(written.Name, args)
	}
	keys, err := s.sortKeys(written.WithinGroup)
	if err != nil {
		return nil, nil, err
	}
	if len(keys) > 1 {
		return nil, nil, sqlerr.Unsupported("WITHIN GROUP with several sort keys")
	}
	function, err := aggregate.ResolveWithinGroup(written.Name, keys[0].Expr.Type(), keys[0].Descending, typesOf(args)...)
	if err != nil {
		return nil, nil, err
	}
	return withArgs(function, slices.Insert(args, 0, keys[0].Expr))
}

func resolveAggregate(name string, args []expr.Expr) (*aggregate.Function, []expr.Expr, error) {
	function, err := aggregate.Resolve(name, typesOf(args)...)
	if err != nil {
		return nil, nil, err
	}
	return withArgs(function, args)
}

func withArgs(function *aggregate.Function, args []expr.Expr) (*aggregate.Function, []expr.Expr, error) {
	for i, arg := range args {
		if function.Params[i].Kind == vector.Null {
			args[i] = expr.Settle(arg)
			continue
		}
		var err error
		if args[i], err = expr.Coerce(arg, function.Params[i], expr.Assignment); err != nil {
			return nil, nil, err
		}
	}
	return function, args, nil
}

func typesOf(exprs []expr.Expr) []*vector.Type {
	types := make([]*vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}

// addAggregate returns the column of a call, which equal calls share.
func (b *block) addAggregate(call plan.AggregateCall, ids *plan.IDs) expr.Expr {
	number, added := b.aggregateArgs.Add(&expr.And{Args: call.Args})
	if added {
		b.aggregatesByArgs = append(b.aggregatesByArgs, nil)
	}
	for _, other := range b.aggregatesByArgs[number] {
		if other.Function.Equal(call.Function) && other.Distinct == call.Distinct &&
			sameOptional(other.Filter, call.Filter) && sameKeys(other.OrderBy, call.OrderBy) {
			return other.Ref()
		}
	}
	call.Column = ids.NewColumn(call.Function.Name, call.Function.Result)
	b.aggregatesByArgs[number] = append(b.aggregatesByArgs[number], call)
	call.Args = slices.Clone(call.Args)
	b.aggregate.Calls = append(b.aggregate.Calls, call)
	return call.Ref()
}

func sameOptional(a, b expr.Expr) bool {
	return a == nil && b == nil || a != nil && b != nil && expr.Equal(a, b)
}

func sameKeys(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b plan.SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && expr.Equal(a.Expr, b.Expr)
	})
}

// sortKeys binds the ORDER BY of an aggregate or a window.
func (s *scope) sortKeys(items []sql.OrderItem) ([]plan.SortKey, error) {
	var keys []plan.SortKey
	for _, item := range items {
		e, err := s.typed(item.Expr)
		if err != nil {
			return nil, err
		}
		if err := comparableType(e.Type(), "ordering"); err != nil {
			return nil, at(err, item.Expr)
		}
		keys = append(keys, plan.SortKey{Expr: e, Descending: item.Desc, NullsFirst: item.NullsFirst})
	}
	return keys, nil
}

// comparableType refuses to sort or group json, whose equal values may differ as text.
func comparableType(t *vector.Type, operator string) error {
	if !expr.IsComparable(t) {
		return sqlerr.New(sqlerr.UndefinedFunction, "could not identify an %s operator for type %s", operator, expr.TypeName(t)).
			WithHint("Cast the value to jsonb or to text.")
	}
	return nil
}
