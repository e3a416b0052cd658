// Package backtrack finds the match that package regexp finds, several times faster.
//
// It tries one way at a time, as Perl does. A run of one class is scanned in a loop
// and is a single choice, and a choice is kept only if the next byte leaves it open.
// Some searches take exponential time that way, so each has a budget that is linear
// in its text, beyond which it gives up and leaves the text to package regexp.
package backtrack

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxSteps bounds the size of a program.
const maxSteps = 1000

type operation uint8

const (
	accept operation = iota
	literal
	// run takes from min to max characters of a class.
	run
	// choose tries next, and then other.
	choose
	// save notes the position in a slot.
	save
	assert
)

type step struct {
	op          operation
	next, other *step
	text        string
	class       *class
	// max is negative if there is none. A run that is settled has no length to try but its longest.
	min, max      int
	lazy, settled bool
	slot          int
	demand        syntax.EmptyOp
	// first is what may come next in a text that matches from here on.
	first byteSet
}

// Program is a compiled expression. It is not for concurrent use.
type Program struct {
	entry *step
	// anchored says that a match starts where the text does.
	anchored bool
	// lead is the first step that takes characters, and starts the bytes with which a match can start.
	lead   *step
	starts [256]bool
	// Required is text that every match holds, other than its start, or "".
	Required string
	// Text is the only match of an expression that is plain text, or "".
	Text string

	steps   int
	choices []choice
}

// Compile returns nil for an expression that is too large, or that repeats what may be empty.
func Compile(re *syntax.Regexp) *Program {
	p := &Program{}
	p.entry = p.compile(re, &step{op: accept, first: anything})
	if p.steps > maxSteps {
		return nil
	}
	for p.lead = p.entry; p.lead.op == save; {
		p.lead = p.lead.next
	}
	p.anchored = p.lead.op == assert && p.lead.demand == syntax.EmptyBeginText
	for b := range p.starts {
		p.starts[b] = p.entry.first.has(b) && utf8.RuneStart(byte(b))
	}
	if required := longestLiteral(re); len(required) > 1 && required != p.lead.text {
		p.Required = required
	}
	if isPlainText(re) {
		p.Text = p.lead.text
	}
	return p
}

func (p *Program) add(s step) *step {
	p.steps++
	return &s
}

// compile returns the step from which an expression leads to next.
func (p *Program) compile(re *syntax.Regexp, next *step) *step {
	if p.steps > maxSteps {
		return next
	}
	if c := classOf(re); c != nil && !isPlainText(re) {
		return p.run(step{class: c, min: 1, max: 1, next: next})
	}
	switch re.Op {
	case syntax.OpEmptyMatch:
		return next
	case syntax.OpLiteral:
		return p.literal(re, next)
	case syntax.OpCapture:
		inner := p.compile(re.Sub[0], p.add(step{op: save, slot: 2*re.Cap + 1, next: next, first: next.first}))
		return p.add(step{op: save, slot: 2 * re.Cap, next: inner, first: inner.first})
	case syntax.OpConcat:
		for _, part := range slices.Backward(re.Sub) {
			next = p.compile(part, next)
		}
		return next
	case syntax.OpAlternate:
		entry := p.compile(re.Sub[len(re.Sub)-1], next)
		for _, branch := range slices.Backward(re.Sub[:len(re.Sub)-1]) {
			entry = p.add(choosing(p.compile(branch, next), entry, false))
		}
		return entry
	case syntax.OpStar:
		return p.repeat(re, 0, -1, next)
	case syntax.OpPlus:
		return p.repeat(re, 1, -1, next)
	case syntax.OpQuest:
		return p.repeat(re, 0, 1, next)
	case syntax.OpRepeat:
		return p.repeat(re, re.Min, re.Max, next)
	case syntax.OpEndText:
		return p.add(step{op: assert, demand: syntax.EmptyEndText, next: next, first: onlyEnd})
	}
	if demand, ok := demands[re.Op]; ok {
		return p.add(step{op: assert, demand: demand, next: next, first: next.first})
	}
	return p.decline(next)
}

var demands = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

func (p *Program) decline(next *step) *step {
	p.steps = maxSteps + 1
	return next
}

func choosing(preferred, other *step, reversed bool) step {
	if reversed {
		preferred, other = other, preferred
	}
	return step{op: choose, next: preferred, other: other, first: preferred.first.union(other.first)}
}

// isPlainText reports whether an expression matches just one string of bytes.
func isPlainText(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && !slices.ContainsFunc(re.Rune, func(c rune) bool {
		return c == utf8.RuneError || !utf8.ValidRune(c) || re.Flags&syntax.FoldCase != 0 && unicode.SimpleFold(c) != c
	})
}

func (p *Program) literal(re *syntax.Regexp, next *step) *step {
	if isPlainText(re) {
		s := p.add(step{op: literal, text: string(re.Rune), next: next})
		s.first.add(int(s.text[0]))
		return s
	}
	for _, c := range slices.Backward(re.Rune) {
		next = p.compile(&syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune{c}}, next)
	}
	return next
}

func (p *Program) run(s step) *step {
	s.op = run
	s.first = s.class.first
	// Giving characters back is of no use if what follows cannot start with one of them.
	s.settled = s.min == s.max || !s.first.meets(s.next.first)
	if s.min == 0 {
		s.first = s.first.union(s.next.first)
	}
	return p.add(s)
}

func (p *Program) repeat(re *syntax.Regexp, least, most int, next *step) *step {
	part, lazy := re.Sub[0], re.Flags&syntax.NonGreedy != 0
	if c := classOf(part); c != nil {
		return p.run(step{class: c, min: least, max: most, lazy: lazy, next: next})
	}
	if most != 1 && mayBeEmpty(part) {
		return p.decline(next)
	}
	entry := next
	if most < 0 {
		entry = p.add(step{first: anything})
		*entry = choosing(p.compile(part, entry), next, lazy)
	}
	for range most - least {
		entry = p.add(choosing(p.compile(part, entry), next, lazy))
	}
	for range least {
		entry = p.compile(part, entry)
	}
	return entry
}

func mayBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !mayBeEmpty(part) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || mayBeEmpty(re.Sub[0])
	}
	return true
}

func longestLiteral(re *syntax.Regexp) (longest string) {
	if isPlainText(re) {
		return string(re.Rune)
	}
	if re.Op == syntax.OpConcat || re.Op == syntax.OpCapture {
		for _, part := range re.Sub {
			if text := longestLiteral(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}
