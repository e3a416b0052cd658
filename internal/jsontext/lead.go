package jsontext

import "strings"

// lead is the checked text from the bracket or comma before a member up to its value. The documents of
// a column tend to have the same ones, and comparing with one is much faster than reading it.
type lead struct {
	text   string
	member *branch
	// unwanted serves as member for a key that no path has.
	unwanted *branch
}

const (
	// mostRemembered bounds the leads and the spare branches of one Picker.
	mostRemembered = 2048
	longestLead    = 128
	// relearning says how seldom a lead that did not match is replaced, which documents that vary would not repay.
	relearning = 61
)

// memory rations what a Picker remembers.
type memory struct{ used, misses int }

// spare returns a branch that nothing wants, which it makes if it still may.
func (m *memory) spare(b **branch) *branch {
	if *b == nil && m.used < mostRemembered {
		m.used++
		*b = &branch{}
	}
	return *b
}

// learn offers the lead at a position of an object, and returns the place of its value, which may be nil.
func (m *memory) learn(object *branch, position int, text string, wanted *branch) *branch {
	isNew := position == len(object.leads) && m.used < mostRemembered
	m.misses++
	// An escape has to be seen in each document.
	if !isNew && (position >= len(object.leads) || m.misses%relearning != 0) || len(text) > longestLead || strings.Contains(text, `\`) {
		return wanted
	}
	if isNew {
		m.used++
		object.leads = append(object.leads, lead{})
	}
	l := &object.leads[position]
	l.text = strings.Clone(text)
	l.member = wanted
	if wanted == nil {
		l.member = m.spare(&l.unwanted)
	}
	return l.member
}
