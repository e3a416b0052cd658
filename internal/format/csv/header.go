package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/format/cell"
)

// findFirst passes blank lines and, if a header clearly follows it, a title.
func (s *sample) findFirst(hints Hints) {
	if s.first = slices.IndexFunc(s.records, record.hasValues); s.first < 0 {
		// Rows of NULLs are rows all the same.
		if s.first = 0; choose(hints.Header, true) {
			s.first = len(s.records)
		}
		return
	}
	if hints.Skip != nil || !choose(hints.Header, true) {
		return
	}
	extent := 0
	for _, r := range s.records {
		if len(r.cells) == s.width {
			extent = max(extent, r.extent)
		}
	}
	isSparse := func(r record) bool {
		return len(r.cells) < s.width || r.extent < extent && r.filled <= max(1, extent/2) || isComment(r) && len(r.cells) != s.width
	}
	header := slices.IndexFunc(s.records, func(r record) bool { return r.hasValues() && !isSparse(r) })
	if header > s.first && header <= maxTitleRecords && s.isHeaderAfterTitle(header, hints) {
		s.first = header
	}
}

func isComment(r record) bool { return strings.HasPrefix(r.cells[0], "#") }

func (s *sample) isHeaderAfterTitle(header int, hints Hints) bool {
	title := s.records[s.first:header]
	if names, _ := s.evidence(header); names > 0 {
		return true
	}
	if slices.ContainsFunc(s.records[header].cells, cell.IsTyped) {
		return false
	}
	namesColumn := func(name string) bool { return hints.IsColumn(strings.TrimSpace(name)) }
	if hints.Header == nil && hints.IsColumn != nil && !slices.ContainsFunc(s.records[header].cells, namesColumn) {
		return false
	}
	// Among columns of text, only a title that could not be a header itself will do.
	couldBeHeader := func(r record) bool { return !isComment(r) && (r.filled > 1 || r.filled == 1 && len(r.cells) == 2) }
	return !title[len(title)-1].hasValues() || !slices.ContainsFunc(title, couldBeHeader)
}

// evidence compares a record with the rows below it. It counts the columns of
// numbers, dates or booleans in which its cell is a name, and is a value too.
func (s *sample) evidence(index int) (names, values int) {
	for column, text := range s.records[index].cells {
		typed, untyped := 0, 0
		for _, r := range s.records[index+1 : min(index+1+maxTitleRecords, len(s.records))] {
			switch {
			case column >= len(r.cells) || strings.TrimSpace(r.cells[column]) == "":
			case cell.IsTyped(r.cells[column]):
				typed++
			default:
				untyped++
			}
		}
		switch isTyped := cell.IsTyped(text); {
		case isTyped && typed >= untyped:
			values++
		case !isTyped && typed > untyped && !s.isMissing(text):
			names++
		}
	}
	return names, values
}

var missingValueMarks = []string{"", "na", "n/a", "#n/a", "null", `\n`, "-"}

func (s *sample) isMissing(text string) bool {
	text = strings.TrimSpace(text)
	return slices.Contains(missingValueMarks, strings.ToLower(text)) || slices.Contains(s.dialect.Nulls, text)
}

func (s *sample) hasHeader(isColumn func(string) bool) bool {
	names, values := s.evidence(s.first)
	switch {
	case slices.ContainsFunc(s.records[:s.first], record.hasValues):
		return true
	case isColumn == nil:
		return names > 0 || values == 0
	}
	cells, matches := s.records[s.first].cells, 0
	for _, name := range cells {
		if isColumn(strings.TrimSpace(name)) {
			matches++
		}
	}
	// A bad value in the first row must be an error, not a header that is dropped.
	return matches == len(cells) || values == 0 && (names > 1 || 2*matches >= len(cells) || matches > 0 && names > 0)
}

// Names returns a distinct name for each column, whatever the header lacks or repeats.
func (l Layout) Names() []string {
	names := make([]string, l.Width)
	copy(names, l.Header)
	taken := map[string]bool{}
	var unnamed []int
	for i, name := range names {
		if key := strings.ToLower(name); name == "" || taken[key] {
			unnamed = append(unnamed, i)
		} else {
			taken[key] = true
		}
	}
	repeats := map[string]int{}
	for _, i := range unnamed {
		if names[i] == "" {
			names[i] = "column" + strconv.Itoa(i+1)
		}
		for base := names[i]; taken[strings.ToLower(names[i])]; {
			repeats[base]++
			names[i] = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}
