package schema

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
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

// narrowIntegers are the types that an identity column may be declared with, besides the bigint that Delta demands.
var narrowIntegers = map[string]*vector.Type{"smallint": vector.Int16Type, "integer": vector.Int32Type}

// WithIdentityType returns a field that is stored as bigint, and has an integer type in SQL.
func (f Field) WithIdentityType(t *vector.Type) Field {
	f.Type = Type{Name: Long}
	f.Metadata = f.Metadata.Without(keySQLType)
	if narrowIntegers[t.String()] != nil {
		f.Metadata = f.Metadata.WithText(keySQLType, t.String())
	}
	return f
}

// IsIdentity reports whether the column is an identity column of Delta's, or one that draws from a sequence.
func (f Field) IsIdentity() bool {
	return f.Metadata.Has(KeyIdentityStart) || f.Metadata.Has(KeyOwnIdentity)
}

// IsAlwaysIdentity reports whether the column takes a given value only with OVERRIDING SYSTEM VALUE.
func (f Field) IsAlwaysIdentity() bool {
	return f.Metadata.Has(KeyIdentityStart) && !f.Metadata.Bool(KeyIdentityAllowExplicit) || f.Metadata.Bool(KeyOwnIdentity)
}

// WithoutDeltaIdentity returns the column without what makes every engine generate its values.
func (f Field) WithoutDeltaIdentity() Field {
	for _, key := range []string{KeyIdentityStart, KeyIdentityStep, KeyIdentityHighWaterMark, KeyIdentityAllowExplicit, KeySerial} {
		f.Metadata = f.Metadata.Without(key)
	}
	return f
}

// WithIdentityAt returns an identity column that generates a value next or, if that is used, the one after it.
// The start moves only if the value is not one that the column could have generated.
func (f Field) WithIdentityAt(value int64, used bool) Field {
	start, _ := f.Metadata.Int(KeyIdentityStart)
	step, _ := f.Metadata.Int(KeyIdentityStep)
	distance := new(big.Int).Sub(big.NewInt(value), big.NewInt(start))
	steps, rest := new(big.Int).QuoRem(distance, big.NewInt(cmp.Or(step, 1)), new(big.Int))
	if steps.Sign() < 0 || rest.Sign() != 0 {
		start = value
		f.Metadata = f.Metadata.WithInt(KeyIdentityStart, start)
	}
	switch {
	case used:
		f.Metadata = f.Metadata.WithInt(KeyIdentityHighWaterMark, value)
	case value == start:
		f.Metadata = f.Metadata.Without(KeyIdentityHighWaterMark)
	default:
		f.Metadata = f.Metadata.WithInt(KeyIdentityHighWaterMark, value-step)
	}
	return f
}
