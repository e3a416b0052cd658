package pattern

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	maxRepeats = 255
	maxNesting = 500
	// maxRanges bounds the classes of one expression together, of which \w has some 800.
	maxRanges = 1 << 21
)

// parser reads PostgreSQL's regular expressions. At its first error it drops the rest of the pattern.
type parser struct {
	options
	rest                string
	groups, depth       int
	ranges, quantifiers int
	// dropsGroups says that a group was repeated {0} times, and so is not in the tree.
	dropsGroups bool
	err         error
}

func invalidRegex(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

func errTooComplex() error { return invalidRegex("regular expression is too complex") }

func (p *parser) counted(c class) class {
	p.ranges += len(c)
	if p.ranges > maxRanges {
		p.fail(errTooComplex())
	}
	return c
}

func (p *parser) fail(err error) *node {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
	return sequenceNode()
}

func (p *parser) accept(s string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, s)
	return found
}

func (p *parser) next() rune {
	c, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return c
}

func (p *parser) parse() *node {
	if p.literal {
		var parts []*node
		for p.rest != "" {
			parts = append(parts, p.plain(p.next()))
		}
		return sequenceNode(parts...)
	}
	tree := p.branches()
	if p.rest != "" {
		return p.fail(invalidRegex("parentheses () not balanced"))
	}
	return tree
}

