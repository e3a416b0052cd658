package reading_test

import (
	"context"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/engine/tablefn"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const squareCount = 5000

// squares is a table source with the rows (n, n*n).
type squares struct{}

// squaresMade counts the rows that the source has made.
var squaresMade atomic.Int64

func init() {
	tablefn.Register("squares", func(context.Context, tablefn.Env, *planner.TableCall) (plan.Source, error) {
		return squares{}, nil
	})
}

func (squares) Fields() []vector.Field {
	return []vector.Field{{Name: "n", Type: vector.Int64Type}, {Name: "square", Type: vector.Int64Type}}
}

func (squares) EstimatedRows() int64 { return squareCount }

func (squares) Ranges(field int) (lows, highs *vector.Vector) {
	return vector.Of(vector.Int64Type, []int64{0}), vector.Of(vector.Int64Type, []int64{squareRow(squareCount - 1)[field]})
}

func squareRow(n int64) [2]int64 { return [2]int64{n, n * n} }

// squaresEnd understands filters of the form n < constant, and leaves the others to the scan.
func squaresEnd(request plan.ScanRequest) int64 {
	end := int64(squareCount)
	for _, filter := range request.Scan.Filters {
		compare, ok := filter.(*expr.Compare)
		if !ok || compare.Op != expr.Lt {
			continue
		}
		column, isColumn := compare.Left.(*expr.Column)
		limit, isConstant := expr.ValueOf(compare.Right)
		if isColumn && isConstant && request.FieldOf()[column.ID] == 0 {
			end = min(end, limit.Int)
		}
	}
	return end
}

func (squares) Splits(_ context.Context, request plan.ScanRequest) iter.Seq2[plan.Split, error] {
	return plan.SplitsOf(func(_ context.Context, emit func(*vector.Batch) error) error {
		for n := range squaresEnd(request) {
			squaresMade.Add(1)
			batch := &vector.Batch{Rows: 1}
			for _, field := range request.Fields {
				batch.Columns = append(batch.Columns, vector.Of(vector.Int64Type, []int64{squareRow(n)[field]}))
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestARegisteredSourceIsFilteredAndEstimated(t *testing.T) {
	c := sqltest.Open(t)
	squaresMade.Store(0)
	c.Expect(`SELECT square FROM squares() WHERE n < 6 AND square > 4`, "9; 16; 25")
	if made := squaresMade.Load(); made != 6 {
		t.Errorf("the source made %d rows, want the 6 that its filter keeps", made)
	}
	// Estimates are made for plans that join or group. The filter keeps about a tenth of the range of n.
	for query, estimate := range map[string]string{
		`SELECT n FROM squares() GROUP BY n`:               "Scan squares  (estimated rows=5000)",
		`SELECT n FROM squares() WHERE n < 500 GROUP BY n`: "Scan squares  (estimated rows=501)",
	} {
		if explained := c.Rows("EXPLAIN " + query); !strings.Contains(explained, estimate) {
			t.Errorf("%s is not estimated at %s: %s", query, estimate, explained)
		}
	}
}
