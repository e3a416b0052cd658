package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Mention is where a text names an object: the position of a function's name, or of the string that names a sequence.
type Mention struct {
	Position int
	// Number is that of the placeholder that is to stand for it, from 1.
	Number int
}

// WithPlaceholders returns an expression's text with $1, $2 and so on in the place of the names that it
// mentions, so that it outlasts their renaming. Start is the position at which the text begins.
func WithPlaceholders(text string, start int, mentions []Mention) string {
	l := lexer{source: text}
	mentions = slices.SortedFunc(slices.Values(mentions), func(a, b Mention) int { return cmp.Compare(a.Position, b.Position) })
	var out strings.Builder
	copied := 0
	for _, mention := range slices.Compact(mentions) {
		name := l.scan(mention.Position - start)
		out.WriteString(text[copied:name.start] + "$" + strconv.Itoa(mention.Number))
		copied = l.mentionEnd(name)
	}
	return out.String() + text[copied:]
}

// mentionEnd passes the later parts of a name, or the cast of a string.
func (l lexer) mentionEnd(first token) int {
	end := first.end
	for next := l.scan(end); next.word == "." || next.word == "::"; next = l.scan(end) {
		end = l.scan(next.end).end
	}
	return end
}

// FillPlaceholders undoes WithPlaceholders, with the text that each number has now.
func FillPlaceholders(text string, spell func(number int) (string, error)) (string, error) {
	var out strings.Builder
	copied := 0
	for t := range tokens(text) {
		if t.kind != tokenParam {
			continue
		}
		number, _ := strconv.Atoi(t.text) // One that is too large names nothing.
		spelled, err := spell(number)
		if err != nil {
			return "", err
		}
		out.WriteString(text[copied:t.start] + spelled)
		copied = t.end
	}
	return out.String() + text[copied:], nil
}
