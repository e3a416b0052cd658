package dml

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// noAction is the action of a row that no clause changes.
const noAction = -1

// clause is a bound WHEN clause. UPDATE and DELETE have one.
type clause struct {
	Action
	// condition is nil if there is none.
	condition expr.Expr
	// values is the new row, for an update or an insert.
	values []expr.Expr
}

// matching is the relation whose rows the clauses see.
type matching struct {
	node plan.Node
	rows *Rows
	// onlyUnmatched says that the node has only source rows without a match, and none of the table's columns.
	onlyUnmatched bool
	// lacksTarget and lacksSource tell the unmatched rows of an outer join. They are nil if there are none.
	lacksTarget, lacksSource expr.Expr
	keys                     []plan.Column
	// verb stands for merge_action() in RETURNING.
	verb plan.Column
}

// mutation puts the plan that decides and computes each change on top of a matching.
func (t *Target) mutation(from matching, clauses []clause) *Mutation {
	m := &Mutation{Target: from.rows.Source}
	decision, changing := decide(from, clauses)
	for _, c := range changing {
		m.Actions = append(m.Actions, c.Action)
	}
	action := t.binder.IDs.NewColumn("action", vector.Int32Type)
	var decided plan.Node = &plan.Project{
		Input: from.node, Items: append(plan.PassThrough(from.node.Columns()), plan.Item{Column: action, Expr: decision}),
	}
	if len(changing) < len(clauses) || slices.ContainsFunc(clauses, func(c clause) bool { return c.condition != nil }) ||
		!slices.ContainsFunc(clauses, func(c clause) bool { return c.Match == sql.Matched }) {
		decided = &plan.Filter{Input: decided, Predicate: &expr.Compare{Op: expr.Ne, Left: action.Ref(), Right: number(noAction)}}
	}
	out := output{ids: t.binder.IDs}
	m.ActionColumn = out.add("action", action.Ref())
	t.addValues(m, &out, from, action, changing)
	t.addOrigin(m, &out, from)
	t.addReturned(m, &out, from, action)
	changes := &plan.Project{Input: decided, Items: out.items}
	m.Root = changes
	m.origin = origin{ids: t.binder.IDs, changes: changes, stored: from.rows.Columns, clauses: changing}
	return m
}

type output struct {
	ids   *plan.IDs
	items []plan.Item
}

func (o *output) add(name string, e expr.Expr) (position int) {
	o.items = append(o.items, plan.Item{Column: o.ids.NewColumn(name, e.Type()), Expr: e})
	return len(o.items) - 1
}

func number(n int) expr.Expr { return expr.Const(vector.Int32Value(int32(n))) }

// decide returns the clauses that change something, and what gives each row the index of the first that applies.
func decide(from matching, clauses []clause) (expr.Expr, []clause) {
	var changing []clause
	whens := map[sql.MergeMatch][]expr.When{}
	for _, c := range clauses {
		when := expr.When{Condition: c.condition, Result: number(noAction)}
		if c.Kind != sql.MergeNothing {
			when.Result = number(len(changing))
			changing = append(changing, c)
		}
		whens[c.Match] = append(whens[c.Match], when)
	}
	among := func(match sql.MergeMatch) expr.Expr { return firstOf(whens[match], number(noAction)) }
	if from.onlyUnmatched {
		return among(sql.NotMatched), changing
	}
	var sides []expr.When
	if from.lacksTarget != nil {
		sides = append(sides, expr.When{Condition: from.lacksTarget, Result: among(sql.NotMatched)})
	}
	if from.lacksSource != nil {
		sides = append(sides, expr.When{Condition: from.lacksSource, Result: among(sql.NotMatchedBySource)})
	}
	return firstOf(sides, among(sql.Matched)), changing
}

// firstOf is CASE, where a nil condition always holds.
func firstOf(whens []expr.When, otherwise expr.Expr) expr.Expr {
	if always := slices.IndexFunc(whens, func(w expr.When) bool { return w.Condition == nil }); always >= 0 {
		whens, otherwise = whens[:always], whens[always].Result
	}
	if len(whens) == 0 {
		return otherwise
	}
	return &expr.Case{Whens: whens, Else: otherwise}
}

// addValues adds the new row and what it keeps of the old one's tracking.
func (t *Target) addValues(m *Mutation, out *output, from matching, action plan.Column, clauses []clause) {
	if !m.Has(sql.MergeUpdate) && !m.Has(sql.MergeInsert) {
		return
	}
	for i, field := range t.Fields {
		m.New = append(m.New, out.add(field.Name, newValue(action, clauses, i)))
	}
	for i, field := range TrackingFields(t.Snapshot) {
		// An updated row keeps its ID, and gets the version of this commit by storing none.
		var value expr.Expr = expr.Null(field.Type)
		if i == 0 && m.Has(sql.MergeUpdate) {
			value = from.rows.Tracking[i]
		}
		m.Tracking = append(m.Tracking, out.add(field.Name, value))
	}
}

// newValue computes a column for each row by the row's own clause, so that no other clause's expression can fail on it.
func newValue(action plan.Column, clauses []clause, column int) expr.Expr {
	var whens []expr.When
	for i, c := range clauses {
		if c.values != nil {
			chosen := &expr.Compare{Op: expr.Eq, Left: action.Ref(), Right: number(i)}
			whens = append(whens, expr.When{Condition: chosen, Result: c.values[column]})
		}
	}
	last := whens[len(whens)-1].Result
	if len(whens) < len(clauses) && (expr.CanFail(last) || expr.VolatilityOf(last) == expr.Volatile) {
		return firstOf(whens, expr.Null(last.Type()))
	}
	return firstOf(slices.DeleteFunc(whens, func(w expr.When) bool { return w.Result == last || expr.Equal(w.Result, last) }), last)
}

// addOrigin adds what identifies the stored row, and its values if they are needed.
func (t *Target) addOrigin(m *Mutation, out *output, from matching) {
	if from.onlyUnmatched {
		m.FileColumn = out.add("file", expr.Null(vector.Int64Type))
		m.PositionColumn = m.FileColumn
		return
	}
	m.FileColumn = out.add("file", from.rows.File.Ref())
	m.PositionColumn = out.add("position", from.rows.Position.Ref())
	for _, key := range from.keys {
		m.Keys = append(m.Keys, out.add(key.Name, key.Ref()))
		m.KeyNames = append(m.KeyNames, key.Name)
	}
	if t.Snapshot.ChangeDataFeed() || t.Returning != nil && m.Has(sql.MergeDelete) {
		for _, column := range from.rows.Columns {
			m.Old = append(m.Old, out.add(column.Name, column.Ref()))
		}
	}
}
