package cast

import (
	"strings"

	"github.com/deltasql/deltasql/internal/expr/jsonvalue"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

// checkingJSON makes json of text, which it stores as it is.
func checkingJSON() Func {
	var parser jsonvalue.Parser
	return each(func(s string) (string, error) { return s, parser.Validate(s) })
}

func toJSON(from, to *vector.Type, options Options) Func {
	write := formatted(text.NewJSONFormatter(from, options.Text))
	if !to.IsJSONB() {
		return write
	}
	return through(vector.StringType, write, fromText(text.NewParser(to, options.Text)))
}

func fromJSON(to *vector.Type, options Options) Func {
	parse := text.NewJSONParser(to, options.Text)
	general := fromText(func(s string, out *vector.Vector, row int) error { return parse(jsontext.Trim(s), out, row) })
	if to.Kind == vector.List && to.Element().Equal(vector.StringType) {
		return viewingElements().or(general)
	}
	return general
}

// viewingElements makes text[] of arrays that have no null and no escape.
func viewingElements() shortcut {
	var texts []string
	return func(out, in *vector.Vector) bool {
		spans := vector.Values[vector.Span](out)
		texts = texts[:0]
		for row, doc := range vector.Values[string](in) {
			start := len(texts)
			if !in.IsNull(row) {
				var ok bool
				if texts, ok = appendElements(texts, doc); !ok {
					return false
				}
			}
			spans[row] = vector.Span{Offset: int32(start), Length: int32(len(texts) - start)}
		}
		vector.View(out.Children[0], out.Children[0].Type, texts)
		return true
	}
}

func appendElements(texts []string, doc string) ([]string, bool) {
	if !strings.HasPrefix(doc, "[") || strings.IndexByte(doc, '\\') >= 0 {
		return texts, false
	}
	for element := range jsontext.Elements(doc) {
		if element == "null" {
			return texts, false
		}
		texts = append(texts, jsontext.Unquote(element))
	}
	return texts, true
}
