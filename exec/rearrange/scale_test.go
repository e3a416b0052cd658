package rearrange

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestGuidedSearchCountsTheLowerMarks(t *testing.T) {
	number := rapid.OneOf(rapid.Int64(), rapid.Int64Range(-50, 50), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}))
	rapid.Check(t, func(t *rapid.T) {
		marks := rapid.SliceOfNDistinct(number, 1, 60, rapid.ID).Draw(t, "marks")
		slices.Sort(marks)
		values := append(rapid.SliceOf(number).Draw(t, "values"), marks...)
		counts := make([]int32, len(values))
		countLower(newGuide(marks), marks, values, counts)
		for i, value := range values {
			if want, _ := slices.BinarySearch(marks, value); int(counts[i]) != want {
				t.Fatalf("%d marks are below %d, not %d", want, value, counts[i])
			}
		}
	})
}
