package vector

import "unsafe"

// Gather makes v the rows of src that sel lists, in that order. Constants and
// dictionaries keep their form. Strings and list elements stay src's.
func (v *Vector) Gather(src *Vector, sel []int32) {
	switch src.Form {
	case Constant:
		v.Slice(src, 0, len(sel))
		return
	case Dictionary:
		gather(v.ResetDictionary(src.Dict, len(sel)), src.Codes, sel)
		v.Type = src.Type
	default:
		v.gatherStored(src.Type, src, sel)
	}
	v.gatherNulls(src.Nulls, sel)
}

func (v *Vector) gatherNulls(nulls []bool, sel []int32) {
	if nulls != nil {
		gather(v.WritableNulls(), nulls, sel)
	}
}

// gatherStored copies stored values, leaving the top-level NULL flags to the caller.
func (v *Vector) gatherStored(t *Type, src *Vector, sel []int32) {
	v.Reset(t, len(sel))
	switch t.Kind {
	case Struct:
		for i, child := range v.Children {
			child.Gather(src.Children[i], sel)
		}
		return
	case List, Map:
		v.Children[0] = src.Children[0]
	}
	copyStored(v, 0, src, sel)
}

// copyStored writes src's stored values at sel, or all of them if it is nil, into v from row at.
func copyStored(v *Vector, at int, src *Vector, sel []int32) {
	switch p := v.Type.Physical(); {
	case p == PhysicalString:
		copyTyped[string](v, at, src, sel)
	case p.Width() == 1:
		copyTyped[int8](v, at, src, sel)
	case p.Width() == 2:
		copyTyped[int16](v, at, src, sel)
	case p.Width() == 4:
		copyTyped[int32](v, at, src, sel)
	case p.Width() == 8:
		copyTyped[int64](v, at, src, sel)
	default:
		copyTyped[Int128](v, at, src, sel)
	}
}

func copyTyped[T Element](v *Vector, at int, src *Vector, sel []int32) {
	if sel == nil {
		copy(Values[T](v)[at:], Values[T](src))
		return
	}
	gather(Values[T](v)[at:], Values[T](src), sel)
}

func gather[T Element](dst, src []T, sel []int32) {
	dst = dst[:len(sel)]
	for i, row := range sel {
		dst[i] = src[row]
	}
}

// Slice makes v a view of src's rows from (inclusive) to (exclusive). It may
// also relabel a vector: set v.Type to another of the same physical type.
func (v *Vector) Slice(src *Vector, from, to int) {
	own := v.own
	*v = *src
	v.own, v.rows, v.Frozen = own, to-from, false
	v.coded = nil
	if src.Form == Constant {
		return
	}
	if src.Nulls != nil {
		v.Nulls = src.Nulls[from:to]
	}
	switch {
	case src.Form == Dictionary:
		v.Codes = src.Codes[from:to]
	case src.Type.Kind == Struct:
		v.useOwnChildren(len(src.Children))
		for i, child := range v.Children {
			child.Slice(src.Children[i], from, to)
		}
	case from < to:
		v.data = unsafe.Add(src.data, from*src.Type.Physical().Width())
	}
}

// Flatten returns v if it is flat, and otherwise scratch filled with its rows.
func (v *Vector) Flatten(scratch *Vector) *Vector {
	switch v.Form {
	case Dictionary:
		scratch.gatherStored(v.Type, v.Dict, v.Codes)
		scratch.Nulls = v.Nulls
	case Constant:
		first := scratch.scratchRows(v.rows)
		clear(first)
		scratch.gatherStored(v.Type, v, first)
		scratch.gatherNulls(v.Nulls, first)
	default:
		return v
	}
	return scratch
}

// FlattenShared is Flatten for a child, whose result stays unchanged and remembers a frozen dictionary for Compact.
func (v *Vector) FlattenShared(scratch *Vector) *Vector {
	flat := v.Flatten(scratch)
	if v.Form == Dictionary && v.Dict.Frozen {
		flat.coded = v
	}
	return flat
}

// Compact returns the same rows as a dictionary, if they came from one, and else v.
func (v *Vector) Compact() *Vector {
	if v.coded != nil {
		return v.coded
	}
	return v
}

// scratchRows lends a flat vector's otherwise unused code buffer.
func (v *Vector) scratchRows(n int) []int32 {
	v.own.codes = resized(v.own.codes, n)
	return v.own.codes
}

