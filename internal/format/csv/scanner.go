package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Scanner reads the rows of chunks, a batch at a time, for one worker.
type Scanner struct {
	splitter
	lines     chunk.Locator
	validText bool
	// starts holds the offset of each row of the batch.
	starts  []int
	omitted Omitted
}

// Omitted counts lines that were taken for no rows without an option that says so.
type Omitted struct {
	// EmptyRows have delimiters and nothing else. Remarks begin with #.
	EmptyRows, Remarks int
}

// NewScanner returns a scanner of rows that have width fields.
func NewScanner(dialect Dialect, width int) *Scanner {
	return &Scanner{splitter: splitter{Dialect: &dialect, width: width}}
}

// Reset starts on a chunk, which the scanner overwrites.
func (s *Scanner) Reset(c *chunk.Chunk) {
	s.reset(c.Data)
	s.lines = chunk.NewLocator(c)
	s.validText = chunk.CheckText(c.Data) == nil
	s.omitted = Omitted{}
}

// Next reads up to limit rows and returns how many; 0 at the chunk's end.
func (s *Scanner) Next(limit int, reject chunk.Reject) (int, error) {
	s.fields, s.starts = s.fields[:0], s.starts[:0]
	for len(s.starts) < limit && s.atRecord() {
		start, first := s.at, len(s.fields)
		s.splitRecord()
		found := len(s.fields) - first
		if s.SkipRemarks && s.isRemark(start, found) {
			s.omitted.Remarks++
			s.fields = s.fields[:first]
			continue
		}
		if s.SkipEmptyRows && s.problem.Err == nil && s.isEmpty(s.fields[first:]) {
			s.omitted.EmptyRows += min(found-1, 1)
			s.fields = s.fields[:first]
			continue
		}
		if s.problem.Err == nil && (found != s.width || !s.validText) {
			s.fit(first)
		}
		if s.problem.Err == nil {
			s.starts = append(s.starts, start)
			continue
		}
		s.fields = s.fields[:first]
		s.problem.Line = s.lines.Line(start)
		s.problem.MoreLines = s.lines.Line(start+len(bytes.TrimRight(s.data[start:min(s.at, len(s.data))], "\r\n"))) - s.problem.Line
		if err := reject(s.problem); err != nil {
			return 0, err
		}
	}
	return len(s.starts), nil
}

// isRemark judges the last record, which has so many fields. A quote in a remark must not hide further lines.
func (s *Scanner) isRemark(start, fields int) bool {
	record := s.data[start:min(s.at, len(s.data))]
	return readsAsRemark(vector.Borrow(record), fields == s.width) && lineLength(record) == len(bytes.TrimRight(record, "\r\n"))
}

func (s *splitter) isEmpty(fields []field) bool {
	for _, f := range fields {
		if f.quoted || f.from < f.to && (s.data[f.from] > ' ' || strings.TrimSpace(s.text(f)) != "") {
			return false
		}
	}
	return true
}

// fit gives the last record the right width, or says what is wrong with it.
func (s *Scanner) fit(first int) {
	record := s.fields[first:]
	for i, f := range record {
		if err := chunk.CheckText(s.data[f.from:f.to]); err != nil {
			s.problem = chunk.Problem{Column: i + 1, Err: err}
			return
		}
	}
	switch found := len(record); {
	case found == s.width:
	case found > s.width && s.Syntax == Files && s.isEmpty(record[s.width:]):
		s.fields = s.fields[:first+s.width]
	case found < s.width && s.PadShortRows:
		s.fields = append(s.fields, make([]field, s.width-found)...)
	default:
		err := sqlerr.New(sqlerr.BadCopyFileFormat, "expected %d fields but found %d", s.width, found)
		if s.Syntax == Files && strings.HasPrefix(s.text(record[0]), string(remarkMark)) {
			err = err.WithHint("With the option comment set to '#', such lines are passed over.")
		}
		s.problem = chunk.Problem{Column: min(found, s.width) + 1, Err: err}
	}
}

// Column makes cells the text of one column of the batch. NULL rows are empty.
func (s *Scanner) Column(index int, cells *vector.Vector) {
	cells.Reset(vector.StringType, len(s.starts))
	texts := vector.Values[string](cells)
	plain := !s.Trim && len(s.Nulls) == 1 && s.Nulls[0] == ""
	data := vector.Borrow(s.data)
	fields := s.fields
	width := s.width
	var nulls []bool
	for row := range texts {
		f := fields[index]
		index += width
		value := data[f.from:f.to]
		texts[row] = value
		if plain && value != "" || f.quoted {
			continue
		}
		if s.Trim {
			value = strings.Trim(value, " ")
			texts[row] = value
		}
		if slices.Contains(s.Nulls, value) {
			if nulls == nil {
				nulls = cells.WritableNulls()
			}
			texts[row], nulls[row] = "", true
		}
	}
}

// Line returns the line on which a row of the batch begins.
func (s *Scanner) Line(row int) int64 { return s.lines.Line(s.starts[row]) }

// Omitted counts what the chunk's rows leave out.
func (s *Scanner) Omitted() Omitted { return s.omitted }

// BeforeEndMarker returns the data before the line \. with which a client may
// end COPY FROM STDIN.
func (d *Dialect) BeforeEndMarker(data []byte) []byte {
	const marker = `\.`
	before, found := bytes.CutSuffix(bytes.TrimRight(data, "\r\n"), []byte(marker))
	if found && (len(before) == 0 || d.Cut(data[:len(before)+1]) == len(before)) {
		return before
	}
	return data
}
