// Package csv reads and writes delimited text: CSV as people have it, and the
// text and CSV formats of PostgreSQL's COPY.
//
// [Sniff] finds a file's dialect and header. A [Scanner] splits chunks into
// fields without copying them, and hands out columns of text, which package
// cell converts. An [Encoder] writes batches.
package csv

import (
	"bytes"

	"github.com/deltasql/deltasql/internal/format/chunk"
)

// Syntax is a family of rules for quoting.
type Syntax uint8

// The syntaxes.
const (
	// Files is RFC 4180 with allowances for what people write: a quote counts
	// only at the start of a field, and empty fields may trail a row.
	Files Syntax = iota
	// CopyCSV is PostgreSQL's: a quote counts anywhere, and \. ends the data.
	CopyCSV
	// CopyText is PostgreSQL's text format, with backslashes and no quotes.
	CopyText
)

// Dialect says how text is divided into fields.
type Dialect struct {
	Syntax    Syntax
	Delimiter byte
	// Quote is 0 if fields are never quoted. Escape comes before a quote within quotes.
	Quote, Escape byte
	// Comment, unless 0, begins the lines that are not records.
	Comment byte
	// SkipRemarks passes over the lines that begin with # and a space, or with # and the wrong number of fields.
	SkipRemarks bool
	// DoubtQuotes refuses quotes that enclose what looks like whole rows.
	DoubtQuotes bool
	// Nulls are the unquoted spellings of NULL. The first is the one written.
	Nulls []string
	// Trim removes the spaces around unquoted fields.
	Trim bool
	// SkipEmptyRows passes over blank lines and rows of nothing but delimiters.
	SkipEmptyRows bool
	// PadShortRows reads missing last fields as NULL.
	PadShortRows bool
}

// DialectOf returns a syntax's defaults.
func DialectOf(syntax Syntax) Dialect {
	if syntax == CopyText {
		return Dialect{Syntax: syntax, Delimiter: '\t', Nulls: []string{`\N`}}
	}
	return Dialect{Syntax: syntax, Delimiter: ',', Quote: '"', Escape: '"', Nulls: []string{""}}
}

// Cut returns the length of the whole records at the start of data.
func (d *Dialect) Cut(data []byte) int {
	if d.Syntax == CopyText {
		return cutText(data)
	}
	// The last line end is nearly always close to the end.
	const near = 4096
	if whole := d.cutAfter(data, len(data)-near); whole > 0 {
		return whole
	}
	return d.cutAfter(data, 0)
}

// cutAfter follows the quotes from the start, but looks for line ends only in
// the stretches between them that reach an offset.
func (d *Dialect) cutAfter(data []byte, offset int) (whole int) {
	for at := 0; ; {
		open := d.nextOpeningQuote(data, at)
		if open >= offset {
			if end := chunk.LastLineEnd(data[at:open]); end > 0 {
				whole = at + end
			}
		}
		if open == len(data) {
			return whole
		}
		at = d.closingQuote(data, open+1) + 1
		if at == 0 {
			return whole
		}
	}
}

// cutText passes over line ends that a backslash makes part of a value.
func cutText(data []byte) int {
	for {
		end := chunk.LastLineEnd(data)
		if end == 0 {
			return 0
		}
		data = data[:end-1]
		if backslashes := len(data) - len(bytes.TrimRight(data, `\`)); backslashes%2 == 0 {
			return end
		}
	}
}

// nextOpeningQuote returns len(data) if there is none.
func (d *Dialect) nextOpeningQuote(data []byte, at int) int {
	for d.Quote != 0 {
		i := bytes.IndexByte(data[at:], d.Quote)
		if i < 0 {
			break
		}
		if d.Comment != 0 && d.endsInComment(data[at:at+i], at == 0) {
			at += i + lineLength(data[at+i:])
			continue
		}
		before := at + i - 1
		for before >= 0 && data[before] == ' ' && d.Delimiter != ' ' {
			before--
		}
		if d.Syntax == CopyCSV || before < 0 || d.endsField(data[before]) {
			return at + i
		}
		at += i + 1
	}
	return len(data)
}

// endsInComment reports whether a comment begins in the last line of text that is outside quotes.
func (d *Dialect) endsInComment(text []byte, startsLine bool) bool {
	line := bytes.LastIndexAny(text, "\r\n") + 1
	return (line > 0 || startsLine) && line < len(text) && text[line] == d.Comment
}

// lineLength leaves out the line's end.
func lineLength(data []byte) int {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		return end
	}
	return len(data)
}

func (d *Dialect) endsField(c byte) bool { return c == d.Delimiter || c == '\n' || c == '\r' }

// closingQuote returns the offset of the quote that ends the text at an offset, or -1.
func (d *Dialect) closingQuote(data []byte, at int) int {
	if d.Escape != d.Quote {
		for ; at < len(data); at++ {
			if d.isEscape(data, at) {
				at++
			} else if data[at] == d.Quote {
				return at
			}
		}
		return -1
	}
	for {
		i := bytes.IndexByte(data[at:], d.Quote)
		if i < 0 {
			return -1
		}
		at += i
		if at+1 == len(data) || data[at+1] != d.Quote {
			return at
		}
		at += 2
	}
}

func (d *Dialect) isEscape(data []byte, at int) bool {
	return data[at] == d.Escape && at+1 < len(data) && (data[at+1] == d.Quote || data[at+1] == d.Escape)
}
