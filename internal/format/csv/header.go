package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/format/cell"
)

// remarkMark begins the lines that many programs write above a header.
const remarkMark = '#'

// Verdict is what the first row of a file looks like.
type Verdict uint8

// The verdicts.
const (
	IsData Verdict = iota
	// MayBeHeader is a row that would do as data too.
	MayBeHeader
	IsHeader
)

// findFirst passes blank lines, remarks that cannot be rows and, if a header clearly follows it, a title.
func (s *sample) findFirst(hints Hints) {
	isAside := func(r record) bool {
		return !r.hasValues() || hints.Skip == nil && r.isRemark() && len(r.cells) != s.width
	}
	s.first = slices.IndexFunc(s.records, func(r record) bool { return !isAside(r) })
	if s.first < 0 {
		// Rows of NULLs are rows all the same.
		s.first = 0
		if choose(hints.Header, true) {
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
	header := slices.IndexFunc(s.records, func(r record) bool {
		isSparse := len(r.cells) < s.width || r.extent < extent && r.filled <= max(1, extent/2)
		return !isAside(r) && !r.isRemark() && !isSparse
	})
	if header <= s.first || header > maxTitleRecords {
		return
	}
	// Above text, a title must be set off by an empty row, be padded as a spreadsheet pads it, or be a remark.
	above := s.records[header-1]
	isSetOff := !above.hasValues() || above.filled == 1 && len(above.cells) == s.width || readsAsRemark(above.cells[0], true)
	if v := s.judge(header, hints.IsColumn); v == IsHeader || v == MayBeHeader && isSetOff {
		s.first = header
	}
}

func (r record) isRemark() bool { return r.cells[0] != "" && r.cells[0][0] == remarkMark }

// readsAsRemark tells a remark from a row that begins with a value such as #fff.
func readsAsRemark(line string, fitsWidth bool) bool {
	return line != "" && line[0] == remarkMark && (!fitsWidth || strings.HasPrefix(line[1:], " "))
}

// comparison counts how the cells of a record relate to the columns below it.
type comparison struct {
	// names are text above numbers, dates or booleans, and words those of them without a digit.
	names, words int
	// periods are years or dates above values of another class.
	periods int
	// values are the other numbers, dates and booleans.
	values int
}

func (s *sample) compare(index int) (c comparison) {
	for column, text := range s.records[index].cells {
		class := cell.ClassOf(text)
		below := s.classBelow(index, column)
		switch {
		case (class == cell.Year || class == cell.Date) && below != cell.Text && below != class:
			c.periods++
		case class != cell.Text:
			c.values++
		case below != cell.Text && !s.isMissing(text):
			c.names++
			if !strings.ContainsAny(text, "0123456789") {
				c.words++
			}
		}
	}
	return c
}

// classBelow returns a class that the column has, or Text if half of its values are that.
func (s *sample) classBelow(index, column int) cell.Class {
	found, lead := cell.Text, 0
	for _, r := range s.records[index+1 : min(index+1+maxTitleRecords, len(s.records))] {
		if column >= len(r.cells) || strings.TrimSpace(r.cells[column]) == "" || readsAsRemark(r.cells[0], len(r.cells) == s.width) {
			continue
		}
		if class := cell.ClassOf(r.cells[column]); class == cell.Text {
			lead--
		} else {
			lead++
			found = max(found, class)
		}
	}
	if lead <= 0 {
		return cell.Text
	}
	return found
}

var missingValueMarks = []string{"", "na", "n/a", "#n/a", "null", `\n`, "-"}

func (s *sample) isMissing(text string) bool {
	text = strings.TrimSpace(text)
	return slices.Contains(missingValueMarks, strings.ToLower(text)) || slices.Contains(s.dialect.Nulls, text)
}

// judge says whether a record is a header, by the rows below it and, if they are known, the columns' names.
func (s *sample) judge(index int, isColumn func(string) bool) Verdict {
	c := s.compare(index)
	if isColumn == nil {
		switch {
		case c.values == 0 && c.words > 0:
			return IsHeader
		case c.names > c.values, c.values == 0 && c.periods != 1:
			return MayBeHeader
		}
		return IsData
	}
	cells, matches := s.records[index].cells, 0
	for _, name := range cells {
		if isColumn(strings.TrimSpace(name)) {
			matches++
		}
	}
	// A bad value in the first row must be an error, not a header that is dropped.
	switch {
	case matches == s.records[index].filled && matches > 0, c.values == 0 && (matches > 1 || matches > 0 && c.names > 0):
		return IsHeader
	case c.values+c.periods == 0 && (c.names > 1 || 2*matches >= len(cells)):
		return MayBeHeader
	}
	return IsData
}

// Names returns a distinct name for each column, whatever the header lacks or repeats.
func (l Layout) Names() []string {
	names := make([]string, l.Width)
	copy(names, l.Header)
	taken := map[string]bool{}
	var unnamed []int
	for i, name := range names {
		if name == "" || taken[name] {
			unnamed = append(unnamed, i)
		} else {
			taken[name] = true
		}
	}
	repeats := map[string]int{}
	for _, i := range unnamed {
		if names[i] == "" {
			names[i] = "column" + strconv.Itoa(i+1)
		}
		for base := names[i]; taken[names[i]]; {
			repeats[base]++
			names[i] = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		taken[names[i]] = true
	}
	return names
}
