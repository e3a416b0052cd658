package files

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/exec/files/filetype"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// settleHeader makes the first file that has rows decide whether all have a
// header, since a short part of an export is too little to guess from.
func (o *opener) settleHeader(ctx context.Context, to *report) error {
	hints := &o.options.hints
	for order := 0; order < len(o.inputs) && hints.Header == nil && o.options.format == filetype.CSV; order++ {
		f, err := o.open(ctx, order)
		if err != nil {
			return err
		}
		f.close()
		if f.layout.Width == 0 {
			continue
		}
		o.leader = f
		hints.Header = new(f.layout.Header != nil)
		// COPY says how it matched the columns instead.
		doubtful := f.layout.First == csv.MayBeHeader && o.options.usage == inFunction
		switch {
		case *hints.Header && (doubtful || o.options.names != nil):
			to.guess(notice("the first row of %s is read as a header; if it is data, set the option header to false", f.name()).
				WithHint("If it is a title, the skip option passes over it."))
		case !*hints.Header && o.options.names == nil:
			to.guess(notice("the first row of %s is read as data; if it is a header, set the option header to true", f.name()))
		}
	}
	return nil
}

// checkFirstRow refuses a file that contradicts what was guessed from the leader.
func (f *textFile) checkFirstRow(leader *textFile) error {
	own, led := f.layout, leader.layout
	agrees := own.First != csv.IsHeader
	if led.Header != nil {
		names := fieldset.NewIndex(led.Header)
		sharesName := slices.ContainsFunc(own.Header, func(name string) bool { return name != "" && names.Find(name) >= 0 })
		agrees = own.First == csv.IsHeader || own.First == csv.MayBeHeader && sharesName || slices.Equal(own.Header, led.Header)
	}
	if agrees || own.Width == 0 {
		return nil
	}
	return sqlerr.New(sqlerr.BadCopyFileFormat, "only one of this file and %s seems to have a header", leader.name()).
		WithHint("The header option says whether all have one. Otherwise, read them separately.")
}
