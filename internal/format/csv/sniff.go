package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	// The guesses rest on so many records, if about so many bytes hold them.
	sampleBytes   = 64 << 10
	sampleRecords = 200
	// maxSampled counts blank records too.
	maxSampled = 10 * sampleRecords
	// maxTitleRecords is how far down a header is looked for.
	maxTitleRecords = 30
	// Delimiters are those that Sniff tries. The first wins a tie, since commas
	// are the likeliest to be part of values.
	Delimiters = "\t;|,"
)

// Hints are what is known of a file before it is sniffed.
type Hints struct {
	// Dialect's Delimiter and Escape are guessed if they are 0.
	Dialect Dialect
	// GuessQuote allows for tab-separated text in which quotes are ordinary characters.
	GuessQuote bool
	// Header, Trim and SkipEmptyRows are guessed if they are nil.
	Header, Trim, SkipEmptyRows *bool
	// Skip is the number of lines above the header. It is guessed if it is nil.
	Skip *int
	// IsColumn, if set, recognizes the names that a header would hold. Without
	// one of them, a first row of text is taken for data.
	IsColumn func(name string) bool
}

// Layout is what Sniff finds.
type Layout struct {
	Dialect Dialect
	// Width is 0 for a file without records.
	Width int
	// Header holds the names as written, trimmed. It is nil without a header.
	Header []string
	// TitleLines counts the lines above the header that were guessed to be a title.
	TitleLines int64
	// First is what the first row looks like, whatever the hints say.
	First Verdict
	// Unsplit is a delimiter that most lines have, in a file that is read as one column; or 0.
	Unsplit byte
}

// Sniff finds the layout of a file, and leaves the reader at its first row of data.
func Sniff(r *chunk.Reader, hints Hints) (Layout, error) {
	if err := skipPreamble(r, &hints); err != nil {
		return Layout{}, err
	}
	best, err := bestSample(r, hints)
	for err == nil && best.first == len(best.records) && best.end > 0 {
		r.Discard(best.end)
		best, err = bestSample(r, hints)
	}
	if err != nil || len(best.records) == 0 {
		return Layout{Dialect: hints.Dialect}, err
	}
	first := best.records[best.first]
	layout := Layout{Dialect: best.dialect, Width: len(first.cells), First: best.judge(best.first, hints.IsColumn)}
	if layout.Width == 1 {
		layout.Unsplit = best.unsplit
	}
	if hints.Dialect.Syntax == Files {
		layout.Dialect.Trim = choose(hints.Trim, best.isSpaced())
		// With one column, a blank line is the only way to write NULL.
		layout.Dialect.SkipEmptyRows = choose(hints.SkipEmptyRows, layout.Width > 1)
		layout.Dialect.SkipRemarks = slices.ContainsFunc(best.records[:best.first], record.isRemark)
		layout.Dialect.DoubtQuotes = hints.GuessQuote && best.dialect.Delimiter == '\t'
	}
	if !choose(hints.Header, layout.First != IsData) {
		return layout, nil
	}
	if err := cmp.Or(first.problem, chunk.CheckText(best.chunk.Data[first.from:first.to])); err != nil {
		return layout, sqlerr.New(sqlerr.From(err).Code, "line %d: %w", best.chunk.LineAt(first.from), err)
	}
	for _, name := range first.cells {
		layout.Header = append(layout.Header, strings.TrimSpace(name))
	}
	if slices.ContainsFunc(best.records[:best.first], record.hasValues) {
		layout.TitleLines = best.chunk.LineAt(first.from) - best.chunk.Line
	}
	r.Discard(first.to)
	return layout, nil
}

func choose(given *bool, guessed bool) bool {
	if given != nil {
		return *given
	}
	return guessed
}

// skipPreamble passes the lines that the user counted, or Excel's sep=; line.
func skipPreamble(r *chunk.Reader, hints *Hints) error {
	for skipped := 0; hints.Dialect.Syntax == Files; skipped++ {
		c, err := r.Peek(firstLineEnd)
		if err != nil || len(c.Data) == 0 {
			return err
		}
		line := c.Data
		if end := firstLineEnd(line); end > 0 {
			line = line[:end]
		}
		if hints.Skip != nil && skipped < *hints.Skip {
			r.Discard(len(line))
			continue
		}
		if named, found := bytes.CutPrefix(bytes.TrimRight(line, "\r\n"), []byte("sep=")); found && len(named) == 1 {
			if hints.Dialect.Delimiter == 0 {
				hints.Dialect.Delimiter = named[0]
			}
			r.Discard(len(line))
		}
		break
	}
	return nil
}

func firstLineEnd(data []byte) int {
	end := bytes.IndexAny(data, "\r\n") + 1
	if end > 0 && bytes.HasPrefix(data[end-1:], []byte("\r\n")) {
		end++
	}
	return end
}

