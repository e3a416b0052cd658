package pattern

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// regex is a compiled regular expression, which is not for concurrent use. Package regexp searches
// for it. Where that may not choose as PostgreSQL does, a sharer goes over the match again.
type regex struct {
	quick  *regexp.Regexp
	groups int
	global bool
	// longest says that quick has been told to take the longest match.
	longest bool

	exact *sharer
	// words are the constraints on words that the expression has.
	words                  traits
	quickEnds, quickGroups bool

	// resumed is for a search that starts within a text, and is made at the first.
	resumed *resumption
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
		case 'b', 'e':
			return sqlerr.Unsupported("the regular expression option %q", string(flag))
		default:
			return sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
		}
	}
	return nil
}

var embeddedOptions = regexp.MustCompile(`^\(\?([bceimnpqstwx]+)\)`)

// setEmbedded takes the options at the start of a pattern, and returns the rest.
func (o *options) setEmbedded(pattern string) (string, error) {
	if o.literal {
		return pattern, nil
	}
	pattern, o.literal = strings.CutPrefix(pattern, "***=")
	if o.literal {
		return pattern, nil
	}
	pattern = strings.TrimPrefix(pattern, "***:")
	if found := embeddedOptions.FindStringSubmatch(pattern); found != nil {
		return pattern[len(found[0]):], o.set(found[1])
	}
	return pattern, nil
}

func compileRegex(pattern, flags string) (*regex, error) {
	o := options{dotMatchesNewline: true}
	if err := o.set(flags); err != nil {
		return nil, err
	}
	if o.java {
		return compileJava(pattern, "$", o)
	}
	pattern, err := o.setEmbedded(pattern)
	if err != nil {
		return nil, err
	}
	p := &parser{options: o, rest: pattern}
	tree := p.parse()
	if p.err != nil {
		return nil, p.err
	}
	re, err := compileGo(string(tree.appendGo(nil)), o)
	if err != nil {
		return nil, err
	}
	agrees := tree.firstIsPreferred()
	re.groups = p.groups
	re.exact = &sharer{n: tree}
	re.words = tree.has & (hasWordEdge | hasWordSide)
	re.quickEnds = agrees || tree.endsWithText() || tree.prefers != shortest
	re.quickGroups = !p.dropsGroups && (agrees || tree.groupsAgree())
	if shares := !re.quickEnds || !re.quickGroups || re.words != 0; shares && p.groups > 0 && p.groups+p.quantifiers > maxSharedParts {
		return nil, errTooComplex()
	}
	re.longest = !agrees && !tree.endsWithText() && tree.prefers != shortest
	if re.longest {
		re.quick.Longest()
	}
	return re, nil
}

func compileGo(translated string, o options) (*regex, error) {
	quick, err := regexp.Compile(translated)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, invalidRegex(failure.Code.String())
	}
	return &regex{quick: quick, groups: quick.NumSubexp(), global: o.global, quickEnds: true, quickGroups: true}, nil
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(c rune) bool { return c >= utf8.RuneSelf })
}

// subject is a text with what is known of searching it.
type subject struct {
	*regex
	text string
	// quickSees says that package regexp misses no match in the text, and quickStarts that it finds none too many.
	quickSees, quickStarts bool
}

func (re *regex) in(text string) subject {
	sees := re.words == 0 || isASCII(text)
	return subject{re, text, sees, sees && re.words&hasWordSide == 0}
}

func (re *regex) matches(text string) bool {
	if re.words == 0 {
		return re.quick.MatchString(text)
	}
	s := re.in(text)
	if s.quickSees && !re.quick.MatchString(text) {
		return false
	}
	return s.quickStarts || re.exact.automaton().firstStart(text, 0) >= 0
}

// first returns where the first match from a position on starts and ends, and then each of its groups.
func (s subject) first(at int) []int {
	var found []int
	if s.quickSees {
		found = s.quickFirst(s.text, at)
		if found == nil || s.quickStarts && s.quickEnds && s.quickGroups {
			return found
		}
		at = found[0]
	}
	if !s.quickStarts {
		at = s.exact.automaton().firstStart(s.text, at)
		if at < 0 {
			return nil
		}
	}
	exact := slices.Repeat([]int{-1}, 2*(s.groups+1))
	exact[0] = at
	if s.quickStarts && s.quickEnds {
		exact[1] = found[1]
	} else {
		exact[1] = s.exact.preferredEnd(s.text, at, len(s.text), func(int) bool { return true })
	}
	s.exact.share(s.text, exact[0], exact[1], exact)
	return exact
}

// all finds up to limit matches from a position on, or all if that is negative. An empty match may follow another at once.
func (s subject) all(at, limit int) (matches [][]int) {
	for at <= len(s.text) && len(matches) != limit {
		found := s.first(at)
		if found == nil {
			break
		}
		matches = append(matches, found)
		at = found[1]
		if found[0] == at {
			_, size := utf8.DecodeRuneInString(s.text[at:])
			at += max(size, 1)
		}
	}
	return matches
}

// resumption lets a search see the character before its start, for which package regexp has no means.
type resumption struct {
	// impossible says that a match can start only where the text does.
	impossible bool
	// behind is any character and then the expression as a group. It is nil if nothing looks back.
	behind *regexp.Regexp
}

func (re *regex) resume() *resumption {
	// The expression has been compiled once, so these cannot fail.
	parsed, _ := syntax.Parse(re.quick.String(), syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	looksBack := slices.ContainsFunc(program.Inst, func(i syntax.Inst) bool {
		return i.Op == syntax.InstEmptyWidth && syntax.EmptyOp(i.Arg)&^(syntax.EmptyEndLine|syntax.EmptyEndText) != 0
	})
	r := &resumption{impossible: program.StartCond()&syntax.EmptyBeginText != 0}
	if looksBack && !r.impossible {
		r.behind, _ = regexp.Compile(`(?s:.)(` + parsed.String() + `)`)
	}
	if r.behind != nil && re.longest {
		r.behind.Longest()
	}
	return r
}

func (re *regex) quickFirst(text string, at int) []int {
	if at == 0 {
		return re.quick.FindStringSubmatchIndex(text)
	}
	if re.resumed == nil {
		re.resumed = re.resume()
	}
	switch {
	case re.resumed.impossible:
		return nil
	case re.resumed.behind == nil:
		return shifted(re.quick.FindStringSubmatchIndex(text[at:]), at)
	}
	_, size := utf8.DecodeLastRuneInString(text[:at])
	if found := re.resumed.behind.FindStringSubmatchIndex(text[at-size:]); found != nil {
		return shifted(found[2:], at-size)
	}
	return nil
}

func shifted(indexes []int, offset int) []int {
	for i, index := range indexes {
		if index >= 0 {
			indexes[i] += offset
		}
	}
	return indexes
}
