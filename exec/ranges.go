package exec

import (
	"context"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/planner/plan"
)

// SortInRanges orders a plan's rows by their last column, and passes the other
// columns to the sink, several ranges of the order at a time.
func SortInRanges(ctx context.Context, root plan.Node, options Options, sample order.Sample, sink order.RangeSink) error {
	return options.execute(ctx, root, func(q *pipeline.Query, output pipeline.Producer) error {
		types := relation{columns: root.Columns()}.types()
		key := len(types) - 1
		sort := &order.Sort{Query: q, Input: output, Types: types, Order: []keys.Order{{Column: key}}, Output: keys.Positions(key)}
		return sort.InRanges(ctx, sample, sink)
	})
}