// bestSample reads the start of the file in each dialect that the hints allow.
func bestSample(r *chunk.Reader, hints Hints) (*sample, error) {
	// With any one delimiter, a quote might seem to stay open to the file's end.
	cut := func(data []byte) (length int) {
		for size := sampleBytes; length < sampleBytes/2 && size/2 < max(len(data), sampleBytes); size *= 2 {
			for _, d := range candidates(hints) {
				length = max(length, d.Cut(data[:min(size, len(data))]))
			}
		}
		return length
	}
	c, err := r.Peek(cut)
	if err != nil {
		return nil, err
	}
	if length := cut(c.Data); length >= sampleBytes/2 {
		c.Data = c.Data[:length]
	}
	var best *sample
	var unsplit byte
	for _, dialect := range candidates(hints) {
		if dialect.Escape != dialect.Quote && hints.Dialect.Escape == 0 && !bytes.Contains(c.Data, []byte{dialect.Escape, dialect.Quote}) {
			continue
		}
		if dialect.Quote != hints.Dialect.Quote && bytes.IndexByte(c.Data, dialect.Delimiter) < 0 {
			continue
		}
		s := newSample(c, dialect, hints)
		if dialect.Quote != hints.Dialect.Quote && !s.needsNoQuotes() {
			continue
		}
		if s.width > 1 && hints.Dialect.Delimiter == 0 {
			unsplit = dialect.Delimiter
		}
		if best == nil || s.score > best.score || s.score == best.score && s.score <= 0 {
			best = s
		}
	}
	best.unsplit = unsplit
	return best, nil
}

// needsNoQuotes reports whether the lines make a table as they are.
func (s *sample) needsNoQuotes() bool {
	misfit := func(r record) bool { return r.hasValues() && len(r.cells) != s.width }
	return s.width > 1 && !slices.ContainsFunc(s.records[s.first:], misfit)
}

func candidates(hints Hints) []Dialect {
	given := hints.Dialect
	delimiters := []byte(Delimiters)
	escapes := []byte{given.Quote, '\\'}
	if given.Delimiter != 0 {
		delimiters = []byte{given.Delimiter}
	}
	if given.Escape != 0 || given.Quote == 0 {
		escapes = []byte{given.Escape}
	}
	var all []Dialect
	for _, given.Delimiter = range delimiters {
		for _, given.Escape = range escapes {
			all = append(all, given)
		}
		if given.Delimiter == '\t' && hints.GuessQuote {
			unquoted := given
			unquoted.Quote, unquoted.Escape = 0, 0
			all = append(all, unquoted)
		}
	}
	return all
}

// record is one record of a sample.
type record struct {
	cells    []string
	from, to int
	// filled counts the cells that are not blank, and extent is the number of the last.
	filled, extent int
	// spaced and tight tell whether some unquoted value has a space after its delimiter, and has none.
	spaced, tight bool
	problem       error
}

func (r record) hasValues() bool { return r.filled > 0 }

// sample is the start of a file, as one dialect reads it.
type sample struct {
	chunk   *chunk.Chunk
	dialect Dialect
	records []record
	// end is the offset after the records and comments.
	end int
	// width is the commonest number of fields.
	width int
	// first is the index of the header or, without one, of the first row.
	first int
	// score is higher the better the dialect fits, and positive if it finds columns.
	score int
	// unsplit is a delimiter that most lines have, whether or not it is this dialect's.
	unsplit byte
}

func newSample(c *chunk.Chunk, dialect Dialect, hints Hints) *sample {
	s := &sample{chunk: c, dialect: dialect}
	s.readRecords()
	onlyRemarks := !slices.ContainsFunc(s.records, func(r record) bool { return r.hasValues() && !r.isRemark() })
	counts := map[int]int{}
	for _, r := range s.records {
		if r.problem != nil {
			s.score -= 2
		} else if r.hasValues() && (!r.isRemark() || onlyRemarks) {
			counts[len(r.cells)]++
		}
	}
	for width, count := range counts {
		if count > counts[s.width] || count == counts[s.width] && width > s.width {
			s.width = width
		}
	}
	if dialect.Syntax == Files {
		s.findFirst(hints)
	}
	s.rate(counts)
	return s
}

func (s *sample) rate(counts map[int]int) {
	if s.dialect.Escape != s.dialect.Quote || s.dialect.Quote == 0 {
		s.score--
	}
	if s.first == len(s.records) {
		return
	}
	switch width := len(s.records[s.first].cells); {
	case width > 1:
		// Finding columns at all outweighs any number of flaws.
		s.score += 2*counts[width] + 2*maxSampled
		if slices.ContainsFunc(s.records[:s.first], record.hasValues) {
			s.score--
		}
	case s.width > 1:
		// One name above values such as 1,5: the delimiter is part of them.
		s.score -= 2 * maxSampled
	}
}

func (s *sample) readRecords() {
	split := splitter{Dialect: &s.dialect}
	split.reset(slices.Clone(s.chunk.Data))
	defer func() { s.end = min(split.at, len(split.data)) }()
	for filled := 0; filled < sampleRecords && len(s.records) < maxSampled && split.atRecord(); {
		r := record{from: split.at}
		split.fields = split.fields[:0]
		split.splitRecord()
		r.to = min(split.at, len(split.data))
		r.problem = split.problem.Err
		// The sample may end within a record, where another dialect ends one.
		if r.problem != nil && split.at > len(split.data) && filled > 0 {
			return
		}
		for i, f := range split.fields {
			r.cells = append(r.cells, split.text(f))
			if strings.TrimSpace(split.text(f)) != "" {
				r.filled, r.extent = r.filled+1, i+1
				if i > 0 && !f.quoted {
					r.spaced = r.spaced || split.data[f.from] == ' '
					r.tight = r.tight || split.data[f.from] != ' '
				}
			}
		}
		s.records = append(s.records, r)
		filled += min(r.filled, 1)
	}
}

// isSpaced reports whether the file puts a space after each delimiter.
func (s *sample) isSpaced() bool {
	records := s.records[s.first:]
	return slices.ContainsFunc(records, func(r record) bool { return r.spaced }) &&
		!slices.ContainsFunc(records, func(r record) bool { return r.tight })
}