// skipComments passes over (?#…) and, in the expanded syntax, spaces and what follows # on its line.
func (p *parser) skipComments() {
	for {
		if p.expanded {
			p.rest = strings.TrimLeftFunc(p.rest, namedClasses()["space"].has)
		}
		switch {
		case p.expanded && p.accept("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case p.accept("(?#"):
			_, p.rest, _ = strings.Cut(p.rest, ")")
		default:
			return
		}
	}
}

func (p *parser) branches() *node {
	branches := []*node{p.branch()}
	for p.accept("|") {
		branches = append(branches, p.branch())
	}
	return alternationNode(branches)
}

func (p *parser) branch() *node {
	var parts []*node
	for p.skipComments(); p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')'; p.skipComments() {
		isGroup := p.rest[0] == '('
		part := p.atom()
		p.skipComments()
		if (isGroup || part.kind != constraint) && p.atQuantifier() {
			part = p.quantified(part)
		}
		parts = append(parts, part)
	}
	return sequenceNode(parts...)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (p *parser) atQuantifier() bool {
	bound := *p
	if bound.accept("{") {
		bound.skipComments()
		return bound.rest != "" && isDigit(bound.rest[0])
	}
	return p.rest != "" && strings.IndexByte("*+?", p.rest[0]) >= 0
}

func (p *parser) quantified(part *node) *node {
	p.quantifiers++
	least, most, prefers := 0, unbounded, longest
	switch p.next() {
	case '+':
		least = 1
	case '?':
		most = 1
	case '{':
		least, most, prefers = p.bounds()
	}
	if p.accept("?") && prefers == longest {
		prefers = shortest
	}
	p.dropsGroups = p.dropsGroups || most == 0 && part.has&hasCapture != 0
	return repetitionNode(part, least, most, prefers)
}

func (p *parser) bounds() (least, most int, prefers preference) {
	least = p.count()
	most = least
	if p.accept(",") {
		most = p.count()
		prefers = longest
	}
	if !p.accept("}") || least > maxRepeats || most > maxRepeats || most != unbounded && most < least {
		p.fail(invalidRegex("invalid repetition count(s)"))
	}
	return least, most, prefers
}

func (p *parser) count() int {
	n := unbounded
	for p.skipComments(); p.rest != "" && isDigit(p.rest[0]); p.skipComments() {
		n = min(10*max(n, 0)+int(p.next()-'0'), maxRepeats+1)
	}
	return n
}

func (p *parser) atom() *node {
	switch {
	case p.atQuantifier():
		return p.fail(invalidRegex("quantifier operand invalid"))
	case p.accept("[[:<:]]"):
		return constraintNode(wordStart)
	case p.accept("[[:>:]]"):
		return constraintNode(wordEnd)
	}
	switch c := p.next(); {
	case c == '(':
		return p.group()
	case c == '[':
		return characterNode(p.bracket())
	case c == '\\':
		return p.escape()
	case c == '.' && p.dotMatchesNewline:
		return characterNode(everything)
	case c == '.':
		return characterNode(everything.without(newline))
	case c == '^' && p.multiline:
		return constraintNode(lineStart)
	case c == '$' && p.multiline:
		return constraintNode(lineEnd)
	case c == '^':
		return constraintNode(textStart)
	case c == '$':
		return constraintNode(textEnd)
	default:
		return p.plain(c)
	}
}

func (p *parser) plain(c rune) *node { return characterNode(p.cased(runeRange{c, c})) }

func (p *parser) cased(r runeRange) class {
	if p.ignoreCase {
		return r.inBothCases()
	}
	return class{r}
}

func (p *parser) group() *node {
	if p.accept("?=") || p.accept("?!") || p.accept("?<=") || p.accept("?<!") {
		return p.fail(sqlerr.Unsupported("lookahead or lookbehind in a regular expression"))
	}
	p.depth++
	if p.depth > maxNesting {
		return p.fail(errTooComplex())
	}
	number := 0
	if !p.accept("?:") {
		p.groups++
		number = p.groups
	}
	inside := p.branches()
	p.depth--
	if !p.accept(")") {
		return p.fail(invalidRegex("parentheses () not balanced"))
	}
	if number == 0 {
		return inside
	}
	return captureNode(inside, number)
}

var escapedPlaces = map[string]place{"A": textStart, "Z": textEnd, "y": wordEdge, "Y": noWordEdge, "m": wordStart, "M": wordEnd}

func (p *parser) escape() *node {
	if where, ok := escapedPlaces[p.rest[:min(1, len(p.rest))]]; ok {
		p.next()
		return constraintNode(where)
	}
	if c, ok := p.escapedClass(); ok {
		return characterNode(p.counted(c))
	}
	return p.plain(p.escapedCharacter())
}

func (p *parser) escapedClass() (class, bool) {
	for letter, name := range map[string]string{"d": "digit", "s": "space", "w": "word"} {
		if p.accept(letter) {
			return namedClasses()[name], true
		}
		if p.accept(strings.ToUpper(letter)) {
			return namedClasses()[name].negated(), true
		}
	}
	return nil, false
}

var escapedCharacters = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

func (p *parser) escapedCharacter() rune {
	if p.rest != "" && isDigit(p.rest[0]) {
		return p.octal()
	}
	ended := p.rest == ""
	switch c := p.next(); {
	case ended:
	case escapedCharacters[c] != 0:
		return escapedCharacters[c]
	case c == 'c' && p.rest != "":
		return p.next() & 0x1f
	case c == 'u':
		return p.code(16, 4, 4)
	case c == 'U':
		return p.code(16, 8, 8)
	case c == 'x':
		return p.code(16, 1, maxRepeats)
	case c >= utf8.RuneSelf || !unicode.IsLetter(c):
		return c
	}
	p.fail(invalidRegex(`invalid escape \ sequence`))
	return 0
}

// octal reads a character's code, unless the number is that of a group.
func (p *parser) octal() rune {
	digits := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, "0123456789"))]
	if group, _ := strconv.Atoi(digits); digits[0] != '0' && (len(digits) == 1 || group <= p.groups) {
		p.fail(sqlerr.Unsupported("a back reference in a regular expression"))
		return 0
	}
	if digits[0] > '3' {
		return p.code(8, 1, 2)
	}
	return p.code(8, 1, 3)
}

func (p *parser) code(base, least, most int) rune {
	digits := "01234567"
	if base == 16 {
		digits += "89abcdefABCDEF"
	}
	length := min(len(p.rest)-len(strings.TrimLeft(p.rest, digits)), most)
	code, err := strconv.ParseUint(p.rest[:length], base, 31)
	p.rest = p.rest[length:]
	if err != nil || length < least || code > unicode.MaxRune {
		p.fail(invalidRegex(`invalid escape \ sequence`))
		return 0
	}
	return rune(code)
}
