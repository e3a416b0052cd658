package keys

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

// The strings differ only in their length or in one byte, at any place.
func TestShortStringsKeepTheirNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	table := NewTable([]*vector.Type{vector.StringType})
	want := map[string]int32{}
	numbers := make([]int32, 500)
	for batch := range 60 {
		if batch == 40 {
			table.Clear()
			clear(want)
		}
		column := vector.New(vector.StringType, len(numbers))
		texts := vector.Values[string](column)
		for row := range texts {
			text := []byte(strings.Repeat("\x00", random.IntN(maxShortText+4)))
			if len(text) > 0 {
				text[random.IntN(len(text))] = byte(random.IntN(2 + batch/10))
			}
			texts[row] = string(text)
		}
		column.SetNull(random.IntN(len(texts)))
		added := table.Insert([]*vector.Vector{column}, numbers)
		for row, text := range texts {
			if column.IsNull(row) {
				text = "NULL"
			}
			if _, seen := want[text]; !seen {
				want[text] = int32(len(want))
				if int(added[0]) != row {
					t.Fatalf("row %d was added, and not %d", row, added[0])
				}
				added = added[1:]
			}
			if numbers[row] != want[text] {
				t.Fatalf("%q has number %d, want %d", text, numbers[row], want[text])
			}
		}
	}
	if table.short == nil {
		t.Error("the table remembers no short strings")
	}
}
