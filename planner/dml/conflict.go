package dml

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

const excluded = "excluded"

// ConflictClauses returns the WHEN clauses of the MERGE that ON CONFLICT stands for.
func ConflictClauses(conflict *sql.OnConflict) []sql.MergeClause {
	insert := sql.MergeClause{Match: sql.NotMatched, Action: sql.MergeInsert}
	if len(conflict.Set) == 0 {
		return []sql.MergeClause{insert}
	}
	update := sql.MergeClause{Match: sql.Matched, Action: sql.MergeUpdate, Set: conflict.Set}
	if conflict.Where != nil {
		update.Condition = &sql.SourceExpr{Expr: conflict.Where}
	}
	return []sql.MergeClause{update, insert}
}

// Upsert binds INSERT … ON CONFLICT as a MERGE on its arbiters. Only DO NOTHING can have several.
func (t *Target) Upsert(s *sql.Insert) (*Mutation, error) {
	alias := Alias(s.Table, s.Alias)
	arbiters, err := t.arbiters(s.OnConflict, alias)
	if err != nil {
		return nil, err
	}
	if s.OnConflict.Constraint.Name != "" {
		if err := t.needToCompare(arbiters); err != nil {
			return nil, err
		}
	}
	return t.within(s.With, func() (*Mutation, error) {
		proposed, err := t.insertedRows(s, map[int]expr.Expr{})
		if err != nil {
			return nil, err
		}
		proposed = t.withGenerated(proposed)
		if t.checksProposals(arbiters) {
			proposed = t.checked(proposed)
		}
		m := &merger{Target: t, alias: alias}
		written := ConflictClauses(s.OnConflict)
		firstWins := written[0].Action == sql.MergeInsert && !isSingleRow(proposed)
		if err := m.joinProposed(proposed, arbiters, written, firstWins); err != nil {
			return nil, err
		}
		var clauses []clause
		if written[0].Action == sql.MergeUpdate {
			update, err := m.bindClause(written[0])
			if err != nil {
				return nil, err
			}
			clauses = append(clauses, update)
		}
		mutation := m.finish(append(clauses, clause{Action: Action{sql.NotMatched, sql.MergeInsert}, values: refs(m.source)}))
		mutation.RepeatsAllowed = m.onlyUnmatched
		mutation.Ordered = firstWins
		m.addUnique(mutation, arbiters)
		return mutation, nil
	})
}

func isSingleRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Project:
		return isSingleRow(n.Input)
	case *plan.Filter:
		return isSingleRow(n.Input)
	case *plan.Values:
		return len(n.Rows) == 1
	}
	return false
}

// joinProposed joins the proposed rows with the table. Joins keep no order, so it is restored if it matters.
func (m *merger) joinProposed(proposed plan.Node, arbiters []arbiter, written []sql.MergeClause, keepsOrder bool) (err error) {
	source := m.watched(planner.NewRelation(proposed, excluded, proposed.Columns()))
	var place expr.Expr
	if keepsOrder {
		numbered := &plan.Window{Input: proposed}
		source.Node = numbered
		if place, err = m.binder.RankRows("row_number", numbered); err != nil {
			return err
		}
	}
	if err := m.join(source, nil, written); err != nil {
		return err
	}
	if err := m.joinOn(arbiters); err != nil {
		return err
	}
	if keepsOrder {
		m.node = &plan.Sort{Input: m.node, Keys: []plan.SortKey{{Expr: place}}}
	}
	return nil
}

// joinOn gives the join the first arbiter as its condition, and adds an anti join for each of the others.
func (m *merger) joinOn(arbiters []arbiter) (err error) {
	join := m.node.(*plan.Join)
	stored := m.rows
	for i, a := range arbiters {
		if i > 0 {
			stored, _ = m.scan(m.alias)
			stored.Scan.Source = m.rows.Source
			join = &plan.Join{Kind: plan.AntiJoin, Left: join, Right: stored.Scan}
		}
		if join.Condition, err = m.conflicts(a, stored.Columns); err != nil {
			return err
		}
	}
	m.node = join
	return nil
}

