package mutate

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/exec/scan"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/dml"
)

// removeWholeFiles removes, without reading them, the files that a DELETE selects every row of.
func (m *Mutation) removeWholeFiles(ctx context.Context) error {
	defer m.dropping.Profile.Spent(time.Now())
	whole, partial, err := m.classifyFiles(ctx)
	if err != nil {
		return err
	}
	rows := m.table.Files.Rows()
	described := m.feed != nil && len(partial) > 0
	for _, file := range whole {
		if described && rows[file] > 0 {
			// Change files, once there are any, must hold every deleted row.
			partial = append(partial, file)
			continue
		}
		m.done.RemovedFiles = append(m.done.RemovedFiles, m.table.Files.Adds[file])
		m.done.Rows[m.bound.Actions[0]] += rows[file]
		m.dropping.Profile.AddRows(rows[file])
	}
	m.dropping.Profile.Add("files", int64(len(m.done.RemovedFiles)))
	slices.Sort(partial)
	m.bound.Target.Files = partial
	return nil
}

// classifyFiles divides the files that may hold a selected row into those that
// provably hold a known number of them and no other, and the rest.
func (m *Mutation) classifyFiles(ctx context.Context) (whole, partial []int, err error) {
	env := m.to.Exec.Env
	selection := m.bound.Selection
	selected, err := scan.MatchFiles(ctx, selection, env)
	if err != nil {
		return nil, nil, err
	}
	others := *selection
	others.Filters = []expr.Expr{dml.IsNotTrue(expr.Fold(env, expr.AllOf(selection.Filters...)))}
	spared, err := scan.MatchFiles(ctx, &others, env)
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(spared.Some)
	rows := m.table.Files.Rows()
	partial = []int{}
	for _, file := range selected.Some {
		if _, mayKeepRows := slices.BinarySearch(spared.Some, file); rows[file] < 0 || mayKeepRows && rows[file] > 0 {
			partial = append(partial, file)
		} else {
			whole = append(whole, file)
		}
	}
	return whole, partial, nil
}
