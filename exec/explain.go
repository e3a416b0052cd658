package exec

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deltasql/deltasql/exec/join"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Explain describes a plan in lines of text. With analyze it runs the plan, and
// adds each operator's rows, its own time summed over workers, and its counters.
func Explain(ctx context.Context, root plan.Node, options Options, analyze bool) (lines []string, err error) {
	options.Env = options.Env.During(ctx)
	if !analyze {
		options.Analyzed = nil
		p, err := Compile(root, options, nil)
		if err != nil {
			return nil, err
		}
		return p.Root.Lines(), nil
	}
	start := time.Now()
	options.Analyzed = func(analyzed []string) { lines = append(analyzed, "Execution time: "+milliseconds(time.Since(start))) }
	err = Each(ctx, root, options, func(*vector.Batch) error { return nil })
	return lines, err
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }

// Lines describes an operator and those below it.
func (op *Operator) Lines() []string { return op.appendLines(nil, 0) }

func (op *Operator) appendLines(lines []string, depth int) []string {
	title := strings.TrimSpace(op.Name)
	var details Details
	if op.Details != nil {
		details = op.Details()
	}
	if op.estimatedRows > 0 {
		title += fmt.Sprintf("  (estimated rows=%.0f)", op.estimatedRows)
	}
	if profile := op.Profile; profile != nil {
		title += fmt.Sprintf("  (rows=%d time=%s)", profile.Rows.Load(), milliseconds(time.Duration(profile.Nanos.Load())))
		notes, counters := profile.Details()
		details = append(details, notes...)
		for _, counter := range counters {
			details = append(details, fmt.Sprintf("%s: %d", counter.Name, counter.Value))
		}
	}
	indent := strings.Repeat("   ", depth)
	if depth > 0 {
		title = indent[3:] + "-> " + title
	}
	lines = append(lines, title)
	for _, detail := range details {
		lines = append(lines, indent+"  "+detail)
	}
	for _, input := range op.Inputs {
		lines = input.appendLines(lines, depth+1)
	}
	return lines
}

// Details are the lines under an operator's name.
type Details []string

// With adds a line, unless it has nothing to list.
func (d Details) With(label string, items ...string) Details {
	if len(items) == 0 {
		return d
	}
	return append(d, label+": "+strings.Join(items, ", "))
}

// optional lists the text of an expression that may be nil.
func optional(e expr.Expr) []string {
	if e == nil {
		return nil
	}
	return []string{expr.String(e)}
}

func scanName(n *plan.Scan) string {
	if n.Alias != "" && n.Alias != n.Name {
		return "Scan " + n.Name + " " + n.Alias
	}
	return "Scan " + n.Name
}

func scanDetails(n *plan.Scan) (d Details) {
	d = d.With("columns", lists.Map(n.Output, func(c plan.ScanColumn) string { return c.Name })...).With("filters", lists.Map(n.Filters, expr.String)...)
	if n.SkipsRepeats {
		d = d.With("repeated rows", "may be skipped")
	}
	if n.Limit > 0 {
		d = d.With("limit", fmt.Sprint(n.Limit))
	}
	return d
}

func sortDetails(sortKeys []plan.SortKey) (d Details) {
	return d.With("keys", lists.Map(sortKeys, sortKeyText)...)
}

func aggregateDetails(n *plan.Aggregate) (d Details) {
	sets := lists.Map(n.Sets, func(set []int) string {
		return "(" + strings.Join(lists.Map(set, func(i int) string { return expr.String(n.Groups[i].Expr) }), ", ") + ")"
	})
	d = d.With("keys", lists.Map(n.Groups, itemText)...).With("sets", sets...).With("calls", lists.Map(n.Calls, aggregateCallText)...)
	if n.Limit > 0 {
		d = d.With("stops after", fmt.Sprint(n.Limit))
	}
	return d
}

func joinDetails(n *plan.Join, j *join.Join) (d Details) {
	equalities := lists.Map(n.Keys, func(key plan.JoinKey) string {
		equality := &expr.Compare{Op: expr.Eq, Left: key.Left, Right: key.Right}
		if key.NullsEqual {
			equality.Op = expr.NotDistinct
		}
		return expr.String(equality)
	})
	var filtered []string
	for _, filter := range j.Filters {
		switch {
		case !filter.Wanted:
		case filter.Between != nil:
			filtered = append(filtered, expr.String(filter.Between[0].Probe))
		default:
			filtered = append(filtered, expr.String(n.Keys[filter.Key].Left))
		}
	}
	d = d.With("keys", equalities...)
	if n.Kind.IsAsOf() {
		d = d.With("nearest", expr.String(&expr.Compare{Op: n.Nearest.Op, Left: n.Nearest.Left, Right: n.Nearest.Right}))
	} else if len(j.Ranges) > 0 {
		d = d.With("sorts by", expr.String(j.Ranges[0].Build))
	}
	return d.With("condition", optional(n.Condition)...).With("test", optional(n.Test)...).With("filters scans by", filtered...)
}

func itemText(item plan.Item) string { return expr.String(item.Expr) }

func sortKeyText(key plan.SortKey) string {
	text := expr.String(key.Expr)
	if key.Descending {
		text += " DESC"
	}
	switch {
	case key.NullsFirst && !key.Descending:
		text += " NULLS FIRST"
	case key.Descending && !key.NullsFirst:
		text += " NULLS LAST"
	}
	return text
}

func aggregateCallText(call plan.AggregateCall) string {
	args := strings.Join(lists.Map(call.Args, expr.String), ", ")
	switch {
	case call.Distinct:
		args = "DISTINCT " + args
	case args == "" && call.Function.Window == aggregate.NotWindow:
		args = "*"
	}
	if len(call.OrderBy) > 0 {
		args += " ORDER BY " + strings.Join(lists.Map(call.OrderBy, sortKeyText), ", ")
	}
	text := call.Function.Name + "(" + args + ")"
	if call.Filter != nil {
		text += " FILTER (WHERE " + expr.String(call.Filter) + ")"
	}
	return text
}

func windowCallText(call plan.WindowCall) string { return aggregateCallText(asAggregate(call)) }
