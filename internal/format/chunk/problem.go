package chunk

import (
	"bytes"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Problem is what is wrong with one record.
type Problem struct {
	Line int64
	// MoreLines counts the record's further lines, which a stray quote can make many.
	MoreLines int64
	// Column counts fields from 1 or, in JSON that does not parse, characters.
	// It is 0 for a problem of the whole record.
	Column int
	// Name is the column's, where one is known.
	Name string
	Err  error
}

// Reject hears of a malformed record. If it returns nil, the record is skipped.
type Reject func(Problem) error

// Locator finds the lines of a chunk's offsets, in linear time if they rise.
type Locator struct {
	rest   Chunk
	offset int
	whole  *Chunk
}

// NewLocator returns a locator at the chunk's start.
func NewLocator(c *Chunk) Locator { return Locator{rest: *c, whole: c} }

// Line returns the number of the line that holds an offset.
func (l *Locator) Line(offset int) int64 {
	if offset < l.offset {
		*l = NewLocator(l.whole)
	}
	step := offset - l.offset
	l.rest.Line = l.rest.LineAt(step)
	l.rest.Data = l.rest.Data[step:]
	l.offset = offset
	return l.rest.Line
}

// CheckText refuses bytes that PostgreSQL's text cannot hold.
func CheckText(data []byte) error {
	switch {
	case !utf8.Valid(data):
		return sqlerr.New(sqlerr.CharacterNotInRepertoire, "the text is not valid UTF-8; name the file's encoding with the encoding option").
			WithHint("For example encoding => 'windows-1252', or ENCODING 'windows-1252' in COPY.")
	case bytes.IndexByte(data, 0) >= 0:
		return sqlerr.New(sqlerr.CharacterNotInRepertoire, "the text holds a NUL byte; if the file is UTF-16, say so with the encoding option").
			WithHint("For example encoding => 'utf-16le', or ENCODING 'utf-16le' in COPY.")
	}
	return nil
}
