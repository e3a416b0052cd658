package exec

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// profiles has a profile for each node of an analyzed plan, and is otherwise nil.
type profiles map[plan.Node]*pipeline.Profile

func (p profiles) add(node plan.Node) *pipeline.Profile {
	if p == nil {
		return nil
	}
	p[node] = &pipeline.Profile{}
	return p[node]
}

// Explain describes a plan in lines of text. With analyze it runs the plan, and
// adds each operator's rows, its own time summed over workers, and its counters.
func Explain(ctx context.Context, root plan.Node, options Options, analyze bool) (lines []string, err error) {
	if !analyze {
		return explain(root, nil), nil
	}
	start := time.Now()
	options.Analyzed = func(analyzed []string) { lines = append(analyzed, "Execution time: "+milliseconds(time.Since(start))) }
	err = Each(ctx, root, options, func(*vector.Batch) error { return nil })
	return lines, err
}

func explain(root plan.Node, profiles profiles) []string {
	e := &explainer{profiles: profiles}
	e.node(root, 0)
	return e.lines
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }

type explainer struct {
	profiles profiles
	lines    []string
}

func (e *explainer) node(node plan.Node, depth int) {
	title, details := describe(node)
	if estimate := node.Estimated().EstimatedRows; estimate > 0 {
		title += fmt.Sprintf("  (estimated rows=%.0f)", estimate)
	}
	if profile := e.profiles[node]; profile != nil {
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
	e.lines = append(e.lines, title)
	for _, detail := range details {
		e.lines = append(e.lines, indent+"  "+detail)
	}
	for _, input := range node.Inputs() {
		e.node(*input, depth+1)
	}
}

// details are the lines under an operator's title.
type details []string

// with adds a line, unless it has nothing to list.
func (d details) with(label string, items ...string) details {
	if len(items) == 0 {
		return d
	}
	return append(d, label+": "+strings.Join(items, ", "))
}

func texts[T any](items []T, text func(T) string) []string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = text(item)
	}
	return list
}

// optional lists the text of an expression that may be nil.
func optional(e expr.Expr) []string {
	if e == nil {
		return nil
	}
	return []string{expr.String(e)}
}

func describe(node plan.Node) (title string, d details) {
	switch n := node.(type) {
	case *plan.Scan:
		return describeScan(n)
	case *plan.Values:
		return "Values", d.with("rows", fmt.Sprint(len(n.Rows)))
	case *plan.Filter:
		return "Filter", d.with("condition", expr.String(n.Predicate))
	case *plan.Project:
		return "Project", d.with("columns", texts(n.Items, itemText)...)
	case *plan.Limit:
		return "Limit", d.with("count", optional(n.Count)...).with("offset", optional(n.Offset)...)
	case *plan.Sample:
		return "Sample", d.with("percent", expr.String(n.Percent)).with("seed", optional(n.Seed)...)
	case *plan.Unnest:
		return "Unnest", d.with("calls", texts(n.Calls, func(c plan.SetCall) string { return expr.String(c.Call()) })...)
	case *plan.Sort:
		return "Sort", d.with("keys", texts(n.Keys, sortKeyText)...)
	case *plan.TopN:
		return "Top-N Sort", d.with("keys", texts(n.Keys, sortKeyText)...).with("rows", fmt.Sprintf("%d after %d", n.Count, n.Offset))
	case *plan.Window:
		return "Window", d.with("partition by", texts(n.PartitionBy, expr.String)...).with("order by", texts(n.OrderBy, sortKeyText)...).
			with("calls", texts(n.Calls, windowCallText)...)
	case *plan.Aggregate:
		return describeAggregate(n)
	case *plan.Join:
		return describeJoin(n)
	case *plan.SetOp:
		title = n.Kind.String()[:1] + strings.ToLower(n.Kind.String()[1:])
		if n.All {
			title += " All"
		}
	case *plan.With:
		title = "With " + n.Name
	case *plan.CTEScan:
		title = "CTE Scan " + n.Name
	case *plan.RecursiveUnion:
		title = "Recursive Union " + n.Name
	}
	return strings.TrimSpace(title), nil
}

func describeScan(n *plan.Scan) (title string, d details) {
	title = "Scan " + n.Name
	if n.Alias != "" && n.Alias != n.Name {
		title += " " + n.Alias
	}
	d = d.with("columns", texts(n.Output, func(c plan.ScanColumn) string { return c.Name })...).with("filters", texts(n.Filters, expr.String)...)
	if n.Limit > 0 {
		d = d.with("limit", fmt.Sprint(n.Limit))
	}
	return title, d
}

func describeAggregate(n *plan.Aggregate) (title string, d details) {
	title = "Aggregate"
	if len(n.Groups) > 0 {
		title = "Hash Aggregate"
	}
	sets := texts(n.Sets, func(set []int) string {
		return "(" + strings.Join(texts(set, func(i int) string { return expr.String(n.Groups[i].Expr) }), ", ") + ")"
	})
	return title, d.with("keys", texts(n.Groups, itemText)...).with("sets", sets...).with("calls", texts(n.Calls, aggregateCallText)...)
}

func describeJoin(n *plan.Join) (title string, d details) {
	title = "Hash Join"
	if len(n.Keys) == 0 && testKeys(n.Test, relation{columns: n.Left.Columns()}, relation{columns: n.Right.Columns()}) == nil {
		title = "Nested Loop Join"
	}
	equalities := texts(n.Keys, func(key plan.JoinKey) string {
		equality := &expr.Compare{Op: expr.Eq, Left: key.Left, Right: key.Right}
		if key.NullsEqual {
			equality.Op = expr.NotDistinct
		}
		return expr.String(equality)
	})
	return fmt.Sprintf("%s (%s)", title, n.Kind), d.with("keys", equalities...).with("condition", optional(n.Condition)...).with("test", optional(n.Test)...)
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
	args := strings.Join(texts(call.Args, expr.String), ", ")
	switch {
	case call.Distinct:
		args = "DISTINCT " + args
	case args == "" && call.Function.Window == aggregate.NotWindow:
		args = "*"
	}
	if len(call.OrderBy) > 0 {
		args += " ORDER BY " + strings.Join(texts(call.OrderBy, sortKeyText), ", ")
	}
	text := call.Function.Name + "(" + args + ")"
	if call.Filter != nil {
		text += " FILTER (WHERE " + expr.String(call.Filter) + ")"
	}
	return text
}

func windowCallText(call plan.WindowCall) string { return aggregateCallText(asAggregate(call)) }
