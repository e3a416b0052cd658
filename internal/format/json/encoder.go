package json

import (
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

// Encoder writes rows as objects, for one goroutine.
type Encoder struct {
	// prefixes hold each key, with what goes before and after it.
	prefixes   [][]byte
	formatters []text.Formatter
}

// NewEncoder returns an encoder of rows that have the fields.
func NewEncoder(fields []vector.Field, options text.Options) *Encoder {
	e := &Encoder{}
	for i, f := range fields {
		var prefix []byte
		if i > 0 {
			prefix = []byte{','}
		}
		e.prefixes = append(e.prefixes, append(jsontext.AppendQuoted(prefix, f.Name), ':'))
		format := text.NewJSONFormatter(f.Type, options)
		if f.Type.Kind == vector.JSON || f.Type.IsNested() {
			format = onOneLine(format)
		}
		e.formatters = append(e.formatters, format)
	}
	return e
}

// onOneLine replaces the line breaks that a json value may have between its tokens.
func onOneLine(format text.Formatter) text.Formatter {
	return func(dst []byte, v *vector.Vector, row int) []byte {
		start := len(dst)
		dst = format(dst, v, row)
		for i := start; i < len(dst); i++ {
			if dst[i] == '\n' || dst[i] == '\r' {
				dst[i] = ' '
			}
		}
		return dst
	}
}

// AppendRow appends one line.
func (e *Encoder) AppendRow(dst []byte, batch *vector.Batch, row int) []byte {
	dst = append(dst, '{')
	for i, column := range batch.Columns {
		dst = e.formatters[i](append(dst, e.prefixes[i]...), column, row)
	}
	return append(dst, '}', '\n')
}
