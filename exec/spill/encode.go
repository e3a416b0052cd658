package spill

import (
	"encoding/binary"
	"unsafe"

	"github.com/deltasql/deltasql/internal/vector"
)

// encoder lays out each vector as a flag and the NULL flags if it has any, its
// values as they are in memory, and its children. Strings follow their lengths, and integers are narrowed.
// Only the process that wrote a file reads it, so the layout has no version.
type encoder struct {
	data    []byte
	scratch vector.Vector
	// saved is what narrowing took off data.
	saved int
}

// encode fills data, and returns a block that lacks only its place.
func (e *encoder) encode(batch *vector.Batch) Block {
	e.data = e.data[:0]
	e.saved = 0
	for _, column := range batch.Columns {
		if column.Type.IsNested() {
			// A copy drops the list elements that belong to other rows.
			e.encodeVector(column.Clone())
		} else {
			e.encodeVector(column.Flatten(&e.scratch))
		}
	}
	return Block{Rows: batch.Rows, Bytes: len(e.data) + e.saved, types: TypesOf(batch), encodedBytes: len(e.data)}
}

func (e *encoder) encodeVector(v *vector.Vector) {
	if v.Nulls == nil {
		e.data = append(e.data, 0)
	} else {
		e.data = append(append(e.data, 1), bytesOf(v.Nulls[:v.Len()])...)
	}
	switch v.Type.Physical() {
	case vector.PhysicalString:
		for row, s := range vector.Values[string](v) {
			if v.Nulls == nil || !v.Nulls[row] {
				e.data = append(binary.AppendUvarint(e.data, uint64(len(s))), s...)
			}
		}
	case vector.PhysicalInt32:
		encodeIntegers(e, vector.Values[int32](v))
	case vector.PhysicalInt64:
		encodeIntegers(e, vector.Values[int64](v))
	case vector.PhysicalStruct:
	case vector.PhysicalSpan:
		e.data = binary.AppendUvarint(append(e.data, storedBytes(v)...), uint64(v.Children[0].Len()))
	default:
		e.data = append(e.data, storedBytes(v)...)
	}
	for _, child := range v.Children {
		e.encodeVector(child)
	}
}

func encodeIntegers[T wideInteger](e *encoder, values []T) {
	before := len(e.data)
	e.data = appendIntegers(e.data, values)
	e.saved += len(bytesOf(values)) - (len(e.data) - before)
}

// decodeVector fills a vector that was Reset, and returns the data after it.
func decodeVector(v *vector.Vector, data []byte) []byte {
	hasNulls, data := data[0] == 1, data[1:]
	if hasNulls {
		data = data[copy(bytesOf(v.WritableNulls()), data):]
	}
	switch v.Type.Physical() {
	case vector.PhysicalString:
		values := vector.Values[string](v)
		for row := range values {
			values[row] = ""
			if !hasNulls || !v.Nulls[row] {
				length, n := binary.Uvarint(data)
				values[row], data = vector.Borrow(data[n:n+int(length)]), data[n+int(length):]
			}
		}
	case vector.PhysicalInt32:
		data = readIntegers(vector.Values[int32](v), data)
	case vector.PhysicalInt64:
		data = readIntegers(vector.Values[int64](v), data)
	case vector.PhysicalStruct:
	case vector.PhysicalSpan:
		data = data[copy(storedBytes(v), data):]
		elements, n := binary.Uvarint(data)
		v.Children[0].Resize(int(elements))
		data = data[n:]
	default:
		data = data[copy(storedBytes(v), data):]
	}
	for _, child := range v.Children {
		data = decodeVector(child, data)
	}
	return data
}

// storedBytes views the values of a flat vector of a fixed width.
func storedBytes(v *vector.Vector) []byte {
	switch v.Type.Physical().Width() {
	case 1:
		return vector.Values[uint8](v)
	case 2:
		return bytesOf(vector.Values[uint16](v))
	case 4:
		return bytesOf(vector.Values[uint32](v))
	case 8:
		return bytesOf(vector.Values[uint64](v))
	}
	return bytesOf(vector.Values[vector.Int128](v))
}

func bytesOf[T vector.Element](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}
