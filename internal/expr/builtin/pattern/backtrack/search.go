package backtrack

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	// A search may do budgetPerByte steps for each byte of its text, and baseBudget more.
	budgetPerByte = 64
	baseBudget    = 1024
	// maxBudget keeps a search to milliseconds, as nothing cancels it.
	maxBudget = 1 << 22
	// maxChoices bounds a search's memory.
	maxChoices = 1 << 12
)

// Outcome is how a search ends.
type Outcome uint8

// The outcomes.
const (
	NoMatch Outcome = iota
	Match
	GaveUp
)

// choice is a way that is left to try. For a save, it is the position to put back.
type choice struct {
	step *step
	at   int
	// bound is where a greedy run may end at the earliest, or how many characters a lazy one may still take.
	bound int
}

// Search finds the first match from a position on, and notes the bounds of it and of its groups in
// found, which holds -1 or is nil. It also returns the work that it did.
func (p *Program) Search(text string, from int, found []int) (_ Outcome, work int) {
	budget := min(baseBudget+budgetPerByte*(len(text)-from), maxBudget)
	for at := from; at <= len(text) && (at == 0 || !p.anchored); {
		if !p.anchored {
			skipped := p.distanceToStart(text[at:])
			at += skipped
			work += skipped
		}
		if !p.entry.first.admits(text, at) {
			break
		}
		if lead := p.lead; lead.op == run && lead.min > 1 && lead.min == lead.max {
			// Most starts of a counted run fail here, which costs less than a whole attempt.
			if end, lacked := lead.class.skip(text, at, lead.min); (lacked > 0 || !lead.next.first.admits(text, end)) && work < maxBudget {
				work += end - at
				at++
				continue
			}
		}
		end, spent := p.matchAt(text, at, found, budget)
		work += spent
		budget -= spent
		if end >= 0 {
			if found != nil {
				found[0], found[1] = at, end
			}
			return Match, work
		}
		if budget < 0 {
			return GaveUp, work
		}
		if p.lead.op == run && p.lead.max < 0 {
			// A match from within the run would have been one from its start.
			at = p.lead.class.skipAll(text, at)
		}
		at++
	}
	return NoMatch, work
}

func (p *Program) distanceToStart(text string) int {
	if p.lead.op == literal {
		if at := strings.Index(text, p.lead.text); at >= 0 {
			return at
		}
		return len(text)
	}
	for at := range len(text) {
		if p.starts[text[at]] {
			return at
		}
	}
	return len(text)
}

// matchAt returns the end of the match at a position, or -1, and its work, which is over the budget if it gave up.
func (p *Program) matchAt(text string, at int, found []int, budget int) (end, work int) {
	p.choices = p.choices[:0]
	for s := p.entry; work <= budget && len(p.choices) < maxChoices; work++ {
		next, ok, before := s.next, true, at
		switch s.op {
		case accept:
			return at, work
		case literal:
			ok = strings.HasPrefix(text[at:], s.text)
			at += len(s.text)
		case run:
			at, ok = p.enterRun(s, text, at)
		case choose:
			if !next.first.admits(text, at) {
				next = s.other
			} else if s.other.first.admits(text, at) {
				p.choices = append(p.choices, choice{step: s, at: at})
			}
		case save:
			if found != nil {
				p.choices = append(p.choices, choice{step: s, at: found[s.slot]})
				found[s.slot] = at
			}
		case assert:
			ok = holds(s.demand, text, at)
		}
		work += (at - before) / 4
		s = next
		if !ok {
			var passed int
			s, at, passed = p.retreat(text, found)
			work += passed / 4
			if s == nil {
				return -1, work + 1
			}
		}
	}
	return -1, max(work, budget+1)
}

func (p *Program) enterRun(s *step, text string, at int) (end int, ok bool) {
	shortest, lacked := s.class.skip(text, at, s.min)
	switch {
	case lacked > 0 || s.min == s.max:
		return shortest, lacked == 0
	case s.lazy && !s.settled:
		p.choices = append(p.choices, choice{s, shortest, s.max - s.min})
		return shortest, true
	case s.max < 0:
		end = s.class.skipAll(text, shortest)
	default:
		end, _ = s.class.skip(text, shortest, s.max-s.min)
	}
	if !s.settled && end > shortest {
		p.choices = append(p.choices, choice{s, end, shortest})
	}
	return end, true
}

// retreat takes the latest choice that is left, or returns nil. It counts the bytes that it passes.
func (p *Program) retreat(text string, found []int) (next *step, at, passed int) {
	for ; len(p.choices) > 0; p.choices = p.choices[:len(p.choices)-1] {
		c := &p.choices[len(p.choices)-1]
		switch s, before := c.step, c.at; {
		case s.op == save:
			found[s.slot] = c.at
		case s.op == choose:
			p.choices = p.choices[:len(p.choices)-1]
			return s.other, c.at, passed
		case s.lazy:
			ok := c.lengthen(text)
			passed += c.at - before
			if ok {
				return s.next, c.at, passed
			}
		case c.shorten(text):
			return s.next, c.at, passed
		}
	}
	return nil, 0, passed
}

// shorten gives back characters of a run until what follows could match.
func (c *choice) shorten(text string) bool {
	for c.at--; c.at >= c.bound; c.at-- {
		if b := text[c.at]; c.step.next.first.has(int(b)) && utf8.RuneStart(b) {
			return true
		}
	}
	return false
}

// lengthen takes more characters into a run until what follows could match.
func (c *choice) lengthen(text string) bool {
	for c.bound != 0 {
		size := c.step.class.sizeAt(text, c.at)
		if size == 0 {
			break
		}
		c.at += size
		c.bound--
		if c.step.next.first.admits(text, c.at) {
			return true
		}
	}
	return false
}

// holds looks at bytes alone, as the characters that it tells apart are all in ASCII.
func holds(demand syntax.EmptyOp, text string, at int) bool {
	switch demand {
	case syntax.EmptyBeginText:
		return at == 0
	case syntax.EmptyEndText:
		return at == len(text)
	}
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)&demand != 0
}