// Append copies all of src to the end of v, which was Reset to the same type.
func (v *Vector) Append(src *Vector) { v.appendRows(src, nil, src.rows) }

// AppendSelected copies the rows of src that sel lists to the end of v.
func (v *Vector) AppendSelected(src *Vector, sel []int32) { v.appendRows(src, sel, len(sel)) }

// AppendRow copies one row of src to the end of v.
func (v *Vector) AppendRow(src *Vector, row int) { v.appendRows(src, []int32{int32(row)}, 1) }

// AppendNulls adds n NULL rows.
func (v *Vector) AppendNulls(n int) {
	at := v.rows
	v.Resize(at + n)
	v.nullFrom(at)
}

func (v *Vector) nullFrom(at int) {
	nulls := v.WritableNulls()[at:]
	for i := range nulls {
		nulls[i] = true
	}
	if v.Type.Kind == Struct {
		for _, child := range v.Children {
			child.nullFrom(at)
		}
	}
}

// Clone returns a flat copy that no change to v affects.
func (v *Vector) Clone() *Vector {
	clone := New(v.Type, 0)
	clone.Append(v)
	return clone
}

func (v *Vector) appendRows(src *Vector, sel []int32, n int) {
	if n > 0 {
		at := v.rows
		v.Resize(at + n)
		v.fill(at, src, sel)
	}
}

// maxSharedDictionary is up to which length a frozen dictionary's strings are
// shared rather than copied. A few rows must not keep a long one alive.
const maxSharedDictionary = 256

// fill deep-copies rows of src into v's rows from at to its end.
func (v *Vector) fill(at int, src *Vector, sel []int32) {
	holder, stored := src, sel
	switch src.Form {
	case Constant:
		stored = v.scratchRows(v.rows - at)
		clear(stored)
		sel = stored
	case Dictionary:
		holder, stored = src.Dict, src.Codes
		if sel != nil {
			stored = v.scratchRows(len(sel))
			gather(stored, src.Codes, sel)
		}
	}
	if src.Nulls != nil {
		nulls := v.WritableNulls()[at:]
		if sel == nil {
			copy(nulls, src.Nulls)
		} else {
			gather(nulls, src.Nulls, sel)
		}
	}
	if v.Type.Kind == Struct {
		for i, child := range v.Children {
			child.fill(at, holder.Children[i], stored)
		}
		return
	}
	copyStored(v, at, holder, stored)
	switch v.Type.Physical() {
	case PhysicalString:
		if src.Form != Dictionary || !holder.Frozen || holder.rows > maxSharedDictionary {
			v.keepStrings(at)
		}
	case PhysicalSpan:
		v.keepElements(at, holder.Children[0])
	}
}

func (v *Vector) keepStrings(at int) {
	values := Values[string](v)[at:]
	size := 0
	for i := range values {
		if v.Nulls != nil && v.Nulls[at+i] {
			values[i] = ""
		}
		size += len(values[i])
	}
	text := v.Alloc(size)
	for i, s := range values {
		n := copy(text, s)
		values[i], text = Borrow(text[:n]), text[n:]
	}
}

func (v *Vector) keepElements(at int, elements *Vector) {
	spans := Values[Span](v)[at:]
	base := int32(v.Children[0].rows)
	picked := v.own.codes[:0]
	for i, span := range spans {
		if v.Nulls != nil && v.Nulls[at+i] {
			span.Length = 0
		}
		spans[i] = Span{base + int32(len(picked)), span.Length}
		for j := range span.Length {
			picked = append(picked, span.Offset+j)
		}
	}
	v.own.codes = picked
	v.Children[0].AppendSelected(elements, picked)
}

// Identity returns the selection 0..n-1, in buffer if it has room.
func Identity(buffer []int32, n int) []int32 {
	buffer = resized(buffer, n)
	countFrom(buffer, copy(buffer, firstRows))
	return buffer
}

func countFrom(rows []int32, first int) []int32 {
	for i := first; i < len(rows); i++ {
		rows[i] = int32(i)
	}
	return rows
}

var firstRows = countFrom(make([]int32, DefaultBatchRows), 0)

// SharedIdentity is Identity for a caller that never writes to the selection.
func SharedIdentity(n int) []int32 {
	if n <= len(firstRows) {
		return firstRows[:n:n]
	}
	return Identity(nil, n)
}
