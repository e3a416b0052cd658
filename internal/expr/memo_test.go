package expr

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestMemoGivesTheKernelsResultsForLessWork(t *testing.T) {
	const batches, rows = 40, vector.DefaultBatchRows
	errNegative := errors.New("negative")
	for _, c := range []struct {
		name     string
		draw     func(random *rand.Rand, row int) int64
		mostWork int
	}{
		{"few values", func(random *rand.Rand, _ int) int64 { return random.Int64N(500) << 33 }, firstMemoRest + 500},
		{"rising values", func(_ *rand.Rand, row int) int64 { return int64(row / 4) }, batches * rows / 3},
		{"distinct values", func(random *rand.Rand, _ int) int64 { return random.Int64() }, batches * rows},
	} {
		random := rand.New(rand.NewPCG(15, 16))
		work := 0
		m := &memo{resting: firstMemoRest, rest: firstMemoRest, kernel: func(out *vector.Vector, args []*vector.Vector) error {
			work += out.Len()
			for row, n := range vector.Values[int64](args[0]) {
				switch {
				case args[0].IsNull(row) || n%7 == 0:
					out.SetNull(row)
				case n < 0:
					return errNegative
				default:
					vector.Values[string](out)[row] = out.Keep(strconv.FormatInt(n, 10))
				}
			}
			return nil
		}}
		var out vector.Vector
		run := func(in *vector.Vector) error {
			out.Reset(vector.StringType, in.Len())
			return m.run(&out, []*vector.Vector{in})
		}
		for batch := range batches {
			values := make([]int64, rows)
			for row := range values {
				values[row] = c.draw(random, batch*rows+row)
			}
			in := vector.Of(vector.Int64Type, values)
			values[batch] = -1
			in.SetNull(batch)
			if err := run(in); err != nil {
				t.Fatal(err)
			}
			for row, n := range values {
				null := row == batch || n%7 == 0
				if out.IsNull(row) != null || !null && vector.At[string](&out, row) != strconv.FormatInt(n, 10) {
					t.Fatalf("%s: %d gives %v", c.name, n, out.Value(row))
				}
			}
		}
		if work > c.mostWork {
			t.Errorf("%s: the kernel saw %d rows, want at most %d", c.name, work, c.mostWork)
		}
		for range 2 {
			if err := run(vector.Of(vector.Int64Type, []int64{1, -1})); !errors.Is(err, errNegative) {
				t.Errorf("%s: a bad value gives %v", c.name, err)
			}
		}
	}
}
