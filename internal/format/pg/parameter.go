package pg

import (
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// DecodeParameter reads a parameter that was described as type t; nil is NULL.
// The client knows only the OID, so the value keeps whatever length, precision
// and scale it comes with, and the statement decides what must fit.
func DecodeParameter(t *vector.Type, src []byte, isBinary bool, options text.Options) (vector.Value, error) {
	described := t
	if OID(t) >= FirstDefinedOID {
		// ALTER TYPE may have come since the description, so the engine checks the labels.
		options.AnyLabel = true
	} else if !text.ShownAsJSON(t) {
		t, _ = TypeOf(OID(t))
	}
	if src == nil {
		return vector.NullValue(t), nil
	}
	if t == AnyNumeric {
		t = exactNumeric(src, isBinary)
		if t.Precision == vector.MaxPrecision && described.ScaleOrigin == vector.DeclaredScale {
			// It may have more digits still, which the declared scale is about to round away.
			t = described
		}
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

// exactNumeric counts digits only: a malformed number fails when it is decoded, as does one of over 38 digits.
func exactNumeric(src []byte, isBinary bool) *vector.Type {
	spelled := string(src)
	if isBinary {
		spelled, _ = numericText(src)
	}
	written, _ := decimal.Scan(spelled)
	return written.Type()
}

func exactElements(t *vector.Type, src []byte, isBinary bool, options text.Options) *vector.Type {
	raw := vector.New(vector.ListOf(vector.StringType), 1)
	decode := NewTextDecoder(raw.Type, options)
	if isBinary {
		decode = arrayDecoder(t, NewBinaryDecoder(vector.BinaryType, options))
	}
	common := decimal.Open(vector.DecimalOf(1, 0))
	if decode(src, raw, 0) == nil {
		for _, item := range raw.Value(0).Items {
			common = decimal.CommonType(common, exactNumeric([]byte(item.Text), isBinary))
		}
	}
	return common
}
