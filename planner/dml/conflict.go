package dml

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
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

// Upsert binds INSERT … ON CONFLICT as a MERGE on the listed columns.
func (t *Target) Upsert(s *sql.Insert) (*Mutation, error) {
	keys, err := t.conflictKeys(s.OnConflict)
	if err != nil {
		return nil, err
	}
	return t.within(s.With, func() (*Mutation, error) {
		proposed, err := t.insertedRows(s, map[int]expr.Expr{})
		if err != nil {
			return nil, err
		}
		proposed = t.withGenerated(proposed)
		m := &merger{Target: t, alias: Alias(s.Table, s.Alias)}
		written := ConflictClauses(s.OnConflict)
		if err := m.join(planner.NewRelation(proposed, excluded, proposed.Columns()), m.equalKeys(s.OnConflict), written); err != nil {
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
		mutation.KeyNames = nil
		for _, i := range keys {
			mutation.Unique = append(mutation.Unique, mutation.New[i])
			mutation.KeyNames = append(mutation.KeyNames, t.Fields[i].Name)
		}
		mutation.Keys = mutation.Unique
		return mutation, nil
	})
}

// withGenerated computes the generated columns of new rows, for those who read them before they are stored.
func (t *Target) withGenerated(rows plan.Node) plan.Node {
	if t.Rules.Completed == nil {
		return rows
	}
	given := map[expr.ColumnID]expr.Expr{}
	for i, column := range rows.Columns() {
		given[t.row[i].ID] = column.Ref()
	}
	project := &plan.Project{Input: rows}
	for i, column := range NewColumns(t.binder.IDs, t.Fields) {
		project.Items = append(project.Items, plan.Item{Column: column, Expr: expr.Substitute(t.Rules.Completed[i], given)})
	}
	return project
}

func (t *Target) conflictKeys(conflict *sql.OnConflict) ([]int, error) {
	if len(conflict.Columns) == 0 {
		return nil, sqlerr.Unsupported("ON CONFLICT without a list of columns").At(conflict.Position()).
			WithHint("Delta tables have no unique keys. Name the columns that identify a row.")
	}
	keys, err := t.columnList(conflict.Columns, nil)
	for _, i := range keys {
		if t.Fields[i].Type.IsNested() {
			return nil, sqlerr.Unsupported("ON CONFLICT on the nested column %q", t.Fields[i].Name).At(conflict.Position())
		}
	}
	return keys, err
}

func (m *merger) equalKeys(conflict *sql.OnConflict) sql.Expr {
	of := func(table string, column sql.Ident) sql.Expr {
		return &sql.ColumnRef{Pos: column.Pos, Parts: sql.Name{{Pos: column.Pos, Name: table, Text: table}, column}}
	}
	all := &sql.And{Pos: conflict.Pos}
	for _, column := range conflict.Columns {
		all.Terms = append(all.Terms, &sql.Binary{Pos: column.Pos, Op: "=", Left: of(m.alias, column), Right: of(excluded, column)})
	}
	return all
}
