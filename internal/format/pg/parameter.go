package pg

import (
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// DecodeParameter reads a parameter that was described as type t; nil is NULL.
// The client knows only the OID, so the value keeps whatever length, precision
// and scale it comes with, and the statement decides what must fit.
func DecodeParameter(t *vector.Type, src []byte, isBinary bool, options text.Options) (vector.Value, error) {
	if !text.ShownAsJSON(t) {
		t, _ = TypeOf(OID(t))
	}
	if src == nil {
		return vector.NullValue(t), nil
	}
	if t == AnyNumeric {
		t = exactNumeric(src, isBinary)
	} else if t.Kind == vector.List && t.Element() == AnyNumeric {
		t = vector.ListOf(exactElements(t, src, isBinary, options))
	}
	newDecoder := NewTextDecoder
	if isBinary {
		newDecoder = NewBinaryDecoder
	}
	out := vector.New(t, 1)
	if err := newDecoder(t, options)(src, out, 0); err != nil {
		return vector.Value{}, err
	}
	return out.Value(0), nil
}

// exactNumeric counts digits only: a malformed number fails when it is decoded.
func exactNumeric(src []byte, isBinary bool) *vector.Type {
	spelled := string(src)
	if isBinary {
		spelled, _ = numericText(src)
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(strings.TrimSpace(spelled)), "e")
	exponent, _ := strconv.ParseInt(power, 10, 16)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(mantissa, "+-0"), ".")
	return decimalFor(len(whole)+int(exponent), len(fraction)-int(exponent))
}

func decimalFor(wholeDigits, scale int) *vector.Type {
	wholeDigits = min(max(wholeDigits, 0), vector.MaxPrecision)
	scale = min(max(scale, 0), vector.MaxPrecision-wholeDigits)
	return vector.DecimalOf(max(wholeDigits+scale, 1), scale)
}

func exactElements(t *vector.Type, src []byte, isBinary bool, options text.Options) *vector.Type {
	raw := vector.New(vector.ListOf(vector.StringType), 1)
	decode := NewTextDecoder(raw.Type, options)
	if isBinary {
		decode = arrayDecoder(t, NewBinaryDecoder(vector.BinaryType, options))
	}
	wholeDigits, scale := 0, 0
	if decode(src, raw, 0) == nil {
		for _, item := range raw.Value(0).Items {
			exact := exactNumeric([]byte(item.Text), isBinary)
			wholeDigits, scale = max(wholeDigits, exact.Precision-exact.Scale), max(scale, exact.Scale)
		}
	}
	return decimalFor(wholeDigits, scale)
}
