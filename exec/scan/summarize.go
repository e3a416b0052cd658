package scan

import (
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Summarize answers an ungrouped aggregate of count, min and max over a Delta table
// from its log, if that proves the whole answer. The profile is the scan's.
func Summarize(node *plan.Aggregate, q *pipeline.Query, profile *pipeline.Profile) (*vector.Batch, bool) {
	input, ok := node.Input.(*plan.Scan)
	if !ok || len(node.Groups) > 0 || node.Sets != nil || input.Limit > 0 || !areSummaries(node.Calls) {
		return nil, false
	}
	source, ok := input.Source.(*plan.DeltaTable)
	if !ok {
		return nil, false
	}
	s, err := newScan(input, q, nil, profile)
	if err != nil { // The scan will report it.
		return nil, false
	}
	summary := logSummary{s, source, s.chooseFiles()}
	if !s.yieldsEveryRow() {
		return nil, false
	}
	batch := &vector.Batch{Rows: 1}
	for _, call := range node.Calls {
		value, ok := summary.answer(call)
		if !ok {
			return nil, false
		}
		batch.Columns = append(batch.Columns, vector.FromValues(call.Type, value))
	}
	s.counters.fromLog = len(summary.files)
	s.report()
	return batch, true
}

func areSummaries(calls []plan.AggregateCall) bool {
	for _, call := range calls {
		summary := call.Function.Summary
		if call.Filter != nil || summary != aggregate.Lowest && summary != aggregate.Highest && (summary != aggregate.Count || call.Distinct) {
			return false
		}
		for _, arg := range call.Args {
			if _, isColumn := arg.(*expr.Column); !isColumn {
				return false
			}
		}
	}
	return true
}

type logSummary struct {
	scan  *scan
	table *plan.DeltaTable
	files []int32
}

func (l logSummary) answer(call plan.AggregateCall) (vector.Value, bool) {
	rows := l.table.LiveRows()
	if len(call.Args) == 0 {
		return l.count(rows, nil)
	}
	c := l.scan.column(expr.Columns(call.Args...)[0])
	bounds, exact := l.exactBounds(c)
	switch {
	case bounds == nil:
		return vector.Value{}, false
	case call.Function.Summary == aggregate.Count:
		return l.count(rows, bounds.Nulls)
	case call.Function.Summary == aggregate.Lowest:
		return l.extreme(bounds, exact, bounds.Min, -1)
	}
	return l.extreme(bounds, exact, bounds.Max, +1)
}

// exactBounds also tells of each file whether its bounds are values that it holds.
func (l logSummary) exactBounds(c *column) (*prune.Bounds, func(file int32) bool) {
	rows := l.table.LiveRows()
	if c.perFile != nil {
		return uniformBounds(c.perFile, rows), func(file int32) bool { return rows[file] > 0 }
	}
	if len(c.Path) > 0 { // A writer may have counted what lies under a NULL struct.
		return nil, nil
	}
	statistics := l.table.Statistics(c.Field, nil)
	return l.table.Bounds(c.Field, nil), func(file int32) bool { return statistics.Exact[file] }
}

func (l logSummary) count(rows, nulls []int64) (vector.Value, bool) {
	var total int64
	for _, file := range l.files {
		if rows[file] < 0 || nulls != nil && nulls[file] < 0 {
			return vector.Value{}, false
		}
		total += rows[file]
		if nulls != nil {
			total -= nulls[file]
		}
	}
	return vector.Int64Value(total), true
}

// extreme needs every file to be bounded, but only one with the outermost bound to be exact.
func (l logSummary) extreme(bounds *prune.Bounds, exact func(int32) bool, ends *vector.Vector, direction int) (vector.Value, bool) {
	best := int32(-1)
	compare := prune.Comparer(ends, ends)
	for _, file := range l.files {
		switch {
		case bounds.Rows[file] == 0 || bounds.AllNull(int(file)):
		case ends.IsNull(int(file)) || bounds.NaNPossible(int(file)):
			return vector.Value{}, false
		case best < 0:
			best = file
		default:
			if order := direction * compare(int(file), int(best)); order > 0 || order == 0 && exact(file) {
				best = file
			}
		}
	}
	if best < 0 {
		return vector.NullValue(ends.Type), true
	}
	return ends.Value(int(best)), exact(best)
}
