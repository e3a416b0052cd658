package parquet

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// createdBy has the form that parquet-java parses before it trusts bounds of strings.
	createdBy = "deltasql version 1.0.0 (build release)"
	// maxBoundBytes is where long strings are cut in bounds.
	maxBoundBytes = 64
)

// writtenRun describes a page or a chunk.
type writtenRun struct {
	Extremes
	entries, nulls int64
}

type writtenPage struct {
	writtenRun
	// offset counts from the chunk's first data page.
	offset, firstRow int64
	size             int
}

type writtenChunk struct {
	writtenRun
	node                                       *writtenNode
	offset, size, dictionarySize, uncompressed int64
	pages                                      []writtenPage
	columnIndex, offsetIndex, bloom            span
	// copied is nil unless the chunk comes from another file. Its pages then have only their places, if those are known.
	copied *copiedChunk
}

func (c *writtenChunk) add(page writtenPage) {
	c.pages = append(c.pages, page)
	c.widen(page.Extremes)
	c.entries += page.entries
	c.nulls += page.nulls
}

type writtenGroup struct {
	rows   int64
	chunks []writtenChunk
}

// encodeIndexes returns the page indexes that go at an offset, and notes where each lies.
func encodeIndexes(groups []writtenGroup, offset int64) []byte {
	var w thrift.Writer
	add := func(body func(*thrift.Writer)) span {
		start := len(w.Bytes)
		w.StructElement(func() { body(&w) })
		return span{offset + int64(start), int64(len(w.Bytes) - start)}
	}
	for _, group := range groups {
		if !slices.ContainsFunc(group.chunks, func(c writtenChunk) bool { return len(c.pages) > 1 }) ||
			slices.ContainsFunc(group.chunks, func(c writtenChunk) bool { return len(c.pages) == 0 }) {
			continue
		}
		for i := range group.chunks {
			chunk := &group.chunks[i]
			if chunk.copied != nil {
				chunk.columnIndex = span{offset + int64(len(w.Bytes)), int64(len(chunk.copied.columnIndex))}
				w.Bytes = append(w.Bytes, chunk.copied.columnIndex...)
			} else if !chunk.HasNaN {
				chunk.columnIndex = add(chunk.encodeColumnIndex)
			}
			chunk.offsetIndex = add(chunk.encodeOffsetIndex)
		}
	}
	return w.Bytes
}

func (c *writtenChunk) encodeColumnIndex(w *thrift.Writer) {
	const unordered = 0
	list := func(id int, kind thrift.Kind, element func(writtenPage)) {
		w.List(id, kind, len(c.pages))
		for _, page := range c.pages {
			element(page)
		}
	}
	list(1, thrift.True, func(p writtenPage) { w.BoolElement(p.Min.Null) })
	list(2, thrift.Binary, func(p writtenPage) { w.StringElement(encodeBound(lowerBound(p.Min))) })
	list(3, thrift.Binary, func(p writtenPage) { w.StringElement(encodeBound(upperBound(p.Max))) })
	w.Int32(4, unordered)
	list(5, thrift.Int64, func(p writtenPage) { w.IntElement(p.nulls) })
}

func (c *writtenChunk) encodeOffsetIndex(w *thrift.Writer) {
	w.List(1, thrift.Struct, len(c.pages))
	for _, page := range c.pages {
		w.StructElement(func() {
			w.Int64(1, c.offset+c.dictionarySize+page.offset)
			w.Int32(2, page.size)
			w.Int64(3, page.firstRow)
		})
	}
}

// lowerBound shortens a long string, and makes a zero negative, as the format asks.
func lowerBound(v vector.Value) vector.Value {
	if v.Float == 0 {
		v.Float = math.Copysign(0, -1)
	}
	if len(v.Text) > maxBoundBytes {
		end := maxBoundBytes
		for end > 0 && !utf8.RuneStart(v.Text[end]) {
			end--
		}
		v.Text = v.Text[:end]
	}
	return v
}

// upperBound shortens a long string by raising an ASCII byte in it, and makes a zero positive.
func upperBound(v vector.Value) vector.Value {
	if v.Float == 0 {
		v.Float = 0
	}
	for end := maxBoundBytes - 1; end >= 0 && len(v.Text) > maxBoundBytes; end-- {
		if last := v.Text[end]; last < utf8.RuneSelf-1 {
			v.Text = v.Text[:end] + string(rune(last+1))
		}
	}
	if len(v.Text) >= keptBytes {
		v.Text = raisedPrefix(v.Text)
	}
	return v
}

// raisedPrefix is the upper bound of text without ASCII, or of bytes. It is the text itself if nothing can be raised.
func raisedPrefix(text string) string {
	const lastBeforeSurrogates, firstAfterSurrogates = '\uD7FF', '\uE000'
	raised := text
	for at, c := range text[:maxBoundBytes+utf8.UTFMax] {
		switch _, size := utf8.DecodeRuneInString(text[at:]); {
		case at >= maxBoundBytes:
		case size == 1 && c == utf8.RuneError:
			if text[at] < 0xFF {
				raised = text[:at] + string([]byte{text[at] + 1})
			}
		case c == lastBeforeSurrogates:
			raised = text[:at] + string(firstAfterSurrogates)
		case c < utf8.MaxRune:
			raised = text[:at] + string(c+1)
		}
	}
	return raised
}

