package text

import (
	"strconv"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/jsontext"
	"github.com/deltasql/deltasql/internal/expr/variant"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// NewJSONFormatter returns a Formatter that writes what to_json gives, and null for a NULL row.
func NewJSONFormatter(t *vector.Type, options Options) Formatter {
	format := jsonFormatter(t, options)
	return func(dst []byte, v *vector.Vector, row int) []byte {
		if v.IsNull(row) {
			return append(dst, "null"...)
		}
		return format(dst, v, row)
	}
}

func jsonFormatter(t *vector.Type, options Options) Formatter {
	switch {
	case t.Kind == vector.Bool:
		return formatterOf(strconv.AppendBool)
	case t.Kind == vector.JSON:
		return formatString
	case t.Kind == vector.Variant:
		return formatterOf(appendVariant)
	case t.IsNumeric() && !t.IsObjectName():
		return jsonNumberFormatter(t, options.Style)
	case t.Kind == vector.List:
		return jsonContainerFormatter("[]", NewJSONFormatter(t.Element(), options))
	case t.Kind == vector.Map:
		key, value := NewJSONKeyFormatter(t.Fields[0].Type, options), NewJSONFormatter(t.Fields[1].Type, options)
		return jsonContainerFormatter("{}", func(dst []byte, entries *vector.Vector, row int) []byte {
			return value(append(key(dst, entries.Children[0], row), ':'), entries.Children[1], row)
		})
	case t.Kind == vector.Struct:
		return jsonStructFormatter(t, options)
	}
	return NewJSONKeyFormatter(t, options)
}

// appendVariant keeps a malformed variant visible, as its bytes, since output cannot fail.
func appendVariant(dst []byte, stored string) []byte {
	dst, err := variant.AppendJSON(dst, stored)
	if err != nil {
		return jsontext.AppendQuoted(dst, string(appendBytes(nil, stored)))
	}
	return dst
}

// NewJSONKeyFormatter returns a Formatter that writes any value as a JSON string.
func NewJSONKeyFormatter(t *vector.Type, options Options) Formatter {
	format := NewFormatter(t, options)
	switch t.Kind {
	case vector.Timestamp, vector.TimestampTZ:
		format = timestampFormatter(t, calendar.ISO8601, options)
	case vector.Bool:
		format = formatterOf(strconv.AppendBool)
	}
	var scratch []byte
	return func(dst []byte, v *vector.Vector, row int) []byte {
		scratch = format(scratch[:0], v, row)
		return jsontext.AppendQuoted(dst, vector.Borrow(scratch))
	}
}

// jsonNumberFormatter quotes NaN and the infinities, which JSON has no numbers for.
func jsonNumberFormatter(t *vector.Type, style Style) Formatter {
	format := numberFormatter(t, style)
	return func(dst []byte, v *vector.Vector, row int) []byte {
		start := len(dst)
		if dst = format(dst, v, row); dst[len(dst)-1] > '9' {
			return jsontext.AppendQuoted(dst[:start], string(dst[start:]))
		}
		return dst
	}
}

func jsonContainerFormatter(brackets string, format Formatter) Formatter {
	return func(dst []byte, v *vector.Vector, row int) []byte {
		dst = append(dst, brackets[0])
		elements, from, to := Elements(v, row)
		for i := from; i < to; i++ {
			if i > from {
				dst = append(dst, ',')
			}
			dst = format(dst, elements, i)
		}
		return append(dst, brackets[1])
	}
}

func jsonStructFormatter(t *vector.Type, options Options) Formatter {
	keys, formats := make([][]byte, len(t.Fields)), make([]Formatter, len(t.Fields))
	for i, field := range t.Fields {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i], formats[i] = append(jsontext.AppendQuoted(keys[i], field.Name), ':'), NewJSONFormatter(field.Type, options)
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		holder, at := v.Locate(row)
		dst = append(dst, '{')
		for i, format := range formats {
			dst = format(append(dst, keys[i]...), holder.Children[i], at)
		}
		return append(dst, '}')
	}
}

// NewJSONParser returns a Parser of valid JSON without space around it. It reads null as
// NULL, and matches an object's keys to a struct's fields ignoring case.
func NewJSONParser(t *vector.Type, options Options) Parser {
	parse := jsonParser(t, options)
	return func(doc string, out *vector.Vector, row int) error {
		switch {
		case doc == "null":
			setNull(out, row)
			return nil
		case t.IsNested() && (jsontext.IsScalar(doc) || jsontext.IsArray(doc) != (t.Kind == vector.List)):
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "cannot read a JSON %s as %s", jsontext.Kind(doc), t)
		}
		return parse(doc, out, row)
	}
}

func jsonParser(t *vector.Type, options Options) Parser {
	switch t.Kind {
	case vector.JSON:
		return NewParser(t, options)
	case vector.List:
		return jsonListParser(NewJSONParser(t.Element(), options))
	case vector.Map:
		return jsonMapParser(NewParser(t.Fields[0].Type, options), NewJSONParser(t.Fields[1].Type, options))
	case vector.Struct:
		return jsonStructParser(t, options)
	default:
		parse := NewParser(t, options)
		return func(doc string, out *vector.Vector, row int) error { return parse(jsontext.Unquote(doc), out, row) }
	}
}

func jsonListParser(parse Parser) Parser {
	return func(doc string, out *vector.Vector, row int) error {
		beginList(out, row)
		for element := range jsontext.Elements(doc) {
			elements, at := growList(out, row)
			if err := parse(element, elements, at); err != nil {
				return err
			}
		}
		return nil
	}
}

func jsonMapParser(parseKey, parseValue Parser) Parser {
	return func(doc string, out *vector.Vector, row int) error {
		beginList(out, row)
		for key, value := range jsontext.Members(doc) {
			entries, at := growList(out, row)
			if err := parseKey(key, entries.Children[0], at); err != nil {
				return err
			}
			if err := parseValue(value, entries.Children[1], at); err != nil {
				return err
			}
		}
		return nil
	}
}

func jsonStructParser(t *vector.Type, options Options) Parser {
	parsers, values := make([]Parser, len(t.Fields)), make([]string, len(t.Fields))
	indexOf := make(map[string]int, len(t.Fields))
	for i, field := range t.Fields {
		parsers[i], indexOf[field.Name] = NewJSONParser(field.Type, options), i
	}
	return func(doc string, out *vector.Vector, row int) error {
		for i := range values {
			values[i] = "null"
		}
		for key, value := range jsontext.Members(doc) {
			i, exact := indexOf[key]
			if !exact {
				i = vector.FieldIndex(t.Fields, key)
			}
			if i >= 0 {
				values[i] = value
			}
		}
		for i, parse := range parsers {
			if err := parse(values[i], out.Children[i], row); err != nil {
				return err
			}
		}
		return nil
	}
}
