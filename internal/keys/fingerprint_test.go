package keys

import (
	"math"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestFingerprintsTellApartWhatLooksDifferent(t *testing.T) {
	const day = 24 * 60 * 60 * 1e6
	for _, column := range []*vector.Vector{
		vector.Of(vector.Float64Type, []float64{0, math.Copysign(0, -1), math.NaN()}),
		vector.Of(vector.IntervalType, []vector.IntervalValue{{Days: 1}, {Micros: day}, {Months: 1}, {Days: 30}}),
		vector.FromValues(vector.StringType, vector.StringValue(""), vector.StringValue(" "), vector.NullValue(vector.StringType)),
	} {
		prints := Fingerprints(nil, []*vector.Vector{column}, column.Len())
		for row, flat := range prints {
			constant := vector.NewConstant(column.Value(row), 1)
			if slices.Index(prints, flat) != row || Fingerprints(nil, []*vector.Vector{constant}, 1)[0] != flat {
				t.Errorf("row %d of %s", row, column.Type)
			}
		}
	}
}