func encodeBound(v vector.Value) string {
	if stored, _ := storedAs(v.Type); v.Null || stored == storedBytes {
		return v.Text
	}
	plain, _ := appendPlain(nil, vector.FromValues(v.Type, v), v.Type) // The value was written, so it is valid.
	return string(plain)
}

func encodeFooterStart(w *thrift.Writer, schema *writtenSchema) {
	const formatVersion = 1
	w.Int32(1, formatVersion)
	w.List(2, thrift.Struct, schema.elements)
	schema.encode(w)
}

// footerStart returns a copy of what encodeFooterStart wrote.
func footerStart(encoded []byte) []byte {
	const schemaField = 2
	r := thrift.Reader{Rest: encoded}
	for id, kind := range r.Fields() {
		r.Skip(kind)
		if id == schemaField {
			return slices.Clone(encoded[:len(encoded)-len(r.Rest)])
		}
	}
	return nil
}

// hasOwnSchema reports whether this package wrote the file, with the same names, IDs, types and nullability.
func (f *footer) hasOwnSchema(schema *writtenSchema) bool {
	var w thrift.Writer
	encodeFooterStart(&w, schema)
	return slices.Equal(w.Bytes, f.ownStart)
}

func encodeFooter(schema *writtenSchema, groups []writtenGroup, rows int64, id codec.ID) []byte {
	const typeDefinedOrder = 1
	var w thrift.Writer
	w.StructElement(func() {
		encodeFooterStart(&w, schema)
		w.Int64(3, rows)
		w.List(4, thrift.Struct, len(groups))
		for _, group := range groups {
			w.StructElement(func() { group.encode(&w, id) })
		}
		w.String(6, createdBy)
		w.List(7, thrift.Struct, len(schema.leaves))
		for range schema.leaves {
			w.StructElement(func() { w.Struct(typeDefinedOrder, nil) })
		}
	})
	return w.Bytes
}

func (g writtenGroup) encode(w *thrift.Writer, id codec.ID) {
	var size, uncompressed int64
	w.List(1, thrift.Struct, len(g.chunks))
	for i := range g.chunks {
		chunk := &g.chunks[i]
		size, uncompressed = size+chunk.size, uncompressed+chunk.uncompressed
		w.StructElement(func() {
			w.Int64(2, 0)
			w.Struct(3, func() { chunk.encodeMetadata(w, id) })
			for i, index := range []span{chunk.offsetIndex, chunk.columnIndex} {
				if index.length > 0 {
					w.Int64(4+2*i, index.offset)
					w.Int32(5+2*i, int(index.length))
				}
			}
		})
	}
	w.Int64(2, uncompressed)
	w.Int64(3, g.rows)
	w.Int64(5, g.chunks[0].offset)
	w.Int64(6, size)
}

func (c *writtenChunk) encodeMetadata(w *thrift.Writer, id codec.ID) {
	stored, _ := storedAs(c.node.Type)
	w.Int32(1, int(stored))
	encodings := c.encodings().list()
	w.List(2, thrift.Int32, len(encodings))
	for _, e := range encodings {
		w.IntElement(e)
	}
	w.List(3, thrift.Binary, len(c.node.path))
	for _, name := range c.node.path {
		w.StringElement(name)
	}
	w.Int32(4, int(id))
	w.Int64(5, c.entries)
	w.Int64(6, c.uncompressed)
	w.Int64(7, c.size)
	w.Int64(9, c.offset+c.dictionarySize)
	if c.dictionarySize > 0 {
		w.Int64(11, c.offset)
	}
	w.Struct(12, func() { c.encodeStatistics(w) })
	if c.bloom.length > 0 {
		w.Int64(14, c.bloom.offset)
		w.Int32(15, int(c.bloom.length))
	}
}

func (c *writtenChunk) encodings() encodingSet {
	switch {
	case c.copied != nil:
		return c.copied.encodings
	case c.dictionarySize > 0:
		return ownEncodings | 1<<dictionaryEncoding
	}
	return ownEncodings
}

// encodeStatistics leaves out bounds that a NaN lies beyond, since some readers would trust them.
func (c *writtenChunk) encodeStatistics(w *thrift.Writer) {
	w.Int64(3, c.nulls)
	if c.Min.Null || c.HasNaN {
		return
	}
	low := lowerBound(c.Min)
	high := upperBound(c.Max)
	w.String(5, encodeBound(high))
	w.String(6, encodeBound(low))
	w.Bool(7, high.Text == c.Max.Text && (c.copied == nil || !c.copied.cutMax))
	w.Bool(8, low.Text == c.Min.Text && (c.copied == nil || !c.copied.cutMin))
}
