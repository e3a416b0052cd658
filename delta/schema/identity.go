package schema

import (
	"math/big"
	"slices"
)

// WithIdentityBeyond returns an identity column that generates only values past one that is in use.
// As in Spark, the high-water mark never goes back, and is a value that the column could have generated.
func (f Field) WithIdentityBeyond(used int64) Field {
	start, _ := f.Metadata.Int(KeyIdentityStart)
	step, _ := f.Metadata.Int(KeyIdentityStep)
	before := func(a, b int64) bool { return a != b && (a < b) == (step > 0) }
	old, marked := f.Metadata.Int(KeyIdentityHighWaterMark)
	if step == 0 || before(used, start) || marked && !before(old, used) {
		return f
	}
	mark, stride := big.NewInt(used), big.NewInt(step)
	past := new(big.Int).Sub(mark, big.NewInt(start))
	if past.Rem(past, stride).Sign() != 0 {
		mark.Add(mark, stride).Sub(mark, past)
	}
	if mark.IsInt64() {
		used = mark.Int64()
	}
	f.Metadata = f.Metadata.WithInt(KeyIdentityHighWaterMark, used)
	return f
}

// WithoutMarks returns a copy whose identity columns start over.
func (s Schema) WithoutMarks() Schema {
	unmarked := slices.Clone(s)
	for i, field := range unmarked {
		if field.Metadata.Has(KeyIdentityHighWaterMark) {
			unmarked[i].Metadata = field.Metadata.Without(KeyIdentityHighWaterMark)
		}
	}
	return unmarked
}
