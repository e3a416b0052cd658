package jsontext

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// The limits of PostgreSQL's numeric, which holds the numbers of jsonb.
const (
	maxIntegerDigits  = 131072
	maxFractionDigits = 16383
)

// CheckEscapes refuses a document whose strings are not text: one with \u0000, or half a surrogate pair.
func CheckEscapes(doc string) error {
	for {
		_, escape, _ := strings.Cut(doc, `\`)
		if escape == "" {
			return nil
		}
		var r rune
		r, doc = cutCharacter(escape)
		if r == 0 {
			return sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)
		}
		if !utf8.ValidRune(r) {
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").
				WithDetail("A Unicode high surrogate must be followed by a low one.")
		}
	}
}

// cutCharacter is cutEscape, but reads both halves of a surrogate pair.
func cutCharacter(escape string) (r rune, rest string) {
	r, rest = cutEscape(escape)
	if next, ok := strings.CutPrefix(rest, `\`); ok && next != "" && utf16.IsSurrogate(r) {
		low, after := cutEscape(next)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, after
		}
	}
	return r, rest
}

// checkNumbers refuses a document with a number that numeric cannot hold.
func checkNumbers(doc string) error {
	for doc != "" {
		if c := doc[0]; c != '"' && c-'0' > 9 {
			doc = doc[1:]
			continue
		}
		var token string
		token, doc = CutValue(doc)
		if IsString(token) {
			continue
		}
		number, err := decimal.Scan(token)
		if whole, scale := number.Size(); err != nil || whole > maxIntegerDigits || scale > maxFractionDigits {
			return sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
		}
	}
	return nil
}

// AppendJSONB writes a document in normal form, unless it has what jsonb cannot hold.
func AppendJSONB(dst []byte, doc string) ([]byte, error) {
	if err := CheckEscapes(doc); err != nil {
		return dst, err
	}
	if err := checkNumbers(doc); err != nil {
		return dst, err
	}
	return appendNormal(dst, Trim(doc)), nil
}
