package exec

import (
	"context"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/internal/keys"
)

// SortInRanges orders the plan's rows by their last column, and passes the other
// columns to the sink, several ranges of the order at a time. The sort is the
// work of the plan's consumer.
func (p *Plan) SortInRanges(ctx context.Context, sample order.Sample, sink order.RangeSink) error {
	key := len(p.output.columns) - 1
	sort := &order.Sort{Query: p.Query, Input: p.output.produce, Types: p.output.types(), Order: []keys.Order{{Column: key}}, Output: keys.Positions(key)}
	if p.consumer != nil {
		sort.Profile = p.consumer.Profile
	}
	return p.execute(ctx, func() error { return sort.InRanges(ctx, sample, sink) })
}
