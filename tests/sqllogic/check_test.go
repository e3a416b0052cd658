package sqllogic

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// check returns what is wrong with the answer to a record, or nil.
func (r record) check(got *answer, err error) error {
	switch {
	case r.header[1] == "error":
		return checkError(r.header[2:], err)
	case err != nil:
		return fmt.Errorf("%s %s", sqlerr.From(err).Code, describe(sqlerr.From(err)))
	case r.header[1] == "count":
		if !strings.HasSuffix(got.tag, " "+r.header[2]) {
			return fmt.Errorf("got %q, want %s rows", got.tag, r.header[2])
		}
	case r.isQuery():
		if lines := r.render(got); !slices.Equal(lines, r.expected) {
			return fmt.Errorf("got\n%s\nwant\n%s", strings.Join(lines, "\n"), strings.Join(r.expected, "\n"))
		}
	}
	return nil
}

func checkError(want []string, err error) error {
	if err == nil {
		return fmt.Errorf("succeeded, want error %s", strings.Join(want, " "))
	}
	got := sqlerr.From(err)
	if len(want) > 0 && (string(got.Code) != want[0] || !strings.Contains(describe(got), strings.Join(want[1:], " "))) {
		return fmt.Errorf("got  %s %s\nwant %s", got.Code, describe(got), strings.Join(want, " "))
	}
	return nil
}

func describe(e *sqlerr.Error) string {
	text := e.Message
	if e.Position > 0 {
		text += fmt.Sprintf(" at %d", e.Position)
	}
	if e.Hint != "" {
		text += " HINT: " + e.Hint
	}
	if e.Code == sqlerr.InternalError {
		text += "\n" + e.Detail
	}
	return text
}

// render writes an answer as the record's expected lines are written.
func (r record) render(got *answer) []string {
	layout, order := r.header[1], ""
	if len(r.header) > 2 {
		order = r.header[2]
	}
	if layout != "rows" && layout != "named" {
		return r.renderValues(got, layout, order)
	}
	var lines []string
	for _, row := range got.rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	if order == "rowsort" {
		slices.Sort(lines)
	}
	if layout == "named" {
		lines = slices.Insert(lines, 0, strings.Join(got.names, "|"))
	}
	return lines
}

// renderValues is SQLite's layout: a value on each line, or the hash of them all.
func (r record) renderValues(got *answer, types, order string) []string {
	if len(got.names) != len(types) {
		return []string{fmt.Sprintf("%d columns", len(got.names))}
	}
	for _, row := range got.rows {
		for i, value := range row {
			row[i] = asType(types[i], value)
		}
	}
	if order == "rowsort" {
		slices.SortFunc(got.rows, slices.Compare)
	}
	values := slices.Concat(got.rows...)
	if order == "valuesort" {
		slices.Sort(values)
	}
	if len(r.expected) == 1 && strings.Contains(r.expected[0], " values hashing to ") {
		return []string{fmt.Sprintf("%d values hashing to %x", len(values), md5.Sum([]byte(strings.Join(values, "\n")+"\n")))}
	}
	return values
}

// asType shows a value as an integer (I) or with three decimals (R), as SQLite's runner does.
func asType(letter byte, value string) string {
	if whole, err := strconv.ParseInt(value, 10, 64); err == nil && letter == 'I' {
		return strconv.FormatInt(whole, 10)
	}
	number, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || letter == 'T':
		return value
	case letter == 'I':
		return strconv.FormatInt(int64(number), 10)
	}
	return strconv.FormatFloat(number, 'f', 3, 64)
}
