package jsontext

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ReadString returns the text of the string that is the next token, and the offset after it or Malformed.
func ReadString(text string, at int) (string, int) {
	c, from := Token(text, at)
	if c != '"' {
		return "", Malformed
	}
	if end := plainRunEnd(text, from+1); byteAt(text, end) == '"' {
		return text[from+1 : end], end + 1
	}
	to := QuotedEnd(text, from)
	if content, ok := String(text[from:to]); ok {
		return content, to
	}
	return "", Malformed
}

// String returns the text of a value, if it is a string whose escapes are valid.
func String(value string) (string, bool) {
	if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return "", false
	}
	if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], true
	}
	if new(checker).quoted(value, 0) != len(value) {
		return "", false
	}
	return Unquote(value), true
}

// Unquote returns a string's text, and any other document as it is.
func Unquote(doc string) string {
	if len(doc) < 2 || !IsString(doc) {
		return doc
	}
	rest := doc[1 : len(doc)-1]
	if strings.IndexByte(rest, '\\') < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for {
		plain, escape, _ := strings.Cut(rest, `\`)
		text.WriteString(plain)
		if escape == "" {
			return text.String()
		}
		var r rune
		r, rest = cutCharacter(escape)
		text.WriteRune(r)
	}
}

// IllegalEscape finds what text cannot hold: \u0000, or half of a surrogate pair. It returns "" for none.
func IllegalEscape(doc string) string {
	for {
		_, escape, _ := strings.Cut(doc, `\`)
		if escape == "" {
			return ""
		}
		var r rune
		r, doc = cutCharacter(escape)
		if r == 0 || !utf8.ValidRune(r) {
			return `\` + escape[:len(escape)-len(doc)]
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

// cutEscape reads what follows a backslash.
func cutEscape(s string) (r rune, rest string) {
	if s[0] == 'u' && len(s) >= len("u0000") {
		code, _ := strconv.ParseUint(s[1:5], 16, 16)
		return rune(code), s[5:]
	}
	if short := strings.IndexByte("bfnrt", s[0]); short >= 0 {
		return rune("\b\f\n\r\t"[short]), s[1:]
	}
	return rune(s[0]), s[1:]
}

// AppendQuoted writes text as a JSON string, escaping only what must be.
func AppendQuoted(dst []byte, s string) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	plain := plainRunEnd(s, 0)
	dst = append(dst, s[:plain]...)
	for i := plain; i < len(s); i++ {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(dst, '"')
}

// AppendComma separates an item of an open array or object from the one before it, if there is one.
func AppendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

// AppendKey begins the next member of an open object.
func AppendKey(dst []byte, key string) []byte {
	return append(AppendQuoted(AppendComma(dst), key), ':')
}
