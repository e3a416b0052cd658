// Package json reads and writes files of JSON objects: one on each line, in
// arrays, or simply one after another.
//
// A [Framing] finds the objects, a [Shape] infers their columns, and a [Scanner]
// hands out columns of text, which package cell converts.
package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Framing is how a file separates its objects.
type Framing uint8

// The framings.
const (
	Lines Framing = iota
	Array
	Sequence
)

const blanks = " \t\r\n"

// Sniff finds a file's framing, and leaves the reader at its first object.
func Sniff(r *chunk.Reader) (Framing, error) {
	c, err := r.Peek(func(data []byte) int { return len(bytes.TrimRight(data, blanks)) })
	if err != nil {
		return Lines, err
	}
	data := bytes.TrimLeft(c.Data, blanks)
	if bytes.HasPrefix(data, []byte("[")) {
		r.Discard(len(c.Data) - len(data) + 1)
		return Array, nil
	}
	// The first line may be the malformed one, so the second gets a say.
	for range 2 {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte("\n"))
		line = bytes.TrimRight(line, blanks)
		if new(jsontext.Splitter).Split(vector.Borrow(line), 0) == len(line) {
			return Lines, nil
		}
	}
	return Sequence, nil
}

// Cut returns the length of the whole records at the start of data.
func (f Framing) Cut(data []byte) int {
	if f == Lines {
		return bytes.LastIndexByte(data, '\n') + 1
	}
	for whole := 0; ; {
		from, to := nextValue(data, whole)
		if to == len(data) || data[from] == ']' {
			return whole
		}
		whole = to
	}
}

// Finish checks the last chunk of a file, and removes an array's closing bracket.
func (f Framing) Finish(last []byte) ([]byte, error) {
	if f != Array {
		return last, nil
	}
	for at := 0; at < len(last); {
		from, to := nextValue(last, at)
		if string(bytes.TrimRight(last[from:], blanks)) == "]" {
			return last[:from], nil
		}
		at = to
	}
	return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "the file does not end with the bracket that closes its array")
}

// skipSeparators passes commas, and the brackets between one array and the next.
func skipSeparators(data []byte, at int) int {
	for {
		c, from := jsontext.Token(vector.Borrow(data), at)
		if c == ']' {
			if next, open := jsontext.Token(vector.Borrow(data), from+1); next == '[' {
				at = open + 1
				continue
			}
		}
		if c != ',' {
			return from
		}
		at = from + 1
	}
}

// nextValue finds the extent of the next value by its brackets and quotes alone.
func nextValue(data []byte, at int) (from, to int) {
	from = skipSeparators(data, at)
	to = jsontext.ValueEnd(vector.Borrow(data), from)
	// A stray closing bracket is a record of its own.
	return from, min(max(to, from+1), len(data))
}

// objects walks the records of a chunk.
type objects struct {
	jsontext.Splitter
	framing   Framing
	data      []byte
	at        int
	lines     chunk.Locator
	validText bool
}

func (o *objects) reset(c *chunk.Chunk) {
	o.data = c.Data
	o.at = 0
	o.lines = chunk.NewLocator(c)
	o.validText = chunk.CheckText(c.Data) == nil
}

// next splits the next valid object, and returns its offset.
func (o *objects) next(reject chunk.Reject) (offset int, found bool, err error) {
	for o.at < len(o.data) {
		// An object's own syntax says where it ends, unless a line does.
		if o.framing != Lines && o.validText {
			from := skipSeparators(o.data, o.at)
			if to := o.Split(vector.Borrow(o.data), from); to != jsontext.Malformed {
				o.at = to
				return from, true, nil
			}
		}
		from, to := o.nextRecord()
		record := o.data[from:to]
		if len(record) > 0 && record[len(record)-1] != '}' {
			record = bytes.TrimRight(record, blanks)
		}
		o.at = to
		if len(record) == 0 {
			continue
		}
		if (o.validText || chunk.CheckText(record) == nil) && o.Split(vector.Borrow(record), 0) == len(record) {
			return from, true, nil
		}
		if err := reject(o.diagnose(record, from)); err != nil {
			return 0, false, err
		}
	}
	return 0, false, nil
}

func (o *objects) nextRecord() (from, to int) {
	if o.framing != Lines {
		return nextValue(o.data, o.at)
	}
	_, from = jsontext.Token(vector.Borrow(o.data), o.at)
	line, _, _ := bytes.Cut(o.data[from:], []byte("\n"))
	return from, from + len(line)
}

func (o *objects) diagnose(record []byte, offset int) chunk.Problem {
	if err := chunk.CheckText(record); err != nil {
		return chunk.Problem{Line: o.lines.Line(offset), Err: err}
	}
	cause, ok := errors.AsType[*stdjson.SyntaxError](stdjson.Unmarshal(record, &stdjson.RawMessage{}))
	if !ok {
		err := sqlerr.New(sqlerr.BadCopyFileFormat, "expected a JSON object but found a JSON %s", jsontext.Kind(string(record[:1])))
		return chunk.Problem{Line: o.lines.Line(offset), Err: err}
	}
	offset += max(int(cause.Offset)-1, 0)
	line := o.data[bytes.LastIndexByte(o.data[:offset], '\n')+1 : offset]
	return chunk.Problem{
		Line: o.lines.Line(offset), Column: utf8.RuneCount(line) + 1,
		Err: sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid JSON: %w", cause),
	}
}

func repeatedKey(key string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "the key %.60q appears twice in one object", key)
}
