package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const maxNameBytes = 63

// FitLength pads text to char(n), and shortens it to char(n) or varchar(n). Unless
// told to cut, it refuses to drop anything but spaces. A name or "char" is always cut.
func FitLength(s string, t *vector.Type, cut bool) (string, error) {
	switch {
	case t.Alias == vector.AliasName && len(s) > maxNameBytes:
		return strings.ToValidUTF8(s[:maxNameBytes], ""), nil
	case t.Alias == vector.AliasChar && len(s) > 1:
		return firstByte(s), nil
	case t.Length == 0 || len(s) <= t.Length && t.Alias != vector.AliasBpchar:
		return s, nil
	}
	count := 0
	for at := range s {
		if count == t.Length {
			if !cut && strings.TrimLeft(s[at:], " ") != "" {
				return "", sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t)
			}
			return s[:at], nil
		}
		count++
	}
	if t.Alias == vector.AliasBpchar {
		s += strings.Repeat(" ", t.Length-count)
	}
	return s, nil
}

// firstByte is the value of a "char", which is written as an octal escape beyond ASCII.
func firstByte(s string) string {
	c := s[0]
	if len(s) == len(`\000`) && c == '\\' {
		if code, err := strconv.ParseUint(s[1:], 8, 8); err == nil {
			c = byte(code)
		}
	}
	switch {
	case c == 0:
		return ""
	case c >= utf8.RuneSelf:
		return fmt.Sprintf(`\%o`, c)
	}
	return string(rune(c))
}
