package files

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/files/filetype"
	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// maxListed is how many skipped rows, and how many guesses, are told one by one.
const maxListed = 20

// report collects from all workers what a read guessed or left out.
type report struct {
	mutex   sync.Mutex
	guesses []*sqlerr.Error
	// skipped counts rows, and skippedLines their lines.
	skipped, skippedLines int64
	earliest              []skippedRow
	omitted               csv.Omitted
}

type skippedRow struct {
	file *textFile
	chunk.Problem
}

// describe puts the file, line and column before a problem.
func (f *textFile) describe(p chunk.Problem) error {
	place := fmt.Sprintf("%s, line %d", f.name(), p.Line)
	switch {
	case p.Name != "" && p.Column == 0:
		place += fmt.Sprintf(`, column "%s"`, p.Name)
	case p.Name != "":
		place += fmt.Sprintf(`, column %d ("%s")`, p.Column, p.Name)
	case p.Column > 0 && p.Column <= len(f.layout.Header):
		place += fmt.Sprintf(`, column %d ("%s")`, p.Column, f.names[p.Column-1])
	case p.Column > 0:
		place += fmt.Sprintf(", column %d", p.Column)
	}
	return fmt.Errorf("%s: %w", place, p.Err)
}

// rejecter returns what to do about a file's malformed rows.
func (r *report) rejecter(f *textFile) chunk.Reject {
	return func(p chunk.Problem) error {
		if !f.options.skipErrors {
			err := sqlerr.From(f.describe(p))
			switch {
			case err.Hint != "", f.options.usage == inCopyFromClient:
			case f.options.format == filetype.Text:
				err = err.WithHint("The file was read in PostgreSQL's text format. For CSV, add (FORMAT csv).")
			default:
				err = err.WithHint("With the option on_error set to 'skip', such rows are left out and reported.")
			}
			return err
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.skipped, r.skippedLines = r.skipped+1, r.skippedLines+1+p.MoreLines
		row := skippedRow{f, p}
		at, _ := slices.BinarySearchFunc(r.earliest, row, func(a, b skippedRow) int {
			return cmp.Or(cmp.Compare(a.file.order, b.file.order), cmp.Compare(a.Line, b.Line))
		})
		r.earliest = slices.Insert(r.earliest, at, row)
		r.earliest = r.earliest[:min(len(r.earliest), maxListed)]
		return nil
	}
}

func (r *report) guess(n *sqlerr.Error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if n != nil && len(r.guesses) < maxListed {
		r.guesses = append(r.guesses, n)
	}
}

func (r *report) opened(f *textFile) {
	if lines := f.layout.TitleLines; lines > 0 {
		r.guess(notice("passed over %s above the header of %s; the skip option sets how many", sqlerr.Plural(lines, "line"), f.name()))
	}
	if f.layout.Unsplit != 0 {
		r.guess(notice("%s is read as one column, though most of its lines hold %q; the delimiter and skip options say otherwise",
			f.name(), f.layout.Unsplit))
	}
	if f.options.hints.GuessQuote && f.layout.Dialect.Quote == 0 {
		r.guess(notice("the quotes in %s are read as ordinary characters; the quote option says otherwise", f.name()))
	}
}

func (r *report) addOmitted(omitted csv.Omitted) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.omitted.EmptyRows += omitted.EmptyRows
	r.omitted.Remarks += omitted.Remarks
}

// notices is called once the workers are done.
func (r *report) notices() []*sqlerr.Error {
	all := slices.Clone(r.guesses)
	if r.omitted.Remarks > 0 {
		all = append(all, notice("passed over %s with a leading #; with the skip option none is, and with the comment option all are",
			sqlerr.Plural(r.omitted.Remarks, "line")))
	}
	if r.omitted.EmptyRows > 0 {
		all = append(all, notice("passed over %s; set the option skip_empty_rows to false to keep them", sqlerr.Plural(r.omitted.EmptyRows, "empty row")))
	}
	for _, row := range r.earliest {
		extent := ""
		if row.MoreLines > 0 {
			extent = fmt.Sprintf(" (the row runs to line %d)", row.Line+row.MoreLines)
		}
		all = append(all, notice("skipped %v%s", row.file.describe(row.Problem), extent))
	}
	if r.skipped > 0 {
		total := sqlerr.Plural(r.skipped, "malformed row")
		if r.skippedLines > r.skipped {
			total += " of " + sqlerr.Plural(r.skippedLines, "line")
		}
		all = append(all, sqlerr.New(sqlerr.Warning, "skipped %s", total))
	}
	return all
}
