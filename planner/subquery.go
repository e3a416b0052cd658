package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// maxCorrelatedValues bounds the subqueries of one query level that each carry the results of all before them.
const maxCorrelatedValues = 1000

// subquery binds a query within an expression, and says whether it refers to this level.
func (s *scope) subquery(query *sql.Query) (out *output, correlated bool, err error) {
	if s.stored != nil {
		return nil, false, sqlerr.Unsupported("a subquery in %s", s.clause)
	}
	before := s.uses
	out, err = s.query(query, s, nil)
	return out, s.uses != before || err == nil && s.runsForEachCall(out.node), err
}

// postpone keeps a join that lacks its left side until supply meets one of its columns.
func (s *scope) postpone(join *plan.Join, columns ...plan.Column) {
	if join.Dependent || join.Kind == plan.SingleJoin && !yieldsOneRow(join.Right) {
		join.Condition = s.reached()
	}
	waiting := &pending{node: join}
	for _, c := range columns {
		s.pending[c.ID] = waiting
	}
}

// reached is true for the rows that evaluate the current expression, or nil for all rows.
// It keeps a subquery in a CASE branch from failing on the other rows.
func (s *scope) reached() expr.Expr {
	var whens []expr.When
	for _, skip := range s.skips {
		if isVolatileExpr(skip) {
			break
		}
		whens = append(whens, expr.When{Condition: skip, Result: expr.Bool(false)})
	}
	if whens == nil {
		return nil
	}
	return &expr.Case{Whens: whens, Else: expr.Bool(true)}
}

// guarded is for an operand that a join computes for all rows. It is NULL for those that do not reach it, if it could fail there.
func (s *scope) guarded(operand expr.Expr) expr.Expr {
	reached := s.reached()
	if reached == nil || !expr.CanFail(operand) {
		return operand
	}
	return &expr.Case{Whens: []expr.When{{Condition: reached, Result: operand}}, Else: expr.Null(operand.Type())}
}

func yieldsOneRow(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.Project:
		return yieldsOneRow(node.Input)
	case *plan.Aggregate:
		return len(node.Groups) == 0 && node.Sets == nil
	}
	return false
}

// rowSubquery binds a query that may yield at most one row.
func (s *scope) rowSubquery(query *sql.Query) ([]*column, error) {
	out, correlated, err := s.subquery(query)
	if err != nil {
		return nil, err
	}
	if correlated {
		s.correlatedValues++
	}
	if s.correlatedValues > maxCorrelatedValues {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "a query has more than %d correlated scalar subqueries", maxCorrelatedValues)
	}
	node := s.materialize(out)
	s.postpone(&plan.Join{Kind: plan.SingleJoin, Right: node, Dependent: correlated}, node.Columns()...)
	return out.columns, nil
}

func (s *scope) scalarSubquery(e *sql.Subquery) (expr.Expr, error) {
	columns, err := s.rowSubquery(e.Query)
	if err != nil {
		return nil, err
	}
	if len(columns) != 1 {
		return nil, errSeveralColumns()
	}
	s.block.remember(e, &column{name: columns[0].name})
	return columns[0].value, nil
}

// subqueryColumn binds the query with its first column, so that all get their values from one row.
func (s *scope) subqueryColumn(e *sql.SubqueryColumn) (_ expr.Expr, err error) {
	if e.Index == 0 {
		if s.assignedRow, err = s.rowSubquery(e.Query); err != nil {
			return nil, err
		}
	}
	if len(s.assignedRow) != e.Width {
		return nil, sqlerr.New(sqlerr.SyntaxError, "number of columns does not match number of values")
	}
	return s.assignedRow[e.Index].value, nil
}

func errSeveralColumns() error {
	return sqlerr.New(sqlerr.SyntaxError, "subquery must return only one column")
}

func (s *scope) mark(right plan.Node, correlated bool, test expr.Expr) expr.Expr {
	mark := s.IDs.NewColumn("subquery", vector.BoolType)
	s.postpone(&plan.Join{Kind: plan.MarkJoin, Right: right, Dependent: correlated, Mark: mark, Test: test}, mark)
	return mark.Ref()
}

func (s *scope) exists(query *sql.Query) (expr.Expr, error) {
	out, correlated, err := s.subquery(query)
	if err != nil {
		return nil, err
	}
	return s.mark(out.node, correlated, nil), nil
}

// anySubquery asks whether left op row holds, or fails if negated, for any row of a query.
func (s *scope) anySubquery(op string, negated bool, left sql.Expr, query *sql.Query) (expr.Expr, error) {
	operands, err := s.operands(left)
	if err != nil {
		return nil, err
	}
	out, correlated, err := s.subquery(query)
	if err != nil {
		return nil, err
	}
	if len(out.columns) > len(operands) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "subquery has too many columns")
	}
	if len(out.columns) < len(operands) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "subquery has too few columns")
	}
	for i, operand := range operands {
		if expr.Contains(operand, returnsSet) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "row comparison operator must not return a set")
		}
		operands[i] = s.once(s.guarded(operand))
	}
	node := s.materialize(out)
	test, err := s.compareRows(op, operands, valuesOf(out.columns))
	if err != nil {
		return nil, err
	}
	if negated {
		test = expr.Negate(test)
	}
	return s.mark(node, correlated, test), nil
}

// arraySubquery binds ARRAY(query) as array_agg in the query's order.
func (s *scope) arraySubquery(query *sql.Query) (expr.Expr, error) {
	out, correlated, err := s.subquery(query)
	if err != nil {
		return nil, err
	}
	if len(out.columns) != 1 {
		return nil, errSeveralColumns()
	}
	function, args, err := s.resolveAggregate("array_agg", []expr.Expr{expr.Settle(out.columns[0].value)})
	if err != nil {
		return nil, err
	}
	call := plan.AggregateCall{Column: s.IDs.NewColumn("array", function.Result), Function: function, Args: args, OrderBy: slices.Clone(out.order)}
	collected := &plan.Aggregate{Input: out.node, Calls: []plan.AggregateCall{call}}
	s.postpone(&plan.Join{Kind: plan.SingleJoin, Right: collected, Dependent: correlated}, call.Column)
	return expr.NewCoalesce(call.Ref(), expr.Const(vector.Value{Type: function.Result}))
}