// conflicts holds where a stored row has the key of a proposed one.
func (m *merger) conflicts(a arbiter, stored []plan.Column) (expr.Expr, error) {
	had, proposed := m.over(a, stored), m.over(a, m.source)
	op := expr.Eq
	if a.nullsEqual {
		op = expr.NotDistinct
	}
	var terms []expr.Expr
	for i := range a.Parts {
		equal, err := expr.NewCompare(op, had.Parts[i], proposed.Parts[i])
		if err != nil {
			return nil, err
		}
		terms = append(terms, equal)
	}
	if a.Where != nil {
		terms = append(terms, had.Where, proposed.Where)
	}
	return expr.AllOf(terms...), nil
}

// over returns an arbiter as computed from other columns than the target's own.
func (t *Target) over(a arbiter, columns []plan.Column) (moved BoundIndex) {
	given := t.substitution(columns)
	if a.Where != nil {
		moved.Where = expr.Substitute(a.Where, given)
	}
	for _, part := range a.Parts {
		part = expr.Substitute(part, given)
		if a.Where != nil && expr.CanFail(part) {
			part = &expr.Case{Whens: []expr.When{{Condition: moved.Where, Result: part}}, Else: expr.Null(part.Type())}
		}
		moved.Parts = append(moved.Parts, part)
	}
	return moved
}

func (t *Target) substitution(columns []plan.Column) map[expr.ColumnID]expr.Expr {
	given := map[expr.ColumnID]expr.Expr{}
	for i, column := range columns {
		given[t.row[i].ID] = column.Ref()
	}
	return given
}

// addUnique adds the arbiters' keys of the proposed rows to a mutation's columns.
func (m *merger) addUnique(mutation *Mutation, arbiters []arbiter) {
	out := output{ids: m.binder.IDs, items: mutation.changes.Items}
	mutation.KeyNames = nil
	for _, a := range arbiters {
		proposed := m.over(a, m.source)
		var key UniqueKey
		for _, part := range proposed.Parts {
			key.Parts = append(key.Parts, out.add("key", part))
		}
		if !a.nullsEqual {
			key.Present = slices.Clone(key.Parts)
		}
		if a.Where != nil {
			covered := &expr.Case{Whens: []expr.When{{Condition: proposed.Where, Result: expr.Bool(true)}}, Else: expr.Null(vector.BoolType)}
			key.Present = append(key.Present, out.add("covered", covered))
		}
		mutation.Unique = append(mutation.Unique, key)
		mutation.Arbiters = append(mutation.Arbiters, a.index)
	}
	mutation.changes.Items = out.items
	mutation.Keys, mutation.KeyNames = mutation.Unique[0].Parts, arbiters[0].names
}

// withGenerated computes the generated columns of new rows, for those who read them before they are stored.
func (t *Target) withGenerated(rows plan.Node) plan.Node {
	if t.Rules.Completed == nil {
		return rows
	}
	given := t.substitution(rows.Columns())
	project := &plan.Project{Input: rows}
	for i, column := range NewColumns(t.binder.IDs, t.Fields) {
		project.Items = append(project.Items, plan.Item{Column: column, Expr: expr.Substitute(t.Rules.Completed[i], given)})
	}
	return project
}

// checksProposals reports whether a row that conflicts, and so is not stored, could fail a check that it must pass.
// Without an enforced key the statement is a MERGE, whose source may lack what only an inserted row needs.
func (t *Target) checksProposals(arbiters []arbiter) bool {
	if !slices.ContainsFunc(arbiters, func(a arbiter) bool { return a.enforced }) {
		return false
	}
	return len(t.Rules.Checks) > 0 || slices.ContainsFunc(t.Fields, func(field vector.Field) bool {
		mayConflictIfNull := slices.ContainsFunc(arbiters, func(a arbiter) bool { return a.nullsEqual || !slices.Contains(a.names, field.Name) })
		return field.NotNull && mayConflictIfNull || field.Type.IsNested()
	})
}

// checked passes on complete rows, and fails at one that the table could not store.
func (t *Target) checked(rows plan.Node) plan.Node {
	function := &expr.Function{Name: "check_row", Volatility: expr.Volatile, SeesNulls: true}
	function.Kernel = func(*expr.Env, *expr.Call) (expr.Kernel, error) {
		check, err := t.NewRowCheck()
		return func(out *vector.Vector, args []*vector.Vector) error {
			passed := vector.Values[bool](out)
			for row := range passed {
				passed[row] = true
			}
			return check(&vector.Batch{Columns: args, Rows: out.Len()})
		}, err
	}
	return &plan.Filter{Input: rows, Predicate: &expr.Call{Func: function, Args: refs(rows.Columns()), Typ: vector.BoolType}}
}
