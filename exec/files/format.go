package files

import (
	"bufio"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// format is a kind of file, by the name that the FORMAT option gives it.
type format string

const (
	formatCSV     format = "csv"
	formatJSON    format = "json"
	formatParquet format = "parquet"
	// formatText and formatBinary are PostgreSQL's.
	formatText   format = "text"
	formatBinary format = "binary"
)

var formatOfExtension = map[string]format{
	".csv": formatCSV, ".tsv": formatCSV, ".tbl": formatCSV, ".text": formatText, ".binary": formatBinary,
	".json": formatJSON, ".jsonl": formatJSON, ".ndjson": formatJSON, ".parquet": formatParquet,
}

// refuseContainer names the kinds of file that people take for text, and that we neither read nor write.
func refuseContainer(name string) error {
	switch kind := extension(name); kind {
	case ".xlsx", ".xlsm", ".ods":
		return sqlerr.Unsupported("the %s format of %s", kind, name).WithHint("Spreadsheets open and save CSV.")
	case ".zip", ".bz2", ".xz", ".7z":
		return sqlerr.Unsupported("the %s compression of %s", kind, name).WithHint("Use a plain, .gz or .zst file.")
	}
	return nil
}

// defaultFormat is for COPY where no extension tells. One file has PostgreSQL's default.
func defaultFormat(isFolder bool) format {
	if isFolder {
		return formatCSV
	}
	return formatText
}

func (s *optionSet) format() format {
	return format(s.choice("format", "csv", "json", "parquet", "text", "binary"))
}

// compression is how a text file is compressed. The zero value follows the file's name.
type compression string

const (
	compressionNone compression = "none"
	compressionGzip compression = "gzip"
	compressionZstd compression = "zstd"
)

var compressionOfExtension = map[string]compression{".gz": compressionGzip, ".zst": compressionZstd, ".zstd": compressionZstd}

func (s *optionSet) compression() compression {
	return compression(s.choice("compression", "none", "gzip", "zstd"))
}

// extension returns the part of a name that tells its format, as .csv in a.csv.gz.
func extension(name string) string {
	name = strings.ToLower(name)
	if last := path.Ext(name); compressionOfExtension[last] != "" {
		name = strings.TrimSuffix(name, last)
	}
	return path.Ext(name)
}

func (c compression) of(name string) compression {
	if c != "" {
		return c
	}
	return compressionOfExtension[strings.ToLower(path.Ext(name))]
}

func (c compression) reader(r io.Reader) (io.ReadCloser, error) {
	switch c {
	case compressionGzip:
		decoder, err := gzip.NewReader(r)
		if errors.Is(err, io.EOF) {
			return io.NopCloser(r), nil
		}
		return decoder, err
	case compressionZstd:
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

func (c compression) writer(w io.Writer) (io.WriteCloser, error) {
	switch c {
	case compressionGzip:
		return gzip.NewWriter(w), nil
	case compressionZstd:
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	}
	return nopWriteCloser{w}, nil
}

// parseEncoding returns nil for UTF-8, whose invalid bytes must be seen, not replaced.
func parseEncoding(name string) (encoding.Encoding, error) {
	// PostgreSQL's WIN1252 and LATIN1 are the web's windows-1252 and latin1.
	label := strings.NewReplacer("win1", "windows-1", "latin-", "latin").Replace(strings.ToLower(name))
	found, err := htmlindex.Get(label)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%.60q is not a known encoding", name).
			WithHint("Use a name such as utf-8, utf-16le, windows-1252, iso-8859-9 or shift_jis.")
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

// decodeText returns UTF-8 without a byte-order mark.
func decodeText(r io.Reader, from encoding.Encoding) (io.Reader, error) {
	const lowestMarkByte = 0xEF
	buffered := bufio.NewReaderSize(r, 64<<10)
	first, err := buffered.Peek(1)
	switch {
	case errors.Is(err, io.EOF):
		return buffered, nil
	case err != nil:
		return nil, err
	case from != nil:
		return transform.NewReader(buffered, unicode.BOMOverride(from.NewDecoder())), nil
	case first[0] >= lowestMarkByte:
		return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
	}
	return buffered, nil
}

// dialect reads the options that reading and writing share. It also reports
// which of the delimiter and the escape were given.
func (s *optionSet) dialect(syntax csv.Syntax) (d csv.Dialect, hasDelimiter, hasEscape bool) {
	d = csv.DialectOf(syntax)
	delimiter := s.character("delimiter")
	d.Delimiter = valueOr(delimiter, d.Delimiter)
	if nulls := s.list("null"); nulls != nil {
		d.Nulls = nulls
	}
	var escape *byte
	if syntax != csv.CopyText {
		d.Quote, escape = valueOr(s.character("quote"), d.Quote), s.character("escape")
		d.Escape = valueOr(escape, 0)
		if d.Escape == 0 {
			d.Escape = d.Quote
		}
	}
	if problem := dialectProblem(d); problem != "" {
		s.refuse(problem)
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
