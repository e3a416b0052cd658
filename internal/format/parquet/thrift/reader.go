// Package thrift reads and writes Thrift's compact protocol, in which Parquet
// keeps its page headers, indexes and footers. Reading allocates nothing.
//
// A struct is a run of fields ended by a zero byte. A field starts with one byte:
// the step from the previous field's ID in the high half, its Kind in the low.
package thrift

import (
	"encoding/binary"
	"errors"
	"iter"
)

// Kind is the wire type of a field or of a list's elements.
type Kind byte

// The kinds. A boolean field keeps its value in its kind.
const (
	True Kind = iota + 1
	False
	Byte
	Int16
	Int32
	Int64
	Double
	Binary
	List
	Set
	Map
	Struct
)

const maxDepth = 32

// ErrTruncated says that the bytes ended inside a value.
var ErrTruncated = errors.New("metadata ends early")

var errMalformed = errors.New("metadata is malformed")

// Reader consumes Rest. After its first error it yields only zero values.
type Reader struct {
	Rest []byte
	Err  error
}

func (r *Reader) fail(err error) {
	if r.Err == nil {
		r.Rest, r.Err = nil, err
	}
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.Rest)) {
		r.fail(ErrTruncated)
		return nil
	}
	taken := r.Rest[:n:n]
	r.Rest = r.Rest[n:]
	return taken
}

func (r *Reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *Reader) uvarint() uint64 {
	value, n := binary.Uvarint(r.Rest)
	switch {
	case n == 0:
		r.fail(ErrTruncated)
	case n < 0:
		r.fail(errMalformed)
	default:
		r.Rest = r.Rest[n:]
	}
	return value
}

// Int reads an integer of 16, 32 or 64 bits.
func (r *Reader) Int() int64 {
	zigzag := r.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Bool reads an element of a list of booleans.
func (r *Reader) Bool() bool { return Kind(r.byte()) == True }

// Binary returns a view of a string.
func (r *Reader) Binary() []byte { return r.take(r.uvarint()) }

// List reads a list's header. The length is no more than the bytes that are left.
func (r *Reader) List() (int, Kind) {
	header := r.byte()
	length := uint64(header >> 4)
	if length == 15 {
		length = r.uvarint()
	}
	if length > uint64(len(r.Rest)) {
		r.fail(ErrTruncated)
		return 0, 0
	}
	return int(length), Kind(header & 15)
}

// Fields yields the ID and kind of each field of a struct. The loop's body must
// read or Skip each one.
func (r *Reader) Fields() iter.Seq2[int, Kind] {
	return func(yield func(int, Kind) bool) {
		id := 0
		for header := r.byte(); header != 0; header = r.byte() {
			id += int(header >> 4)
			if header>>4 == 0 {
				id = int(r.Int())
			}
			if !yield(id, Kind(header&15)) {
				return
			}
		}
	}
}

// Skip passes over a field's value.
func (r *Reader) Skip(kind Kind) { r.skip(kind, 0) }

func (r *Reader) skip(kind Kind, depth int) {
	if depth > maxDepth {
		r.fail(errMalformed)
		return
	}
	switch kind {
	case True, False:
	case Byte:
		r.take(1)
	case Int16, Int32, Int64:
		r.uvarint()
	case Double:
		r.take(8)
	case Binary:
		r.Binary()
	case List, Set:
		length, element := r.List()
		for range length {
			r.skip(max(element, Byte), depth+1)
		}
	case Struct:
		for _, field := range r.Fields() {
			r.skip(field, depth+1)
		}
	default: // Parquet has no maps.
		r.fail(errMalformed)
	}
}
