package thrift

import "encoding/binary"

// Writer appends to Bytes. The fields of a struct are written in rising order of ID.
type Writer struct {
	Bytes  []byte
	lastID int
}

func (w *Writer) field(id int, kind Kind) {
	if step := id - w.lastID; step <= 15 {
		w.Bytes = append(w.Bytes, byte(step<<4)|byte(kind))
	} else {
		w.Bytes = binary.AppendVarint(append(w.Bytes, byte(kind)), int64(id))
	}
	w.lastID = id
}

// Bool writes a boolean field.
func (w *Writer) Bool(id int, value bool) {
	if value {
		w.field(id, True)
	} else {
		w.field(id, False)
	}
}

// Int32 writes a field that Parquet declares as i32 or as an enumeration.
func (w *Writer) Int32(id, value int) {
	w.field(id, Int32)
	w.IntElement(int64(value))
}

// Int64 writes an i64 field.
func (w *Writer) Int64(id int, value int64) {
	w.field(id, Int64)
	w.IntElement(value)
}

// String writes a string or binary field.
func (w *Writer) String(id int, value string) {
	w.field(id, Binary)
	w.StringElement(value)
}

// Struct writes a field whose own fields body writes; nil leaves it empty.
func (w *Writer) Struct(id int, body func()) {
	w.field(id, Struct)
	w.StructElement(body)
}

// List starts a list field, which that many elements must follow.
func (w *Writer) List(id int, element Kind, length int) {
	w.field(id, List)
	w.Bytes = append(w.Bytes, byte(min(length, 15)<<4)|byte(element))
	if length >= 15 {
		w.Bytes = binary.AppendUvarint(w.Bytes, uint64(length))
	}
}

// BoolElement writes an element of a list.
func (w *Writer) BoolElement(value bool) {
	if value {
		w.Bytes = append(w.Bytes, byte(True))
	} else {
		w.Bytes = append(w.Bytes, byte(False))
	}
}

// IntElement writes an element of a list.
func (w *Writer) IntElement(value int64) { w.Bytes = binary.AppendVarint(w.Bytes, value) }

// StringElement writes an element of a list.
func (w *Writer) StringElement(value string) {
	w.Bytes = append(binary.AppendUvarint(w.Bytes, uint64(len(value))), value...)
}

// StructElement writes an element of a list, or the outermost struct.
func (w *Writer) StructElement(body func()) {
	outer := w.lastID
	w.lastID = 0
	if body != nil {
		body()
	}
	w.Bytes = append(w.Bytes, 0)
	w.lastID = outer
}
