// Package jsonvalue holds JSON text to the rules of PostgreSQL's types. A json value is
// kept as it was written, and a jsonb value in the normal form that PostgreSQL prints.
package jsonvalue

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// The limits of PostgreSQL's numeric, which holds the numbers of jsonb.
const (
	maxIntegerDigits  = 131072
	maxFractionDigits = 16383
)

// Validate checks that s is one JSON document.
func Validate(s string) error {
	if valid, _ := jsontext.Check(s); valid {
		return nil
	}
	cause := json.Unmarshal([]byte(s), &json.RawMessage{})
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail("%v", cause)
}

// CheckEscapes refuses a document whose strings are not text: one with \u0000, or half a surrogate pair.
func CheckEscapes(doc string) error {
	switch jsontext.IllegalEscape(doc) {
	case "":
		return nil
	case `\u0000`:
		return sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)
	}
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").
		WithDetail("A Unicode high surrogate must be followed by a low one.")
}

// checkNumbers refuses a document with a number that numeric cannot hold.
func checkNumbers(doc string) error {
	for at := 0; at < len(doc); {
		switch c := doc[at]; {
		case c == '"':
			at = jsontext.QuotedEnd(doc, at)
		case c-'0' > 9:
			at++
		default:
			end := jsontext.NumberEnd(doc, at)
			if end == jsontext.Malformed || !fitsNumeric(doc[at:end]) {
				return sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
			}
			at = end
		}
	}
	return nil
}

func fitsNumeric(written string) bool {
	number, err := decimal.Scan(written)
	whole, scale := number.Size()
	return err == nil && whole <= maxIntegerDigits && scale <= maxFractionDigits
}

// AppendParsedJSONB is Validate and then AppendJSONB.
func AppendParsedJSONB(dst []byte, s string) ([]byte, error) {
	switch valid, hasHugeNumber := jsontext.Check(s); {
	case !valid:
		return dst, Validate(s)
	case hasHugeNumber || jsontext.IllegalEscape(s) != "":
		return AppendJSONB(dst, s)
	}
	return AppendNormal(dst, jsontext.Trim(s)), nil
}

// AppendJSONB writes a document in normal form, unless it has what jsonb cannot hold.
func AppendJSONB(dst []byte, doc string) ([]byte, error) {
	if err := CheckEscapes(doc); err != nil {
		return dst, err
	}
	if err := checkNumbers(doc); err != nil {
		return dst, err
	}
	return AppendNormal(dst, jsontext.Trim(doc)), nil
}

// AppendNormal writes a document as jsonb: keys once each, shorter ones first, and numbers without exponents.
func AppendNormal(dst []byte, doc string) []byte {
	switch jsontext.Kind(doc) {
	case "object":
		const usualMembers = 16
		pairs := make([]jsontext.Pair, 0, usualMembers)
		for key, value := range jsontext.Members(doc) {
			pairs = append(pairs, jsontext.Pair{Key: key, Value: value})
		}
		return AppendObject(dst, pairs)
	case "array":
		return AppendArray(dst, jsontext.Elements(doc))
	case "string":
		return jsontext.AppendQuoted(dst, jsontext.Unquote(doc))
	case "number":
		if isNormalNumber(doc) {
			break
		}
		if number, err := decimal.Scan(doc); err == nil {
			return number.Append(dst)
		}
	}
	return append(dst, doc...)
}

// isNormalNumber is true of most numbers without an exponent. A zero may have a sign to lose.
func isNormalNumber(doc string) bool {
	for i := range len(doc) {
		if doc[i] > '9' {
			return false
		}
	}
	return !strings.HasPrefix(doc, "-0") && jsontext.NumberEnd(doc, 0) == len(doc)
}

// AppendArray writes documents as a jsonb array.
func AppendArray(dst []byte, elements iter.Seq[string]) []byte {
	dst = append(dst, '[')
	separator := ""
	for element := range elements {
		dst = AppendNormal(append(dst, separator...), element)
		separator = ", "
	}
	return append(dst, ']')
}

// AppendObject writes pairs, which it reorders, as a jsonb object. The last value of a key wins.
func AppendObject(dst []byte, pairs []jsontext.Pair) []byte {
	slices.SortStableFunc(pairs, func(a, b jsontext.Pair) int {
		if len(a.Key) != len(b.Key) {
			return len(a.Key) - len(b.Key)
		}
		return strings.Compare(a.Key, b.Key)
	})
	dst = append(dst, '{')
	separator := ""
	for i, pair := range pairs {
		if i+1 == len(pairs) || pairs[i+1].Key != pair.Key {
			dst = append(jsontext.AppendQuoted(append(dst, separator...), pair.Key), ": "...)
			dst = AppendNormal(dst, pair.Value)
			separator = ", "
		}
	}
	return append(dst, '}')
}
