// Package variant puts stored variants, shredded or not, back together.
//
// A variant is two byte strings: metadata, which is a dictionary of the names in
// its objects, and a value. Shredding moves parts of the value into ordinary
// columns, so that each value, field and element is stored as a group:
//
//	value        the encoded value; for an object, the fields that were not shredded
//	typed_value  a primitive, a list of groups, or a struct with a group per field
package variant

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

var errMalformed = errors.New("a variant is malformed")

// The low two bits of a value's first byte.
const (
	basicPrimitive = 0
	basicObject    = 2
	basicArray     = 3
)

// Assemble fills out with the variants that a struct of their parts holds.
func Assemble(out, parts *vector.Vector) error {
	metadata := bytesField(parts, "metadata")
	if metadata == nil {
		return errMalformed
	}
	out.Reset(vector.VariantType, parts.Len())
	var b builder
	var encoded []byte
	for row := range parts.Len() {
		if parts.IsNull(row) || metadata.IsNull(row) {
			out.SetNull(row)
			continue
		}
		b.metadata = vector.At[string](metadata, row)
		b.names = nil
		encoded = b.appendOrNull(append(encoded[:0], b.metadata...), parts, row)
		if b.err != nil {
			return b.err
		}
		vector.Values[string](out)[row] = out.KeepBytes(encoded)
	}
	return nil
}

// Split separates a variant into its metadata and its value.
func Split(encoded string) (metadata, value string, err error) {
	c := cursor{rest: encoded}
	size := c.number(1)>>6 + 1
	c.take(c.number(size) * size)
	c.take(c.number(size))
	if c.failed {
		return "", "", errMalformed
	}
	return encoded[:len(encoded)-len(c.rest)], c.rest, nil
}

// cursor consumes bytes, remembering whether they ran out.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) take(n int) string {
	if n < 0 || n > len(c.rest) {
		c.rest, c.failed = "", true
		return ""
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) number(size int) int {
	var bytes [4]byte
	copy(bytes[:], c.take(size))
	return int(binary.LittleEndian.Uint32(bytes[:]))
}

func (c *cursor) numbers(count, size int) []int {
	var numbers []int
	for i := 0; i < count && !c.failed; i++ {
		numbers = append(numbers, c.number(size))
	}
	return numbers
}

func field(group *vector.Vector, name string) *vector.Vector {
	if i := vector.FieldIndex(group.Type.Fields, name); i >= 0 && group.Type.Kind == vector.Struct {
		return group.Children[i]
	}
	return nil
}

func bytesField(group *vector.Vector, name string) *vector.Vector {
	if v := field(group, name); v != nil && v.Type.Kind == vector.Binary {
		return v
	}
	return nil
}

// builder encodes the value of one row.
type builder struct {
	metadata string
	names    []string // the metadata's, once needed
	err      error
}

func (b *builder) appendOrNull(dst []byte, group *vector.Vector, row int) []byte {
	if out := b.appendGroup(dst, group, row); len(out) > len(dst) {
		return out
	}
	return append(dst, primitiveNull<<2)
}

// appendGroup appends nothing for a value that is missing.
func (b *builder) appendGroup(dst []byte, group *vector.Vector, row int) []byte {
	if group.IsNull(row) {
		return dst
	}
	var residue string
	if value := bytesField(group, "value"); value != nil && !value.IsNull(row) {
		residue = vector.At[string](value, row)
	}
	switch typed := field(group, "typed_value"); {
	case typed == nil || typed.IsNull(row):
		return append(dst, residue...)
	case typed.Type.Kind == vector.Struct:
		return b.appendObject(dst, typed, row, residue)
	case typed.Type.Kind == vector.List:
		return b.appendArray(dst, typed.Children[0], vector.At[vector.Span](typed, row))
	default:
		return b.appendPrimitive(dst, typed.Value(row))
	}
}

func (b *builder) appendArray(dst []byte, elements *vector.Vector, span vector.Span) []byte {
	const largeWithWideOffsets = 0b111
	dst = appendNumber(append(dst, largeWithWideOffsets<<2|basicArray), int(span.Length))
	var values []byte
	for i := range span.Length {
		dst = appendNumber(dst, len(values))
		values = b.appendOrNull(values, elements, int(span.Offset+i))
	}
	return append(appendNumber(dst, len(values)), values...)
}

func appendNumber(dst []byte, n int) []byte { return binary.LittleEndian.AppendUint32(dst, uint32(n)) }

// member is a field of an object: its name's place in the metadata, and its value's offset.
type member struct{ id, offset int }

func (b *builder) appendObject(dst []byte, typed *vector.Vector, row int, residue string) []byte {
	b.parseNames()
	members, values := b.parseObject(residue)
	for i, group := range typed.Children {
		offset := len(values)
		values = b.appendGroup(values, group, row)
		if len(values) > offset {
			members = append(members, member{slices.Index(b.names, typed.Type.Fields[i].Name), offset})
		}
	}
	if slices.ContainsFunc(members, func(m member) bool { return m.id < 0 || m.id >= len(b.names) }) {
		b.err = errMalformed
		return dst
	}
	slices.SortFunc(members, func(x, y member) int { return strings.Compare(b.names[x.id], b.names[y.id]) })
	const largeWithWideNumbers = 0b11111
	dst = appendNumber(append(dst, largeWithWideNumbers<<2|basicObject), len(members))
	for _, m := range members {
		dst = appendNumber(dst, m.id)
	}
	for _, m := range members {
		dst = appendNumber(dst, m.offset)
	}
	return append(appendNumber(dst, len(values)), values...)
}

func (b *builder) parseNames() {
	if b.names != nil {
		return
	}
	c := cursor{rest: b.metadata}
	size := c.number(1)>>6 + 1
	offsets := c.numbers(c.number(size)+1, size)
	for i := 1; i < len(offsets); i++ {
		b.names = append(b.names, c.take(offsets[i]-offsets[i-1]))
	}
	if c.failed {
		b.err = errMalformed
	}
}

func (b *builder) parseObject(encoded string) (members []member, values []byte) {
	if encoded == "" {
		return nil, nil
	}
	c := cursor{rest: encoded}
	header := c.number(1)
	offsetSize := header>>2&3 + 1
	idSize := header>>4&3 + 1
	countSize := header>>6&1*3 + 1
	ids := c.numbers(c.number(countSize), idSize)
	for _, id := range ids {
		members = append(members, member{id, c.number(offsetSize)})
	}
	values = []byte(c.take(c.number(offsetSize)))
	if c.failed || header&3 != basicObject {
		b.err = errMalformed
	}
	return members, values
}
