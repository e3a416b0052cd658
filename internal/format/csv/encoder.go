package csv

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// EncoderOptions say how rows are written.
type EncoderOptions struct {
	Dialect Dialect
	// ForceQuote is nil, or says for each column whether all its values are quoted.
	ForceQuote []bool
	// EscapeFormulas puts an apostrophe before text that a spreadsheet would run.
	EscapeFormulas bool
	Text           text.Options
}

// Encoder writes rows for one goroutine.
type Encoder struct {
	EncoderOptions
	fields     []vector.Field
	formatters []text.Formatter
	// needsCare is 1 for the bytes that call for quotes or a backslash.
	needsCare [256]uint8
	// harmless marks the columns whose text never needs protecting.
	harmless []bool
	scratch  []byte
}

// NewEncoder returns an encoder of rows that have the fields.
func NewEncoder(fields []vector.Field, options EncoderOptions) *Encoder {
	e := &Encoder{EncoderOptions: options, fields: fields}
	d := options.Dialect
	special := []byte{d.Delimiter, d.Quote, '\n', '\r'}
	switch {
	case d.Syntax == CopyText:
		special = append([]byte{d.Delimiter, '\\'}, escapedBytes...)
	case d.Syntax == Files && len(fields) == 1:
		// With no delimiter in the file, one inside a value would be taken for it.
		special = append(special, Delimiters...)
	}
	for _, c := range special {
		e.needsCare[c] = 1
	}
	for i, f := range fields {
		e.harmless = append(e.harmless, e.isHarmless(f.Type) && (e.ForceQuote == nil || !e.ForceQuote[i]))
		format := text.NewOutputFormatter(f.Type, options.Text)
		if f.Type.Kind == vector.Bool && d.Syntax == Files {
			format = appendBool
		}
		e.formatters = append(e.formatters, format)
	}
	return e
}

// isHarmless reports whether no value of a type holds a special byte, or looks like NULL.
func (e *Encoder) isHarmless(t *vector.Type) bool {
	const alphabet = "0123456789-."
	for _, c := range []byte(alphabet) {
		if e.needsCare[c] != 0 {
			return false
		}
	}
	null := e.Dialect.Nulls[0]
	return (t.IsInteger() && t.Alias == "" || t.Kind == vector.Decimal) && (null == "" || strings.Trim(null, alphabet) != "")
}

// appendBool spells out what PostgreSQL writes as t and f, which Spark does not read.
func appendBool(dst []byte, v *vector.Vector, row int) []byte {
	return strconv.AppendBool(dst, vector.At[bool](v, row))
}

// AppendHeader appends a line of the columns' names.
func (e *Encoder) AppendHeader(dst []byte) []byte {
	for i, f := range e.fields {
		if i > 0 {
			dst = append(dst, e.Dialect.Delimiter)
		}
		dst = e.protect(append(dst, f.Name...), len(dst), e.EscapeFormulas, false)
	}
	return append(dst, '\n')
}

// AppendRow appends one line.
func (e *Encoder) AppendRow(dst []byte, batch *vector.Batch, row int) []byte {
	for i, column := range batch.Columns {
		if i > 0 {
			dst = append(dst, e.Dialect.Delimiter)
		}
		if column.IsNull(row) {
			dst = append(dst, e.Dialect.Nulls[0]...)
			continue
		}
		start := len(dst)
		dst = e.formatters[i](dst, column, row)
		if !e.harmless[i] {
			dst = e.protect(dst, start, e.EscapeFormulas && !column.Type.IsNumeric(), e.ForceQuote != nil && e.ForceQuote[i])
		}
	}
	return append(dst, '\n')
}

// protect rewrites the value at the end of dst so that it reads back the same.
func (e *Encoder) protect(dst []byte, start int, escapeFormula, forceQuote bool) []byte {
	if escapeFormula && isFormula(dst[start:]) {
		dst = slices.Insert(dst, start, '\'')
	}
	value, d := dst[start:], &e.Dialect
	careful := forceQuote || d.Syntax != CopyText && (string(value) == d.Nulls[0] || string(value) == `\.`) ||
		d.Syntax == Files && len(value) > 0 && (value[0] == ' ' || value[0] == '\t')
	var special uint8
	for _, c := range value {
		special |= e.needsCare[c]
	}
	if !careful && special == 0 {
		return dst
	}
	e.scratch = append(e.scratch[:0], value...)
	if d.Syntax == CopyText {
		return e.appendBackslashed(dst[:start], e.scratch)
	}
	dst = append(dst[:start], d.Quote)
	for _, c := range e.scratch {
		if c == d.Quote || c == d.Escape {
			dst = append(dst, d.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, d.Quote)
}

func isFormula(value []byte) bool {
	value = bytes.TrimLeft(value, " ")
	return len(value) > 0 && strings.IndexByte("=+-@\t\r\n", value[0]) >= 0
}

func (e *Encoder) appendBackslashed(dst, value []byte) []byte {
	for _, c := range value {
		if e.needsCare[c] != 0 {
			dst = append(dst, '\\')
			if i := strings.IndexByte(escapedBytes, c); i >= 0 {
				c = escapeLetters[i]
			}
		}
		dst = append(dst, c)
	}
	return dst
}
