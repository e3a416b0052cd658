package calendar

import "strings"

// tokenKind is what a piece of a date or an interval looks like, before its place gives it a meaning.
type tokenKind uint8

const (
	numberToken   tokenKind = iota // 1999, 1.5
	clockToken                     // 04:05:06.7
	compoundToken                  // 1999-01-08, jan/8/99, America/Lima, utc+3
	signedToken                    // -08:00, +1.5
	wordToken                      // january, -infinity
)

type token struct {
	kind tokenKind
	text string
}

const maxTokens = 25

func isDigit(c byte) bool        { return c-'0' <= 9 }
func isLetter(c byte) bool       { return (c|0x20)-'a' < 26 }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
func isSpace(c byte) bool        { return c == ' ' || c-'\t' <= '\r'-'\t' }
func isSign(c byte) bool         { return c == '+' || c == '-' }

// firstOf is the first byte of s, or 0.
func firstOf(s string) byte {
	if s == "" {
		return 0
	}
	return s[0]
}

// cutWhile splits s before its first byte that does not match.
func cutWhile(s string, matches func(byte) bool) (head, rest string) {
	n := 0
	for n < len(s) && matches(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// skip passes over the bytes that match or are among the others.
func skip(s string, matches func(byte) bool, others string) string {
	for s != "" && (matches(s[0]) || strings.IndexByte(others, s[0]) >= 0) {
		s = s[1:]
	}
	return s
}

// appendTokens cuts text into tokens. Spaces and other punctuation only part them.
func appendTokens(tokens []token, s string) ([]token, error) {
	for s != "" {
		var next token
		switch c := s[0]; {
		case isDigit(c), c == '.':
			next, s = cutNumeric(s)
		case isLetter(c):
			next, s = cutAlphabetic(s)
		case isSign(c):
			next, s = cutSigned(s)
		case isSpace(c), c > ' ' && c <= '~':
			s = s[1:]
			continue
		}
		if next.text == "" || len(tokens) == maxTokens {
			return nil, errSyntax
		}
		tokens = append(tokens, next)
	}
	return tokens, nil
}

func tokenBefore(rest, s string, kind tokenKind) (token, string) {
	return token{kind, s[:len(s)-len(rest)]}, rest
}

func cutNumeric(s string) (token, string) {
	rest := skip(s[1:], isDigit, "")
	switch c := firstOf(rest); {
	case s[0] == '.' || c != ':' && c != '-' && c != '/' && c != '.':
		return tokenBefore(rest, s, numberToken)
	case c == ':':
		return tokenBefore(skip(rest, isDigit, ":."), s, clockToken)
	}
	separator := rest[:1]
	if !isDigit(firstOf(rest[1:])) {
		return tokenBefore(skip(rest, isAlphanumeric, separator), s, compoundToken)
	}
	rest = skip(rest[1:], isDigit, "")
	switch {
	case strings.HasPrefix(rest, separator):
		return tokenBefore(skip(rest, isDigit, separator), s, compoundToken)
	case separator == ".":
		return tokenBefore(rest, s, numberToken)
	}
	return tokenBefore(rest, s, compoundToken)
}

func cutAlphabetic(s string) (token, string) {
	word, rest := cutWhile(s, isLetter)
	c := firstOf(rest)
	if c == '-' || c == '/' || c == '.' || (c == '+' || isDigit(c)) && !isKeyword(word) {
		return tokenBefore(skip(rest, isAlphanumeric, "+-/_.:"), s, compoundToken)
	}
	return token{wordToken, word}, rest
}

// cutSigned returns a token without text if nothing follows the sign.
func cutSigned(s string) (token, string) {
	unsigned := skip(s[1:], isSpace, "")
	var next token
	var rest string
	switch c := firstOf(unsigned); {
	case isDigit(c):
		next, rest = tokenBefore(skip(unsigned, isDigit, ":.-"), unsigned, signedToken)
	case isLetter(c):
		next, rest = tokenBefore(skip(unsigned, isLetter, ""), unsigned, wordToken)
	default:
		return token{}, ""
	}
	next.text = s[:1] + next.text
	return next, rest
}
