package sql

// Span is a token's value, and its 0-based offsets in a text.
type Span struct {
	Start, End int
	Value      string
}

// NameAt returns the folded parts of the dotted name that begins at an offset. The last may be *.
func NameAt(text string, offset int) (parts []Span) {
	if offset < 0 || offset >= len(text) {
		return nil
	}
	l := lexer{source: text}
	for t := l.scan(offset); ; t = l.scan(t.end) {
		switch {
		case t.kind == tokenQuotedIdent:
			parts = append(parts, Span{t.start, t.end, t.text})
		case t.kind == tokenWord, t.word == "*":
			parts = append(parts, Span{t.start, t.end, t.word})
		default:
			return parts
		}
		if t = l.scan(t.end); t.word != "." {
			return parts
		}
	}
}

// Strings returns the string literals of a text.
func Strings(text string) (literals []Span) {
	for t := range tokens(text) {
		if t.kind == tokenString {
			literals = append(literals, Span{t.start, t.end, t.text})
		}
	}
	return literals
}

// ParseNames parses dotted names that are separated by commas.
func ParseNames(text string) ([]Name, error) {
	return parseAll(lexer{source: text}, func(p *parser) []Name { return list(p, p.columnPath) })
}
