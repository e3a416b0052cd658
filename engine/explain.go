package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/sql"
)

// detailOptions choose what PostgreSQL adds to a plan. Only COSTS changes a plan here.
var detailOptions = []string{"costs", "timing", "summary", "buffers", "wal", "settings"}

func checkExplainOptions(options []sql.Option) error {
	for _, option := range options {
		if slices.Contains(detailOptions, option.Name) {
			if _, err := option.Bool(); err != nil {
				return sqlerr.From(err).At(option.Position())
			}
		} else if option.Name != "format" || !strings.EqualFold(option.Value(), "text") {
			return sqlerr.Unsupported("EXPLAIN (%s)", strings.TrimSpace(strings.ToUpper(option.Name)+" "+option.Value())).At(option.Position())
		}
	}
	return nil
}

func explain(statement *sql.Explain, target *bound) *command.Command {
	return &command.Command{Columns: textFields("QUERY PLAN"), Run: func(ctx context.Context, emit command.Emit) (command.Result, error) {
		lines, err := explainLines(ctx, target, statement)
		if err != nil {
			return command.Result{}, err
		}
		rows := make([][]string, len(lines))
		for i, line := range lines {
			rows[i] = []string{line}
		}
		return command.Result{Tag: "EXPLAIN"}, emit(textBatch(1, rows))
	}}
}

func explainLines(ctx context.Context, target *bound, statement *sql.Explain) ([]string, error) {
	switch c := target.command; {
	case c == nil && target.query != nil:
		return explainQuery(ctx, target, statement)
	case c != nil && statement.Analyze:
		return analyzeCommand(ctx, target)
	case c != nil && c.Sent != "":
		return []string{"Sent to Spark:", c.Sent}, nil
	case c != nil && c.Plan != nil:
		root, err := c.Plan(ctx)
		if err != nil {
			return nil, err
		}
		return root.Lines(), nil
	}
	return nil, sqlerr.Unsupported("EXPLAIN of a statement that has no plan")
}

// explainQuery ends the first line with the plan's cost, where postgres_fdw and other clients look for it.
func explainQuery(ctx context.Context, target *bound, statement *sql.Explain) ([]string, error) {
	root, err := target.env.Optimize(target.query)
	if err != nil {
		return nil, err
	}
	lines, err := exec.Explain(ctx, root, target.env.Exec, statement.Analyze)
	if err != nil || statement.Analyze || !showsCosts(statement.Options) {
		return lines, err
	}
	lines[0] += "  " + cost.Summarize(root, func() bool { return ctx.Err() != nil }).String()
	return lines, ctx.Err()
}

func showsCosts(options []sql.Option) bool {
	shown := true
	for _, option := range options {
		if option.Name == "costs" {
			shown, _ = option.Bool()
		}
	}
	return shown
}

// analyzeCommand carries the statement out, as PostgreSQL does.
func analyzeCommand(ctx context.Context, target *bound) ([]string, error) {
	var lines []string
	target.env.Exec.Analyzed = func(plan []string) { lines = append(lines, plan...) }
	started := time.Now()
	result, err := target.run(ctx, Discard{}.Rows)
	summary := fmt.Sprintf("%s: %d inserted, %d updated, %d deleted, in %s",
		result.Tag, result.Inserted, result.Updated, result.Deleted, time.Since(started).Round(time.Microsecond))
	return append(lines, summary), err
}
