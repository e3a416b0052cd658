package option

import (
	"strings"

	"github.com/deltasql/deltasql/exec/files/filetype"
	"github.com/deltasql/deltasql/internal/format/csv"
)

// Format returns "" if the option is not given.
func (s *Set) Format() filetype.Format {
	return filetype.Format(s.Choice("format", "csv", "json", "parquet", "text", "binary"))
}

// Compression returns "" if the option is not given.
func (s *Set) Compression() filetype.Compression {
	return filetype.Compression(s.Choice("compression", "none", "gzip", "zstd"))
}

// Dialect reads the options that reading and writing share. It also reports
// which of the delimiter and the escape were given.
func (s *Set) Dialect(syntax csv.Syntax) (d csv.Dialect, hasDelimiter, hasEscape bool) {
	d = csv.DialectOf(syntax)
	delimiter := s.Character("delimiter")
	d.Delimiter = ValueOr(delimiter, d.Delimiter)
	if nulls := s.List("null"); nulls != nil {
		d.Nulls = nulls
	}
	var escape *byte
	if syntax != csv.CopyText {
		d.Quote = ValueOr(s.Character("quote"), d.Quote)
		escape = s.Character("escape")
		d.Escape = ValueOr(escape, 0)
		if d.Escape == 0 {
			d.Escape = d.Quote
		}
	}
	if problem := dialectProblem(d); problem != "" {
		s.Refuse(problem)
	}
	return d, delimiter != nil, escape != nil
}

func dialectProblem(d csv.Dialect) string {
	switch {
	case d.Delimiter == d.Quote:
		return "the delimiter and the quote must be different"
	case d.Syntax == csv.CopyCSV && d.Quote == 0:
		return "the quote must be a single one-byte character"
	case d.Syntax == csv.CopyText && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, d.Delimiter) >= 0:
		return "in the text format, the delimiter cannot be a backslash, a point, a digit or a small letter"
	case strings.ContainsAny(d.Nulls[0], string([]byte{d.Delimiter, d.Quote, '\r', '\n'})):
		return "the spelling of NULL must not hold the delimiter, the quote or a line break"
	}
	return ""
}
