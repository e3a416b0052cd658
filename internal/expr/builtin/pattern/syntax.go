package pattern

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

type regex struct {
	*regexp.Regexp
	global, multiline bool
	// matchesEmpty says that it can match nothing in the middle of a text.
	matchesEmpty bool
}

type options struct{ ignoreCase, dotMatchesNewline, multiline, literal, expanded, global, java bool }

func (o *options) set(flags string) error {
	for _, flag := range flags {
		switch flag {
		case 'g':
			o.global = true
		case 'i', 'c':
			o.ignoreCase = flag == 'i'
		case 'n', 'm', 'p', 'w', 's':
			o.dotMatchesNewline, o.multiline = flag == 's' || flag == 'w', flag != 's' && flag != 'p'
		case 'x', 't':
			o.expanded = flag == 'x'
		case 'j':
			o.java, o.dotMatchesNewline = true, false
		case 'q':
			o.literal = true
		default:
			return sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
		}
	}
	return nil
}

// compileRegex runs PostgreSQL's syntax on Go's engine, whose time is linear in the text.
func compileRegex(pattern, flags string) (*regex, error) {
	o := options{dotMatchesNewline: true}
	if err := o.set(flags); err != nil {
		return nil, err
	}
	if o.java {
		translated, err := translateJava(pattern, "$")
		if err != nil {
			return nil, err
		}
		return compileGo(translated, o)
	}
	if embedded, rest, found := strings.Cut(pattern, ")"); found && !o.literal && strings.HasPrefix(embedded, "(?") {
		if with := o; with.set(embedded[2:]) == nil && !with.java {
			o, pattern = with, rest
		}
	}
	translated, err := translate(pattern, o)
	if err != nil {
		return nil, err
	}
	return compileGo(translated, o)
}

func compileGo(translated string, o options) (*regex, error) {
	for flag, on := range map[string]bool{"(?i)": o.ignoreCase, "(?s)": o.dotMatchesNewline, "(?m)": o.multiline} {
		if on {
			translated = flag + translated
		}
	}
	re, err := regexp.Compile(translated)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", failure.Code)
	}
	if !o.java && prefersLongest(translated) {
		re.Longest()
	}
	anchored := strings.Contains(strings.ReplaceAll(translated, "[^", ""), "^") || strings.Contains(translated, `\A`)
	return &regex{re, o.global, o.multiline, re.MatchString("") && !anchored}, nil
}

// prefersLongest reports whether there is an alternation, of which POSIX takes the
// longest branch, and no lazy quantifier. Elsewhere Go's faster default agrees with it.
func prefersLongest(pattern string) bool {
	var lazy func(*syntax.Regexp) bool
	lazy = func(re *syntax.Regexp) bool {
		found := re.Flags&syntax.NonGreedy != 0
		for _, sub := range re.Sub {
			found = found || lazy(sub)
		}
		return found
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && strings.Contains(pattern, "|") && !lazy(parsed)
}

// PostgreSQL's classes follow Unicode, where Go's of the same names are ASCII.
var unicodeClasses = map[string]string{
	`\w`: `\pL\pN_`, `[:word:]`: `\pL\pN_`, `[:alpha:]`: `\pL`, `[:alnum:]`: `\pL\pN`, `[:upper:]`: `\p{Lu}`, `[:lower:]`: `\p{Ll}`,
}

var escapes = map[byte]string{
	'y': `\b`, 'm': `\b`, 'M': `\b`, 'Y': `\B`, 'Z': `\z`, 'b': `\x08`, 'B': `\\`, 'e': `\x1b`,
	'w': `[\pL\pN_]`, 'W': `[^\pL\pN_]`,
}

func translate(pattern string, o options) (string, error) {
	if o.literal {
		return regexp.QuoteMeta(pattern), nil
	}
	var b strings.Builder
	for s := pattern; s != ""; {
		token, size := s[:1], 1
		switch c := s[0]; {
		case c == '[':
			token, size = translateBracket(s, o)
		case c == '\\' && len(s) > 1 && s[1] >= '1' && s[1] <= '9':
			return "", sqlerr.Unsupported("a back reference in a regular expression")
		case c == '\\' && len(s) > 1:
			token, size = translateEscape(s)
		case strings.HasPrefix(s, "(?=") || strings.HasPrefix(s, "(?!") || strings.HasPrefix(s, "(?<=") || strings.HasPrefix(s, "(?<!"):
			return "", sqlerr.Unsupported("lookahead or lookbehind in a regular expression")
		case o.expanded && c == '#':
			comment, _, _ := strings.Cut(s, "\n")
			token, size = "", len(comment)
		case o.expanded && c <= ' ':
			token = ""
		}
		b.WriteString(token)
		s = s[size:]
	}
	return b.String(), nil
}

func translateEscape(s string) (token string, size int) {
	if replacement, ok := escapes[s[1]]; ok {
		return replacement, 2
	}
	if digits := map[byte]int{'u': 4, 'U': 8}[s[1]]; digits > 0 && len(s) >= 2+digits {
		return `\x{` + s[2:2+digits] + `}`, 2 + digits
	}
	if s[1] >= utf8.RuneSelf {
		return "", 1
	}
	return s[:2], 2
}

func translateBracket(s string, o options) (token string, size int) {
	size = 1
	if token = "["; strings.HasPrefix(s, "[^") {
		token, size = "[^", 2
	}
	for first := size; size < len(s); {
		rest := s[size:]
		member, length := rest[:1], 1
		switch end := strings.Index(rest[:min(len(rest), len("[:xdigit:]"))], ":]"); {
		case rest[0] == ']' && size > first:
			if s[1] == '^' && !o.dotMatchesNewline {
				token = `[^\n` + token[2:]
			}
			return token + "]", size + 1
		case rest[0] == ']':
			member = `\]`
		case strings.HasPrefix(rest, "[:") && end > 0:
			member, length = rest[:end+2], end+2
		case rest[0] == '\\' && len(rest) > 1:
			if member, length = translateEscape(rest); rest[1]|0x20 == 'w' {
				member = rest[:2]
			}
		}
		if o.ignoreCase && (member == "[:upper:]" || member == "[:lower:]") {
			// As in PostgreSQL, this takes in the letters that have no case.
			member = "[:alpha:]"
		}
		if class, ok := unicodeClasses[member]; ok {
			member = class
		}
		token, size = token+member, size+length
	}
	return token, size
}

// similarToRegex translates a pattern of SIMILAR TO. Escaped double quotes mark the part that substring returns.
func similarToRegex(r *define.Row, pattern, escape string) string {
	marker, b := escapeCharacter(r, escape), append(r.Buffer(), "^(?:"...)
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	replacements := map[rune]string{'%': ".*", '_': ".", '(': "(?:", '.': `\.`, '^': `\^`, '$': `\$`, '\\': `\\`}
	escaped, inBracket := false, false
	for _, c := range pattern {
		switch {
		case escaped && c == '"' && !inBracket && len(separators) == 0:
			r.Fail(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
		case escaped && c == '"' && !inBracket:
			b, separators = append(b, separators[0]...), separators[1:]
		case escaped:
			b = utf8.AppendRune(append(b, '\\'), c)
		case c == marker:
		case replacements[c] != "" && (!inBracket || c == '\\'):
			b = append(b, replacements[c]...)
		default:
			b, inBracket = utf8.AppendRune(b, c), c == '[' || inBracket && c != ']'
		}
		escaped = !escaped && c == marker
	}
	return r.Keep(append(b, ")$"...))
}
