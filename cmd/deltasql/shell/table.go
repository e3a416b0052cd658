package shell

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// pageRows is how many rows are measured together, so that a long result streams.
	pageRows = 1000
	// narrowestColumn is what a column can be cut to and still be worth reading.
	narrowestColumn = 8
	columnGap       = " | "
	ellipsis        = "…"
)

// table is the layout for people to read.
type table struct {
	out        *bufio.Writer
	fields     []vector.Field
	formatters []text.Formatter
	names      []string
	// screen is the terminal's width, or 0 if nothing may be cut.
	screen   int
	expanded bool

	page    [][]string
	widths  []int
	written int
	started bool
	cut     bool
}

func newTable(out *bufio.Writer, fields []vector.Field, options text.Options, screen int, expanded bool) *table {
	t := &table{out: out, fields: fields, screen: screen, expanded: expanded, widths: make([]int, len(fields))}
	for _, field := range fields {
		t.names = append(t.names, printable(field.Name))
		t.formatters = append(t.formatters, text.NewOutputFormatter(field.Type, options))
	}
	return t
}

func (t *table) row(batch *vector.Batch, row int) error {
	cells := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		cells[i] = "NULL"
		if !column.IsNull(row) {
			cells[i] = printable(string(t.formatters[i](nil, column, row)))
		}
	}
	t.page = append(t.page, cells)
	if len(t.page) < pageRows {
		return nil
	}
	t.writePage()
	return t.out.Flush()
}

func (t *table) end() {
	t.writePage()
	count := fmt.Sprintf("%d rows", t.written)
	if t.written == 1 {
		count = "1 row"
	}
	if t.cut {
		count += `; \x shows whole values`
	}
	fmt.Fprintf(t.out, "(%s)\n\n", count)
}

func (t *table) writePage() {
	widths, fits := t.measure()
	if !t.started {
		t.started = true
		t.expanded = t.expanded || !fits && len(t.page) > 0
		if !t.expanded {
			t.writeHeader(widths)
		}
	}
	for _, cells := range t.page {
		t.written++
		if t.expanded {
			t.writeRecord(cells)
		} else {
			t.writeLine(cells, widths)
		}
	}
	t.page = t.page[:0]
}

// measure returns the columns' widths, and whether they fit the screen. It cuts
// the widest text, and never a number, which would read as another.
func (t *table) measure() (widths []int, fits bool) {
	for _, cells := range append(t.page, t.names) {
		for i, cell := range cells {
			t.widths[i] = max(t.widths[i], runewidth.StringWidth(cell))
		}
	}
	// One column, such as a plan, is better wrapped by the terminal than cut.
	if t.screen == 0 || len(t.fields) == 1 {
		return t.widths, true
	}
	for limit := t.screen; limit >= narrowestColumn; limit-- {
		total := len(columnGap)*(len(t.widths)-1) + 1
		widths = slices.Clone(t.widths)
		for i, field := range t.fields {
			if !field.Type.IsNumeric() {
				widths[i] = min(widths[i], limit)
			}
			total += widths[i]
		}
		if total < t.screen {
			return widths, true
		}
	}
	return t.widths, false
}

func (t *table) writeHeader(widths []int) {
	t.writeLine(t.names, widths)
	rules := make([]string, len(widths))
	for i, width := range widths {
		if t.screen > 0 {
			width = min(width, max(t.screen-2, 0))
		}
		rules[i] = strings.Repeat("-", width+2)
	}
	fmt.Fprintln(t.out, strings.Join(rules, "+"))
}

func (t *table) writeLine(cells []string, widths []int) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = runewidth.Truncate(cell, widths[i], ellipsis)
		t.cut = t.cut || shown[i] != cell
		if t.fields[i].Type.IsNumeric() {
			shown[i] = runewidth.FillLeft(shown[i], widths[i])
		} else if i < len(cells)-1 {
			shown[i] = runewidth.FillRight(shown[i], widths[i])
		}
	}
	fmt.Fprintf(t.out, " %s\n", strings.Join(shown, columnGap))
}

func (t *table) writeRecord(cells []string) {
	width := 0
	for _, name := range t.names {
		width = max(width, runewidth.StringWidth(name))
	}
	fmt.Fprintf(t.out, "-[ RECORD %d ]-\n", t.written)
	for i, cell := range cells {
		fmt.Fprintln(t.out, runewidth.FillRight(t.names[i], width)+columnGap+cell)
	}
}
