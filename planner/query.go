package planner

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// output is a bound query before its last projection, which waits so that a
// literal in the select list can still take a type from a UNION or an INSERT.
type output struct {
	node plan.Node
	// columns are columns of node, casts of them, or untyped literals and parameters.
	columns []*column
	// order is how node is sorted, if it is.
	order []plan.SortKey
	// from is the FROM clause of a SELECT, which LIMIT sees but must not read.
	from *Relation
}

// query binds a query. Only a VALUES list makes use of targets.
func (b *Binder) query(query *sql.Query, outer *scope, targets []Target) (*output, error) {
	if err := b.spend(); err != nil {
		return nil, err
	}
	var out *output
	node, err := b.with(query.With, outer, func() (_ plan.Node, err error) {
		if block, ok := query.Body.(*sql.Select); ok {
			out, err = b.selectBlock(block, query.OrderBy, outer)
		} else {
			out, err = b.orderedBody(query, outer, targets)
		}
		if err == nil {
			err = b.sortAndLimit(out, query, outer)
		}
		if err != nil {
			return nil, err
		}
		return out.node, nil
	})
	if err != nil {
		return nil, err
	}
	out.node = node
	return out, nil
}

func (b *Binder) body(body sql.QueryBody, outer *scope, targets []Target) (*output, error) {
	switch body := body.(type) {
	case *sql.Select:
		return b.selectBlock(body, nil, outer)
	case *sql.Values:
		return b.values(body, outer, targets)
	case *sql.SetOp:
		return b.setOp(body, outer)
	default:
		return b.query(body.(*sql.Query), outer, targets)
	}
}

// orderedBody binds a query whose ORDER BY sees only the result's columns.
func (b *Binder) orderedBody(query *sql.Query, outer *scope, targets []Target) (*output, error) {
	out, err := b.body(query.Body, outer, targets)
	if err != nil || query.OrderBy == nil {
		return out, err
	}
	s := b.scope(newRelation(b.materialize(out), &fromItem{}, out.columns), outer, "ORDER BY")
	s.block.outputs.all = out.columns
	if out.order, err = s.orderBy(query.OrderBy); err != nil {
		return nil, err
	}
	b.project(out, out.node)
	return out, nil
}

// sortAndLimit applies out.order, OFFSET and LIMIT.
func (b *Binder) sortAndLimit(out *output, query *sql.Query, outer *scope) error {
	count, err := b.rowCount(query.Limit, out, outer, "LIMIT")
	if err != nil {
		return err
	}
	offset, err := b.rowCount(query.Offset, out, outer, "OFFSET")
	if err != nil {
		return err
	}
	varies := func(e expr.Expr) bool { return e != nil && len(expr.Columns(e)) > 0 }
	if query.WithTies || varies(count) || varies(offset) {
		if err := b.limitByRank(out, count, offset, query.WithTies); err != nil {
			return err
		}
		count = nil
		if varies(offset) {
			if err := b.skipByRank(out, offset); err != nil {
				return err
			}
			offset = nil
		}
		b.sort(out)
	} else if query.OrderBy != nil {
		b.sort(out)
	}
	if count != nil || offset != nil {
		out.node = &plan.Limit{Input: out.node, Count: count, Offset: offset}
	}
	return nil
}

func (b *Binder) sort(out *output) {
	if len(out.order) > 0 {
		out.node = &plan.Sort{Input: out.node, Keys: slices.Clone(out.order)}
	}
}

func (b *Binder) rowCount(written sql.Expr, out *output, outer *scope, clause string) (expr.Expr, error) {
	if written == nil {
		return nil, nil
	}
	s := b.scope(cmp.Or(out.from, &Relation{}), outer, clause)
	bound, err := s.expr(written)
	if err != nil {
		return nil, err
	}
	if s.uses > 0 {
		return nil, at(errVariables(clause), written)
	}
	return argumentOf(clause, bound, vector.Int64Type, written)
}

// limitByRank keeps the first offset+count rows, and with ties also the peers of the last.
func (b *Binder) limitByRank(out *output, count, offset expr.Expr, ties bool) (err error) {
	if count == nil {
		return nil
	}
	if offset != nil {
		if count, err = b.functions.Resolve("+", count, &expr.Coalesce{Args: []expr.Expr{offset, expr.Const(vector.Int64Value(0))}}); err != nil {
			return err
		}
	}
	if ties {
		return b.dropByRank(out, "rank", expr.Gt, count)
	}
	return b.dropByRank(out, "row_number", expr.Gt, count)
}

func (b *Binder) skipByRank(out *output, offset expr.Expr) error {
	return b.dropByRank(out, "row_number", expr.Le, offset)
}

// dropByRank removes the rows whose rank compares with a bound, which NULL never does.
func (b *Binder) dropByRank(out *output, function string, op expr.CompareOp, bound expr.Expr) error {
	window := &plan.Window{Input: out.node, OrderBy: slices.Clone(out.order)}
	rank, err := b.rankRows(function, window)
	if err == nil {
		out.node = b.stack(&plan.Filter{Predicate: isNotTrue(&expr.Compare{Op: op, Left: rank, Right: bound})}, window)
	}
	return err
}

// waitsForType reports whether e is a literal or parameter that has no type yet.
func waitsForType(e expr.Expr) bool { return expr.IsUntyped(e) && len(expr.Columns(e)) == 0 }

// project computes an output's columns and sort keys from an input, and makes them refer to the results.
func (b *Binder) project(out *output, input plan.Node, extra ...*expr.Expr) {
	node := &plan.Project{}
	var computed expr.Set
	var first []plan.Column
	compute := func(name string, e expr.Expr) plan.Column {
		item := plan.Item{Column: b.IDs.NewColumn(name, e.Type()), Expr: e}
		node.Items = append(node.Items, item)
		if _, added := computed.Add(e); added {
			first = append(first, item.Column)
		}
		return item.Column
	}
	for _, c := range out.columns {
		if !waitsForType(c.value) {
			c.value = compute(c.name, c.value).Ref()
		}
	}
	for i := range out.order {
		extra = append(extra, &out.order[i].Expr)
	}
	for _, e := range extra {
		if number := computed.Index(*e); number >= 0 {
			*e = first[number].Ref()
		} else {
			*e = compute("key", *e).Ref()
		}
	}
	out.node = b.stack(node, input)
}

// materialize makes an output's node yield exactly its columns, and returns that node.
func (b *Binder) materialize(out *output) plan.Node {
	yields := func(have plan.Column, want *column) bool {
		ref, ok := want.value.(*expr.Column)
		return ok && ref.ID == have.ID && !expr.IsUntyped(ref)
	}
	out.order = nil
	if !slices.EqualFunc(out.node.Columns(), out.columns, yields) {
		for _, c := range out.columns {
			c.value = expr.Settle(c.value)
		}
		b.project(out, out.node)
	}
	return out.node
}

// typeOutputs gives the columns that have no type those of their targets.
func typeOutputs(out *output, targets []Target) (err error) {
	for i, c := range out.columns {
		if i < len(targets) && expr.IsUntyped(c.value) {
			if c.value, err = Assign(c.value, targets[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Binder) result(out *output) *Result {
	result := &Result{Root: b.materialize(out)}
	for i, c := range result.Root.Columns() {
		c.Name = out.columns[i].name
		result.Columns = append(result.Columns, ResultColumn{Column: c, Origin: out.columns[i].origin})
	}
	return result
}
