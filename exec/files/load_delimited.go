package files

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/exec/files/filetype"
	"github.com/deltasql/deltasql/exec/files/option"
	"github.com/deltasql/deltasql/internal/format/cell"
	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// delimited looks at the start of each file, for the columns that it has and the
// way it writes numbers and dates.
func (l *loader) delimited(ctx context.Context) (*Loading, error) {
	l.options.hints.IsColumn = func(name string) bool { return l.matcher.Find(name) >= 0 }
	if err := l.settleHeader(ctx, l.report); err != nil {
		return nil, err
	}
	profiles := make([]*cell.Profile, len(l.target))
	var delimiters string
	for file, err := range l.files(ctx) {
		if err == nil && file.layout.Width > 0 {
			delimiters = file.addDelimiter(delimiters)
			err = l.sample(ctx, file, profiles)
		}
		if err != nil {
			return nil, err
		}
	}
	var present []int
	for column, profile := range profiles {
		if profile != nil {
			present = append(present, column)
		}
	}
	if present == nil {
		return l.loading(&textSource{fields: l.target}, fieldset.Names(l.target)), nil
	}
	source := &textSource{place: func(file *textFile) (placement, error) {
		p, err := l.placeInFile(file)
		if err == nil {
			p.columns = lists.Pick(p.columns, present)
		}
		return p, err
	}}
	source.fields = lists.Pick(l.target, present)
	profiles = lists.Pick(profiles, present)
	evidence := cell.EvidenceOf(profiles, delimiters)
	for i, field := range source.fields {
		format := cell.Format{Type: field.Type, Conventions: profiles[i].Conventions(evidence)}
		format.Strict = l.options.format == filetype.Text && l.options.conventions == cell.Conventions{}
		source.formats = append(source.formats, format)
	}
	return l.text(source, fieldset.Names(source.fields))
}

// sample shows a file's first chunk to the profiles of the target's columns,
// making those that are missing.
func (l *loader) sample(ctx context.Context, file *textFile, profiles []*cell.Profile) error {
	p, err := l.placeInFile(file)
	if err != nil {
		return err
	}
	if file.layout.Header != nil && l.options.byName == nil && !l.matchesByName(file) {
		l.report.guess(notice("the header of %s names none of the columns, so they are matched by position", file.name()))
	}
	inFile := make([]*cell.Profile, p.width)
	for column, position := range p.columns {
		if position < 0 {
			continue
		}
		if profiles[column] == nil {
			profiles[column] = new(cell.NewProfileOf(l.target[column].Type, l.options.conventions))
		}
		inFile[position] = profiles[column]
		l.heldBy(file.input)[column] = true
	}
	for c, err := range file.rest(ctx) {
		if err == nil {
			// The load itself reports malformed rows.
			_, err = observeChunk(csv.NewScanner(file.layout.Dialect, p.width), c, inFile, func(chunk.Problem) error { return nil })
		}
		return err
	}
	return nil
}

func (l *loader) matchesByName(file *textFile) bool {
	header := file.layout.Header
	return header != nil && option.ValueOr(l.options.byName, slices.ContainsFunc(header, l.options.hints.IsColumn))
}

// placeInFile finds each of the target's columns in a file.
func (l *loader) placeInFile(file *textFile) (placement, error) {
	if err := l.checkHeader(file); err != nil {
		return placement{}, err
	}
	if l.matchesByName(file) {
		return l.placeByName(file)
	}
	p := placement{columns: make([]int, len(l.target))}
	for name := range file.partitions() {
		if column := l.matcher.Find(name); column >= 0 && file.layout.Width < len(l.target) {
			p.columns[column] = -1
		}
	}
	for column := range p.columns {
		if p.columns[column] == 0 {
			p.columns[column] = p.width
			p.width++
		}
	}
	if l.options.ignoreExtraColumns {
		p.width = max(p.width, file.layout.Width)
	}
	return p, nil
}

func (l *loader) placeByName(file *textFile) (placement, error) {
	width := file.layout.Width
	for width > 1 && file.layout.Header[width-1] == "" && file.layout.Dialect.Syntax == csv.Files {
		width--
	}
	matches, err := l.match(file.input, file.names[:width])
	p := placement{columns: slices.Repeat([]int{-1}, len(l.target)), width: width}
	for position, column := range matches {
		if column >= 0 {
			p.columns[column] = position
		}
	}
	return p, err
}

// placeInStream passes over a client's header, as PostgreSQL does, unless by_name is set.
// A header that shows the columns to be in another order is refused.
func (l *loader) placeInStream(file *textFile) (placement, error) {
	if err := l.checkHeader(file); err != nil || file.layout.Header == nil || !option.ValueOr(l.options.byName, true) {
		return inOrder(len(l.target)), err
	}
	p, err := l.placeByName(file)
	if l.options.byName != nil {
		return p, err
	}
	if err == nil && !slices.Contains(p.columns, -1) && !slices.IsSorted(p.columns) {
		return p, sqlerr.New(sqlerr.BadCopyFileFormat, "the header has the columns %s in another order", fieldset.List(l.target)).
			WithHint("List the columns after the table's name in the header's order, or set the option by_name to true or false.")
	}
	return inOrder(len(l.target)), nil
}

// checkHeader enforces HEADER MATCH.
func (l *loader) checkHeader(file *textFile) error {
	named := func(name string, field vector.Field) bool { return strings.EqualFold(name, field.Name) }
	if l.options.headerMustMatch && !slices.EqualFunc(file.layout.Header, l.target, named) {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "the header of %s does not match the columns %s", file.name(), fieldset.List(l.target))
	}
	return nil
}
