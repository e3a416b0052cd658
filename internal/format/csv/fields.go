package csv

import (
	"bytes"
	"math/bits"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxFields bounds the memory that one record can take.
const maxFields = 10_000

// field locates a value in a chunk. It holds no pointer, so storing one is cheap.
type field struct {
	from, to int32
	// quoted values are never NULL, and never trimmed.
	quoted bool
}

// splitter divides a chunk's records into fields. It removes quotes and escapes
// in place.
type splitter struct {
	*Dialect
	// width is the number of fields in a row, or 0 while that is not known.
	width int
	// data is the chunk, and padded the same with line feeds after it.
	data, padded []byte
	// stops has a bit for each byte of padded that may end a field.
	stops  []uint64
	at     int
	fields []field
	// problem is the first thing wrong with the last record.
	problem chunk.Problem
	// special makes the rest of a field need care, wherever it stands.
	special byte
}

func (s *splitter) reset(data []byte) {
	// One line feed ends the last record, and the next may be looked at.
	blocks := (len(data)+1)/blockSize + 1
	s.padded = slices.Grow(data, blocks*blockSize-len(data))[:blocks*blockSize]
	for i := len(data); i < len(s.padded); i++ {
		s.padded[i] = '\n'
	}
	s.data, s.at = s.padded[:len(data)], 0
	s.special = '\n'
	switch s.Syntax {
	case CopyCSV:
		s.special = s.Quote
	case CopyText:
		s.special = '\\'
	}
	s.stops = slices.Grow(s.stops[:0], blocks)[:blocks]
	markStops(s.stops, s.padded, s.Delimiter, s.special)
}

func (s *splitter) text(f field) string { return vector.Borrow(s.data[f.from:f.to]) }

// stopsFrom returns the block of an offset, and its stops from there on.
func (s *splitter) stopsFrom(at int) (block uint, stops uint64) {
	block = uint(at) / blockSize
	return block, s.stops[block] >> (uint(at) % blockSize) << (uint(at) % blockSize)
}

// atRecord passes over comments, and reports whether a record follows.
func (s *splitter) atRecord() bool {
	for s.Comment != 0 && s.at < len(s.data) && s.data[s.at] == s.Comment {
		s.at += firstLineEnd(s.padded[s.at:])
	}
	return s.at < len(s.data)
}

// splitRecord appends the next record's fields, and passes its line end.
func (s *splitter) splitRecord() {
	s.problem.Err = nil
	first := len(s.fields)
	for {
		f, plain := s.plainFields()
		end := int(f.to)
		if !plain {
			f, end = s.unusualField(f, len(s.fields)-first+1)
		}
		s.fields = append(s.fields, f)
		s.at = end + 1
		if len(s.fields)-first > maxFields {
			s.complain(0, "the row has more than "+strconv.Itoa(maxFields)+" fields", "The delimiter option names another delimiter.")
			s.fields = s.fields[:first+maxFields]
		}
		if s.padded[end] != s.Delimiter {
			if s.padded[end] == '\r' && s.padded[s.at] == '\n' {
				s.at++
			}
			return
		}
	}
}

// plainFields appends fields until it meets the record's last or an unusual
// one, and returns that. Its loop calls nothing, so that its state stays in registers.
func (s *splitter) plainFields() (next field, plain bool) {
	s.fields = slices.Grow(s.fields, blockSize)
	data := s.padded
	from := s.at
	delimiter := s.Delimiter
	quote := s.Quote
	fields, count := s.fields[:cap(s.fields)], len(s.fields)
	block, stops := s.stopsFrom(from)
	for ; ; count++ {
		for stops == 0 {
			block++
			stops = s.stops[block]
		}
		to := int(block*blockSize) + bits.TrailingZeros64(stops)
		if first := data[from]; data[to] != delimiter || first == quote || first == ' ' || count >= len(fields) {
			s.fields = fields[:count]
			plain = first != quote && first != ' ' && (s.Syntax == Files || data[to] != s.special)
			return field{from: int32(from), to: int32(to)}, plain
		}
		fields[count] = field{from: int32(from), to: int32(to)}
		from, stops = to+1, stops&(stops-1)
	}
}

// unusualField reads again a field that may have quotes or escapes. It returns
// the offset of the delimiter or line end after it.
func (s *splitter) unusualField(plain field, column int) (f field, end int) {
	from := int(plain.from)
	switch s.Syntax {
	case CopyText:
		return s.backslashedField(from, column)
	case CopyCSV:
		return s.partlyQuotedField(from, column)
	}
	open := s.skipSpaces(from)
	if s.Quote == 0 || s.padded[open] != s.Quote {
		return plain, int(plain.to)
	}
	to, end := s.unquote(open+1, open, column)
	if s.DoubtQuotes && s.enclosesRows(s.data[open+1:to]) {
		s.complain(column, "the quotes enclose what looks like whole rows; say with the quote option whether they are quotes",
			`Pass quote => '' if they are ordinary characters, and quote => '"' if not.`)
	}
	for end = s.skipSpaces(end); !s.endsField(s.padded[end]); end++ {
		s.complain(column, "there is text after a closing quote", "A quote within quotes is written twice. The quote and escape options name other rules.")
	}
	return field{from: int32(open + 1), to: int32(to), quoted: true}, end
}

// enclosesRows reports whether each line break in a value comes with one row's delimiters.
func (s *splitter) enclosesRows(value []byte) bool {
	lines := bytes.Count(value, []byte{'\n'})
	return lines > 0 && s.width > 1 && bytes.Count(value, []byte{s.Delimiter}) == lines*(s.width-1)
}

func (s *splitter) skipSpaces(at int) int {
	for s.padded[at] == ' ' && s.Delimiter != ' ' {
		at++
	}
	return at
}

func (s *splitter) complain(column int, message, hint string) {
	if s.problem.Err == nil {
		s.problem = chunk.Problem{Column: column, Err: sqlerr.New(sqlerr.BadCopyFileFormat, "%s", message).WithHint("%s", hint)}
	}
}

// unquote moves the text within the quotes at open to an offset that is not
// beyond it. It returns where that text ends, and the offset after the quotes.
func (s *splitter) unquote(to, open, column int) (textEnd, next int) {
	closing := s.closingQuote(s.data, open+1)
	if closing < 0 {
		s.complain(column, "a quoted field is never closed", "If quotes are ordinary characters in this file, pass an empty quote option.")
		return to, len(s.data)
	}
	inside := s.data[:closing]
	if to == open+1 && bytes.IndexByte(inside[to:], s.Escape) < 0 {
		return closing, closing + 1
	}
	for at := open + 1; at < closing; at++ {
		if s.isEscape(inside, at) {
			at++
		}
		to = s.move(to, at, inside[at])
	}
	return to, closing + 1
}

// move takes a byte from one offset to another, so that no line is counted twice.
func (s *splitter) move(to, from int, c byte) (next int) {
	s.data[from] = ' '
	s.data[to] = c
	return to + 1
}

func (s *splitter) partlyQuotedField(from, column int) (f field, end int) {
	to := from
	for end = from; !s.endsField(s.padded[end]); {
		if c := s.data[end]; c == s.Quote {
			f.quoted = true
			to, end = s.unquote(to, end, column)
		} else {
			to = s.move(to, end, c)
			end = end + 1
		}
	}
	f.from, f.to = int32(from), int32(to)
	return f, end
}

func (s *splitter) backslashedField(from, column int) (f field, end int) {
	for end = from; !s.endsField(s.padded[end]); end++ {
		if s.data[end] == '\\' && end+1 < len(s.data) {
			end++
		}
	}
	f = field{from: int32(from), to: int32(end)}
	if slices.Contains(s.Nulls, s.text(f)) {
		return f, end
	}
	to := from
	for at := from; at < end; at++ {
		c := s.data[at]
		if c == '\\' && at+1 < end {
			var length int
			c, length = resolveBackslash(s.data[at+1 : end])
			at += length
		}
		to = s.move(to, at, c)
	}
	if err := chunk.CheckText(s.data[from:to]); err != nil && s.problem.Err == nil {
		s.problem = chunk.Problem{Column: column, Err: err}
	}
	return field{from: int32(from), to: int32(to), quoted: true}, end
}

const escapeLetters, escapedBytes = "bfnrtv", "\b\f\n\r\t\v"

// resolveBackslash returns the byte that the text after a backslash begins with.
func resolveBackslash(text []byte) (c byte, length int) {
	base, skip := 8, 0
	if text[0] == 'x' {
		base, skip = 16, 1
	}
	for length = min(3, len(text)); length > skip && text[0] <= '7' == (base == 8); length-- {
		if n, err := strconv.ParseUint(string(text[skip:length]), base, 16); err == nil {
			return byte(n), length
		}
	}
	if i := bytes.IndexByte([]byte(escapeLetters), text[0]); i >= 0 {
		return escapedBytes[i], 1
	}
	return text[0], 1
}
