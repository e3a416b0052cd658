// Package jsonb orders JSON documents by value, as PostgreSQL orders jsonb.
//
// Null comes first, then strings, numbers, booleans, arrays and objects. Containers
// compare by their size, and then member by member. Other engines see a jsonb column
// as text and may store any, so nothing here relies on the normal form.
package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/jsontext"
)

// The first byte of a value's key.
const (
	tagEmptyDocument byte = iota // PostgreSQL puts [] before the scalars, but only at the top.
	tagNull
	tagString
	tagNegative
	tagZero
	tagPositive
	tagFalse
	tagTrue
	tagArray
	tagObject
	tagMalformed
)

const (
	// countBytes is the width of a container's size in a key.
	countBytes = 4
	// usualKeyBytes is room for the keys of most documents.
	usualKeyBytes = 256
)

// Compare orders two documents.
func Compare(a, b string) int {
	if a == b {
		return 0
	}
	both := AppendKey(make([]byte, 0, usualKeyBytes), a)
	split := len(both)
	both = AppendKey(both, b)
	return bytes.Compare(both[:split], both[split:])
}

// AppendKey appends bytes that compare as the document does. Text that is not JSON comes last.
func AppendKey(dst []byte, doc string) []byte {
	e := encoder{key: dst, doc: doc}
	if !e.value(0) || e.peek() != 0 || e.at != len(doc) {
		return append(append(dst, tagMalformed), doc...)
	}
	if top := e.key[len(dst):]; top[0] == tagArray && len(top) == 1+countBytes {
		top[0] = tagEmptyDocument
	}
	return e.key
}

// encoder moves values from text to a key. Its methods report whether the text had one.
type encoder struct {
	key []byte
	doc string
	at  int
}

// peek moves to the next token, and returns its first byte.
func (e *encoder) peek() (first byte) {
	first, e.at = jsontext.Token(e.doc, e.at)
	return first
}

func (e *encoder) accept(token string) bool {
	if e.peek() != token[0] || !strings.HasPrefix(e.doc[e.at:], token) {
		return false
	}
	e.at += len(token)
	return true
}

func (e *encoder) value(depth int) bool {
	if depth > jsontext.MaxDepth {
		return false
	}
	switch e.peek() {
	case '{':
		return e.object(depth)
	case '[':
		return e.array(depth)
	case '"':
		_, ok := e.text()
		return ok
	case 'n':
		return e.word("null", tagNull)
	case 'f':
		return e.word("false", tagFalse)
	case 't':
		return e.word("true", tagTrue)
	}
	return e.number()
}

func (e *encoder) word(spelling string, tag byte) bool {
	e.key = append(e.key, tag)
	return e.accept(spelling)
}

// open begins a container, and returns where its members start in the key.
func (e *encoder) open(tag byte) int {
	e.at++
	e.key = binary.BigEndian.AppendUint32(append(e.key, tag), 0)
	return len(e.key)
}

func (e *encoder) setCount(start, count int) {
	binary.BigEndian.PutUint32(e.key[start-countBytes:], uint32(count))
}

func (e *encoder) array(depth int) bool {
	start := e.open(tagArray)
	count := 0
	for ; !e.accept("]"); count++ {
		if count > 0 && !e.accept(",") || !e.value(depth+1) {
			return false
		}
	}
	e.setCount(start, count)
	return true
}

// member is a name, and where it and its value lie in the key.
type member struct {
	name     string
	from, to int
}

func shorterFirst(a, b member) int {
	return cmp.Or(cmp.Compare(len(a.name), len(b.name)), strings.Compare(a.name, b.name))
}

func (e *encoder) object(depth int) bool {
	start := e.open(tagObject)
	members := make([]member, 0, 8)
	isNormal := true
	for !e.accept("}") {
		if len(members) > 0 && !e.accept(",") {
			return false
		}
		from := len(e.key)
		name, ok := e.text()
		if !ok || !e.accept(":") || !e.value(depth+1) {
			return false
		}
		next := member{name, from, len(e.key)}
		isNormal = isNormal && (len(members) == 0 || shorterFirst(members[len(members)-1], next) < 0)
		members = append(members, next)
	}
	if !isNormal {
		members = e.rearrange(start, members)
	}
	e.setCount(start, len(members))
	return true
}

// rearrange sorts the members that end the key, and keeps the last of each name.
func (e *encoder) rearrange(start int, members []member) []member {
	slices.Reverse(members)
	slices.SortStableFunc(members, shorterFirst)
	members = slices.CompactFunc(members, func(a, b member) bool { return a.name == b.name })
	written := slices.Clone(e.key[start:])
	e.key = e.key[:start]
	for _, m := range members {
		e.key = append(e.key, written[m.from-start:m.to-start]...)
	}
	return members
}

func (e *encoder) text() (string, bool) {
	text, end := jsontext.ReadString(e.doc, e.at)
	if end == jsontext.Malformed {
		return "", false
	}
	e.at = end
	// UTF-8 has no byte 255, so adding one frees zero to end the text.
	key := append(e.key, tagString)
	for i := range len(text) {
		key = append(key, text[i]+1)
	}
	e.key = append(key, 0)
	return text, true
}

// number writes the place of the first digit that is not zero, and the digits from it to the last such.
func (e *encoder) number() bool {
	end := jsontext.NumberEnd(e.doc, e.at)
	if end == jsontext.Malformed {
		return false
	}
	unsigned, negative := strings.CutPrefix(e.doc[e.at:end], "-")
	e.at = end
	digits, exponent, ok := cutExponent(unsigned)
	if !ok {
		return false
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	all := whole + fraction
	significant := strings.TrimLeft(all, "0")
	if significant == "" {
		e.key = append(e.key, tagZero)
		return true
	}
	place := exponent + int64(len(significant)-len(fraction))
	start := len(e.key)
	e.key = binary.BigEndian.AppendUint64(append(e.key, tagPositive), uint64(place)^1<<63)
	e.key = append(append(e.key, strings.TrimRight(significant, "0")...), 0)
	if negative {
		for i := start; i < len(e.key); i++ {
			e.key[i] = ^e.key[i]
		}
		e.key[start] = tagNegative
	}
	return true
}

func cutExponent(number string) (digits string, exponent int64, ok bool) {
	for i := range len(number) {
		if number[i] > '9' {
			exponent, err := strconv.ParseInt(number[i+1:], 10, 32)
			return number[:i], exponent, err == nil
		}
	}
	return number, 0, true
}
