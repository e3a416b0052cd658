package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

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
	// data is the chunk, and padded the same with line feeds after it.
	data, padded []byte
	at           int
	fields       []field
	// problem is the first thing wrong with the last record.
	problem chunk.Problem
	// special makes the rest of a field need care, wherever it stands.
	special byte
}

func (s *splitter) reset(data []byte) {
	s.padded = append(data, "\n\n\n\n\n\n\n\n\n"...)
	s.data, s.at = s.padded[:len(data)], 0
	switch s.special = '\n'; s.Syntax {
	case CopyCSV:
		s.special = s.Quote
	case CopyText:
		s.special = '\\'
	}
}

func (s *splitter) text(f field) string { return vector.Borrow(s.data[f.from:f.to]) }

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// zeroBytes sets the high bit of a word's first zero byte, and perhaps of later bytes.
func zeroBytes(word uint64) uint64 { return (word - lowBits) &^ word }

// splitRecord appends the next record's fields, and passes its line end.
func (s *splitter) splitRecord() {
	s.problem.Err = nil
	data, at, fields, first := s.padded, s.at, s.fields, len(s.fields)
	delimiters, specials := lowBits*uint64(s.Delimiter), lowBits*uint64(s.special)
	for {
		from := at
		for ; ; at += 8 {
			word := binary.LittleEndian.Uint64(data[at:])
			stops := zeroBytes(word^delimiters) | zeroBytes(word^specials) | zeroBytes(word^lowBits*'\n') | zeroBytes(word^lowBits*'\r')
			if stops &= highBits; stops != 0 {
				at += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		f := field{from: int32(from), to: int32(at)}
		if c := data[from]; c == s.Quote || c == ' ' || s.Syntax != Files && data[at] == s.special {
			f, at = s.unusualField(f, len(fields)-first+1)
		}
		fields = append(fields, f)
		if at++; data[at-1] != s.Delimiter {
			break
		}
	}
	if data[at-1] == '\r' && data[at] == '\n' {
		at++
	}
	s.at, s.fields = at, fields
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
	for end = s.skipSpaces(end); !s.endsField(s.padded[end]); end++ {
		s.complain(column, "there is text after a closing quote", "A quote within quotes is written twice. The quote and escape options name other rules.")
	}
	return field{from: int32(open + 1), to: int32(to), quoted: true}, end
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
			to, end = s.move(to, end, c), end+1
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
