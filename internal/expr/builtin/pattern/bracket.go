package pattern

import (
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// bracket reads what follows a [.
func (p *parser) bracket() class {
	negated := p.accept("^")
	var members []runeRange
	for first := true; first || !p.accept("]"); first = false {
		switch {
		case p.rest == "":
			p.fail(invalidRegex("brackets [] not balanced"))
			return nil
		case !first && p.atRangeDash():
			p.fail(invalidRegex("invalid character range"))
		default:
			members = append(members, p.counted(p.member())...)
		}
	}
	if !negated {
		return classOf(members...)
	}
	if !p.dotMatchesNewline {
		members = append(members, newline)
	}
	return classOf(members...).negated()
}

func (p *parser) atRangeDash() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

func (p *parser) member() class {
	if named, ok := p.memberClass(); ok {
		return named
	}
	lo := p.memberCharacter()
	hi := lo
	if p.atRangeDash() {
		p.next()
		_, isClass := p.memberClass()
		hi = p.memberCharacter()
		if isClass || hi < lo {
			p.fail(invalidRegex("invalid character range"))
		}
	}
	return p.cased(runeRange{lo, hi})
}

func (p *parser) memberClass() (class, bool) {
	before := p.rest
	switch {
	case p.accept("[="):
		c := p.element("=]")
		return p.cased(runeRange{c, c}), true
	case p.accept("[:"):
		return p.namedClass(), true
	case p.accept(`\`):
		if c, ok := p.escapedClass(); ok {
			return c, true
		}
	}
	p.rest = before
	return nil, false
}

func (p *parser) namedClass() class {
	var name string
	name, p.rest, _ = strings.Cut(p.rest, ":]")
	if p.ignoreCase && (name == "upper" || name == "lower") {
		// As in PostgreSQL, this takes in the letters that have no case.
		name = "alpha"
	}
	c, ok := namedClasses()[name]
	if !ok {
		p.fail(invalidRegex("invalid character class"))
	}
	return c
}

func (p *parser) memberCharacter() rune {
	switch {
	case p.accept("[."):
		return p.element(".]")
	case p.accept(`\`):
		return p.escapedCharacter()
	}
	return p.next()
}

// element reads the character of [.x.] or [=x=].
func (p *parser) element(closing string) rune {
	name, rest, closed := strings.Cut(p.rest, closing)
	p.rest = rest
	c, size := utf8.DecodeRuneInString(name)
	if !closed || name == "" {
		p.fail(invalidRegex("invalid collating element"))
	} else if size < len(name) {
		p.fail(sqlerr.Unsupported("the collating element %q in a regular expression", name))
	}
	return c
}
