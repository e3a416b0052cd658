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
	"encoding/json"
	"slices"
	"strconv"
	"strings"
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
	maxDepth = 10000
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
	e := encoder{key: dst, rest: doc}
	ok := e.value(0)
	e.skipSpace()
	if !ok || e.rest != "" {
		return append(append(dst, tagMalformed), doc...)
	}
	if top := e.key[len(dst):]; top[0] == tagArray && len(top) == 1+countBytes {
		top[0] = tagEmptyDocument
	}
	return e.key
}

// encoder moves values from text to a key. Its methods report whether the text had one.
type encoder struct {
	key  []byte
	rest string
}

func (e *encoder) skipSpace() {
	for e.rest != "" && e.rest[0] <= ' ' {
		e.rest = e.rest[1:]
	}
}

func (e *encoder) accept(token string) (found bool) {
	e.skipSpace()
	e.rest, found = strings.CutPrefix(e.rest, token)
	return found
}

func (e *encoder) value(depth int) bool {
	e.skipSpace()
	if e.rest == "" || depth > maxDepth {
		return false
	}
	switch e.rest[0] {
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
	e.rest = e.rest[1:]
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
	if !e.accept(`"`) {
		return "", false
	}
	end := 0
	for ; end < len(e.rest) && e.rest[end] != '"'; end++ {
		if e.rest[end] == '\\' {
			end++
		}
	}
	if end >= len(e.rest) {
		return "", false
	}
	text := e.rest[:end]
	e.rest = e.rest[end+1:]
	if strings.IndexByte(text, '\\') >= 0 {
		var unescaped string
		if json.Unmarshal([]byte(`"`+text+`"`), &unescaped) != nil {
			return "", false
		}
		text = unescaped
	}
	// UTF-8 has no byte 255, so adding one frees zero to end the text.
	key := append(e.key, tagString)
	for i := range len(text) {
		key = append(key, text[i]+1)
	}
	e.key = append(key, 0)
	return text, true
}

func (e *encoder) digits() string {
	n := 0
	for n < len(e.rest) && e.rest[n]-'0' <= 9 {
		n++
	}
	digits := e.rest[:n]
	e.rest = e.rest[n:]
	return digits
}

// number writes the place of the first digit that is not zero, and the digits from it to the last such.
func (e *encoder) number() bool {
	negative := e.accept("-")
	whole := e.digits()
	fraction := ""
	if e.accept(".") {
		fraction = e.digits()
	}
	exponent, ok := e.exponent()
	if whole == "" || !ok {
		return false
	}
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

func (e *encoder) exponent() (int64, bool) {
	if !e.accept("e") && !e.accept("E") {
		return 0, true
	}
	negative := !e.accept("+") && e.accept("-")
	exponent, err := strconv.ParseInt(e.digits(), 10, 32)
	if negative {
		exponent = -exponent
	}
	return exponent, err == nil
}
