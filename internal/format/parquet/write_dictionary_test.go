package parquet

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestDictionaryNumbersEachValueOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := []func(row int) int64{
		func(int) int64 { return random.Int64N(5000) - 2500 },
		func(row int) int64 { return int64(row / 2) },
		func(row int) int64 { return int64(-3 * row) },
		func(int) int64 { return random.Int64() - 1<<62 },
		func(int) int64 { return math.MaxInt64 - random.Int64N(300) },
		func(int) int64 { return math.MinInt64 + random.Int64N(300) },
		func(int) int64 { return math.MaxInt64 - 150 + random.Int64N(300) },
		func(row int) int64 { return int64(row/4000)<<40 + random.Int64N(3000) },
	}
	// One dictionary serves every chunk, since it keeps its window from one to the next.
	var d dictionary
	for range 64 {
		shape := shapes[random.IntN(len(shapes))]
		var column, scratch vector.Vector
		column.Reset(vector.Int64Type, 1+random.IntN(12_000))
		values := vector.Values[int64](&column)
		distinct := map[int64]bool{}
		for row := range values {
			values[row] = shape(row)
			distinct[values[row]] = true
		}
		d.reset(vector.Int64Type)
		for row, code := range d.appendCodes(nil, &column, &scratch) {
			if got := vector.Values[int64](&d.values)[code]; got != values[row] {
				t.Fatalf("%d has the code of %d", values[row], got)
			}
		}
		if d.values.Len() != len(distinct) {
			t.Fatalf("%d entries for %d values", d.values.Len(), len(distinct))
		}
	}
}
