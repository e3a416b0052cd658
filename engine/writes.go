package engine

import (
	"context"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
)

// withWrites is a statement with writes in WITH. Its parts are all bound before any runs, so they see the same rows.
type withWrites struct {
	env    *command.Env
	parts  []*planner.Part
	writes map[sql.Statement]*bound
	main   *bound
}

func bindWithWrites(ctx context.Context, r *resolver, statement *sql.WithWrites) (*bound, error) {
	w := &withWrites{env: r.env, writes: map[sql.Statement]*bound{}}
	r.env.Parts = command.Parts{}
	bindWrite := func(write sql.Statement) ([]vector.Field, error) {
		b, err := kindOf(write).onTables(ctx, r, write)
		if err != nil {
			return nil, err
		}
		w.writes[write] = b
		return b.command.Columns, nil
	}
	var err error
	w.parts, err = r.env.Binder.WithWrites(statement.With, bindWrite, func() (err error) {
		w.main, err = kindOf(statement.Main).onTables(ctx, r, statement.Main)
		return err
	})
	if err != nil {
		return nil, err
	}
	w.main.env = r.env
	return &bound{command: &command.Command{Plan: w.plan, Run: w.run}, columns: w.main.columns}, nil
}

// keepsItsOutput is false for COPY TO, whose rows leave at once.
func keepsItsOutput(statement *sql.WithWrites) bool {
	_, copies := statement.Main.(*sql.Copy)
	return !copies
}

func (w *withWrites) boundOf(part *planner.Part) *bound {
	if part.Write == nil {
		return &bound{query: part.Query, env: w.env}
	}
	return w.writes[part.Write]
}

// run lets no row of a query out before the writes have passed their checks.
func (w *withWrites) run(ctx context.Context, emit command.Emit) (result command.Result, err error) {
	keepers := make([]command.Emit, len(w.parts))
	for i, part := range w.parts {
		keepers[i] = Discard{}.Rows
		if part.IsRead() {
			rows := spill.NewSource(part.Fields(), w.env.Exec.Memory, w.env.Exec.TempDir)
			defer rows.Close()
			part.Rows = rows
			keepers[i] = rows.Add
		}
	}
	var changed command.Result
	err = w.env.Together(ctx, func(ctx context.Context) (err error) {
		// The writes that keys add to the statement's own see the tables as they are by then.
		defer func() { w.env.Parts = nil }()
		if changed, err = w.runParts(ctx, keepers); err == nil && w.main.command != nil {
			result, err = w.main.run(ctx, emit)
		}
		return err
	})
	if err == nil && w.main.command == nil {
		result, err = w.main.run(ctx, emit)
	}
	return withCounts(result, changed), err
}

func (w *withWrites) runParts(ctx context.Context, keepers []command.Emit) (changed command.Result, _ error) {
	for i, part := range w.parts {
		result, err := w.boundOf(part).run(ctx, keepers[i])
		if err != nil {
			return changed, err
		}
		changed = withCounts(changed, result)
	}
	return changed, nil
}

func withCounts(result, more command.Result) command.Result {
	result.Inserted += more.Inserted
	result.Updated += more.Updated
	result.Deleted += more.Deleted
	return result
}

func (w *withWrites) plan(ctx context.Context) (*exec.Operator, error) {
	root := w.env.Exec.NewOperator("Run in Turn")
	for _, part := range w.parts {
		operator, err := w.planOf(ctx, w.boundOf(part))
		if err != nil {
			return nil, err
		}
		root.Inputs = append(root.Inputs, w.env.Exec.NewOperator("CTE "+part.Name, operator))
	}
	main, err := w.planOf(ctx, w.main)
	root.Inputs = append(root.Inputs, main)
	return root, err
}

func (w *withWrites) planOf(ctx context.Context, b *bound) (*exec.Operator, error) {
	switch {
	case b.command == nil:
		return w.env.Planner(b.query)(ctx)
	case b.command.Plan == nil:
		return nil, sqlerr.Unsupported("EXPLAIN of a statement that has no plan")
	}
	return b.command.Plan(ctx)
}
