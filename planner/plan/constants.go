package plan

import (
	"context"
	"iter"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// Constants is the source of a long VALUES list. As columns, its cells take a
// tenth of the memory that expressions would, and no pass visits them.
type Constants struct {
	Schema []vector.Field
	Rows   *vector.Batch
}

// Fields implements Source.
func (c *Constants) Fields() []vector.Field { return c.Schema }

// EstimatedRows implements Source.
func (c *Constants) EstimatedRows() int64 { return int64(c.Rows.Rows) }

// Splits implements BatchSource.
func (c *Constants) Splits(_ context.Context, request ScanRequest) iter.Seq2[Split, error] {
	wanted := &vector.Batch{Columns: lists.Pick(c.Rows.Columns, request.Fields), Rows: c.Rows.Rows}
	return SplitsOf(func(ctx context.Context, emit func(*vector.Batch) error) (err error) {
		var view vector.Batch
		for from := 0; from < wanted.Rows && err == nil; from += view.Rows {
			view.Slice(wanted, from, min(from+request.BatchRows, wanted.Rows))
			if err = emit(&view); err == nil {
				err = ctx.Err()
			}
		}
		return err
	})
}

// AsValues spells out the fields that a scan reads.
func (c *Constants) AsValues(columns []ScanColumn) *Values {
	values := &Values{Rows: make([][]expr.Expr, c.Rows.Rows)}
	for _, column := range columns {
		values.Output = append(values.Output, column.Column)
		for i := range values.Rows {
			values.Rows[i] = append(values.Rows[i], expr.Const(c.Rows.Columns[column.Field].Value(i)))
		}
	}
	return values
}
