package scan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestSelectByCodeAgreesWithItsPortableTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		passes := make([]int32, 1+r.IntN(50))
		for i := range passes {
			passes[i] = -r.Int32N(2)
		}
		var v vector.Vector
		codes := v.ResetDictionary(vector.New(vector.Int32Type, len(passes)), r.IntN(100))
		gaps := r.IntN(3)
		var selection []int32
		for row := range codes {
			codes[row] = r.Int32N(int32(len(passes)))
			if r.IntN(3) >= gaps {
				selection = append(selection, int32(row))
			}
		}
		want := make([]int32, len(selection))
		want = want[:selectPortable(want, 0, selection, codes, passes)]
		if got := selectByCode(selection, selection, &v, passes); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
