package pattern

import (
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// similarToRegex translates a pattern of SIMILAR TO. Escaped double quotes mark the part that substring returns.
func similarToRegex(r *define.Row, pattern, escape string) string {
	marker := escapeCharacter(r, escape)
	b := append(r.Buffer(), "^(?:"...)
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	replacements := map[rune]string{'%': ".*", '_': ".", '(': "(?:", '.': `\.`, '^': `\^`, '$': `\$`, '\\': `\\`}
	// depth counts the open brackets, of which the outermost has its first member at b[first].
	escaped, depth, first := false, 0, 0
	for _, c := range pattern {
		switch {
		case escaped && c == '"' && depth == 0 && len(separators) == 0:
			r.Fail(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
		case escaped && c == '"' && depth == 0:
			b = append(b, separators[0]...)
			separators = separators[1:]
		case escaped:
			b = utf8.AppendRune(append(b, '\\'), c)
		case c == marker:
		case replacements[c] != "" && (depth == 0 || c == '\\'):
			b = append(b, replacements[c]...)
		default:
			switch {
			case c == '[' && depth == 0:
				depth, first = 1, len(b)+1
			case c == '[':
				depth++
			case c == '^' && len(b) == first && b[first-1] == '[':
				first++
			case c == ']' && depth > 0 && len(b) > first:
				depth--
			}
			b = utf8.AppendRune(b, c)
		}
		escaped = !escaped && c == marker
	}
	return r.Keep(append(b, ")$"...))
}
