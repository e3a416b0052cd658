package jsontext

import (
	"encoding/binary"
	"math"
	"strings"
)

// lead is the checked text from the bracket or comma before a member up to its value. The documents of
// a column tend to have the same ones, and comparing with one is much faster than reading it.
type lead struct {
	text string
	// head and mask are its first bytes as a word, and tail is its last word, if it is longer than one.
	head, mask, tail uint64
	member           *branch
	// unwanted serves as member for a key that no path has.
	unwanted *branch
}

func (l *lead) set(text string) {
	l.text = strings.Clone(text)
	var padded [8]byte
	l.mask = math.MaxUint64 >> (64 - 8*copy(padded[:], text))
	l.head = binary.LittleEndian.Uint64(padded[:])
	if len(text) > 8 {
		l.tail = wordAt(text, len(text)-8)
	}
}

// mayStart compares the first word, unless the text ends too soon.
func (l *lead) mayStart(text string, at int) bool {
	return at+8 <= len(text) && wordAt(text, at)&l.mask == l.head
}

// goesOn compares the rest.
func (l *lead) goesOn(text string, at int) bool {
	n := len(l.text)
	return n <= 8 || at+n <= len(text) && (n <= 16 && wordAt(text, at+n-8) == l.tail || n > 16 && text[at:at+n] == l.text)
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
	l.set(text)
	l.member = wanted
	if wanted == nil {
		l.member = m.spare(&l.unwanted)
	}
	return l.member
}
