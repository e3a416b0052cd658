package rebase

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// fingerprint stands for a row. Unlike the hash of a key, it tells apart
// values that only compare as equal, such as the two zeros.
type fingerprint struct{ a, b uint64 }

// seed is drawn for each merge, so that nobody can choose rows whose fingerprints collide.
type seed struct {
	start, factor, null fingerprint
	text                uint64
}

func newSeed() seed {
	const odd = 1<<63 | 1
	draw := func(set uint64) fingerprint { return fingerprint{rand.Uint64() | set, rand.Uint64() | set} }
	return seed{start: draw(0), factor: draw(odd), null: draw(0), text: rand.Uint64()}
}

func fold(x, y uint64) uint64 {
	hi, lo := bits.Mul64(x, y)
	return hi ^ lo
}

// mix extends a fingerprint by the words of one more value.
func (s *seed) mix(p, value fingerprint) fingerprint {
	return fingerprint{fold(p.a^value.a, s.factor.a), fold(p.b^value.b, s.factor.b)}
}

func ofWord(word uint64) fingerprint { return fingerprint{word, word} }

func (s *seed) ofText(text string) fingerprint {
	hash := xxh3.HashString128Seed(text, s.text)
	return fingerprint{hash.Lo, hash.Hi}
}

// printer is one worker's means to compute fingerprints.
type printer struct {
	seed   seed
	prints []fingerprint
	flat   vector.Vector
}

// print returns the fingerprint of each row, valid until the next call.
func (p *printer) print(columns []*vector.Vector, rows int) []fingerprint {
	p.prints = keys.Sized(p.prints, rows)
	for row := range p.prints {
		p.prints[row] = p.seed.start
	}
	for _, column := range columns {
		p.seed.mixColumn(p.prints, column.Flatten(&p.flat))
	}
	return p.prints
}

func (s *seed) mixColumn(prints []fingerprint, v *vector.Vector) {
	switch v.Type.Physical() {
	case vector.PhysicalInt32:
		mixIntegers(s, prints, vector.Values[int32](v), v.Nulls)
	case vector.PhysicalInt64:
		mixIntegers(s, prints, vector.Values[int64](v), v.Nulls)
	case vector.PhysicalString:
		for row, text := range vector.Values[string](v) {
			value := s.null
			if v.Nulls == nil || !v.Nulls[row] {
				value = s.ofText(text)
			}
			prints[row] = s.mix(prints[row], value)
		}
	default:
		for row := range prints {
			prints[row] = s.mixValue(prints[row], v, row)
		}
	}
}

func mixIntegers[T int32 | int64](s *seed, prints []fingerprint, values []T, nulls []bool) {
	for row, n := range values {
		value := ofWord(uint64(n))
		if nulls != nil && nulls[row] {
			value = s.null
		}
		prints[row] = s.mix(prints[row], value)
	}
}

// mixValue serves nested types, their members, and the rarer flat ones.
func (s *seed) mixValue(p fingerprint, v *vector.Vector, row int) fingerprint {
	if v.IsNull(row) {
		return s.mix(p, s.null)
	}
	v, row = v.Locate(row)
	var word uint64
	switch v.Type.Physical() {
	case vector.PhysicalBool:
		word = uint64(keys.One(vector.Values[bool](v)[row]))
	case vector.PhysicalInt8:
		word = uint64(vector.Values[int8](v)[row])
	case vector.PhysicalInt16:
		word = uint64(vector.Values[int16](v)[row])
	case vector.PhysicalInt32:
		word = uint64(vector.Values[int32](v)[row])
	case vector.PhysicalInt64:
		word = uint64(vector.Values[int64](v)[row])
	case vector.PhysicalFloat32:
		word = uint64(math.Float32bits(vector.Values[float32](v)[row]))
	case vector.PhysicalFloat64:
		word = math.Float64bits(vector.Values[float64](v)[row])
	case vector.PhysicalInt128:
		n := vector.Values[vector.Int128](v)[row]
		return s.mix(s.mix(p, ofWord(n.Lo)), ofWord(uint64(n.Hi)))
	case vector.PhysicalInterval:
		span := vector.Values[vector.IntervalValue](v)[row]
		return s.mix(s.mix(p, ofWord(uint64(span.Months)<<32|uint64(uint32(span.Days)))), ofWord(uint64(span.Micros)))
	case vector.PhysicalString:
		return s.mix(p, s.ofText(vector.Values[string](v)[row]))
	case vector.PhysicalStruct:
		// A word of its own tells a struct of NULLs from a NULL.
		p = s.mix(p, ofWord(0))
		for _, field := range v.Children {
			p = s.mixValue(p, field, row)
		}
		return p
	case vector.PhysicalSpan:
		span := vector.Values[vector.Span](v)[row]
		p = s.mix(p, ofWord(uint64(span.Length)))
		for i := range span.Length {
			p = s.mixValue(p, v.Children[0], int(span.Offset+i))
		}
		return p
	}
	return s.mix(p, ofWord(word))
}
