package files

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/exec/files/filetype"
	"github.com/deltasql/deltasql/exec/files/ordered"
	"github.com/deltasql/deltasql/internal/format/cell"
	"github.com/deltasql/deltasql/internal/format/chunk"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/format/json"
	"github.com/deltasql/deltasql/internal/progress"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// survey is a pass over files that finds their columns and profiles the values.
type survey struct {
	*opener
	report report
	rows   atomic.Int64
	// shape belongs to JSON files, and the rest to delimited ones.
	shape      *json.Shape
	headers    fieldset.Lists
	spellings  []*surveyedColumn
	bySpelling map[string]*surveyedColumn
	delimiters string
	// sawKeys is told the keys in each chunk of a JSON file.
	sawKeys func(input, []string)
}

// surveyedColumn is what the files hold under one spelling of a name.
type surveyedColumn struct {
	name    string
	profile cell.Profile
	// named says that a header or an option has given the name.
	named bool
}

func newSurvey(o *opener) *survey {
	return &survey{opener: o, shape: json.NewShape(o.options.conventions), bySpelling: map[string]*surveyedColumn{}, sawKeys: func(input, []string) {}}
}

// run observes chunks side by side, and merges what each shows in their order.
func (s *survey) run(ctx context.Context) error {
	var observations ordered.Sequence
	// The first chunk goes alone: it settles most text columns, which the others then pass over.
	ahead := 0
	readErr := s.eachObservation(ctx, func(observe ordered.Task) error {
		observations.Start(observe)
		err := observations.Wait(ahead)
		ahead = s.env.Workers
		return err
	})
	return cmp.Or(observations.Wait(0), readErr)
}

func (s *survey) eachObservation(ctx context.Context, start func(ordered.Task) error) error {
	// The files are read again afterwards, so this pass ends half way.
	progress.From(ctx).Expect(totalSize(s.inputs))
	defer progress.From(ctx).Expect(-totalSize(s.inputs))
	for file, err := range s.metered(ctx).files(ctx) {
		if err != nil {
			return err
		}
		s.report.opened(file)
		observe := s.jsonObserver(file)
		wholeFile := true
		if s.options.format != filetype.JSON {
			observe, wholeFile = s.csvObserver(file)
		}
		for c, err := range file.rest(ctx) {
			if err == nil {
				err = start(observe(c))
			}
			if err != nil {
				return err
			}
			if !wholeFile {
				s.rows.Add(estimateRows(file.Size, len(file.names)))
				break
			}
		}
	}
	return nil
}

func estimateRows(size int64, columns int) int64 {
	const bytesPerValue = 8
	return size / int64(bytesPerValue*max(columns, 1))
}

func (s *survey) jsonObserver(file *textFile) func(*chunk.Chunk) ordered.Task {
	return func(c *chunk.Chunk) ordered.Task {
		return func() (func() error, error) {
			defer c.Release()
			shape := json.NewShape(s.options.conventions)
			rows, err := shape.ObserveChunk(file.framing, c, s.report.rejecter(file))
			s.rows.Add(int64(rows))
			return func() error {
				s.sawKeys(file.input, shape.Keys())
				s.shape.Merge(shape)
				return nil
			}, err
		}
	}
}

// csvObserver also reports whether any of the file's columns has a type to infer.
func (s *survey) csvObserver(file *textFile) (observe func(*chunk.Chunk) ordered.Task, infers bool) {
	s.delimiters = file.addDelimiter(s.delimiters)
	s.headers.Add(file.names)
	shared := make([]*cell.Profile, len(file.names))
	for i, name := range file.names {
		named := s.options.names != nil || file.layout.Header == nil || file.layout.Header[i] != ""
		declared := s.options.declaredType(name, file.names)
		// Only its values show whether a nameless column is one at all.
		inferred := declared == nil || !named && declared.Kind == vector.String
		column := s.bySpelling[name]
		if column == nil {
			column = &surveyedColumn{name: name, profile: cell.NewProfile(s.options.conventions)}
			if !inferred {
				column.profile = cell.NewProfileOf(declared, s.options.conventions)
			}
			s.bySpelling[name] = column
			s.spellings = append(s.spellings, column)
		}
		column.named = column.named || named
		shared[i] = &column.profile
		infers = infers || inferred
	}
	scanners := &sync.Pool{New: func() any { return csv.NewScanner(file.layout.Dialect, file.layout.Width) }}
	return func(c *chunk.Chunk) ordered.Task {
		own := make([]*cell.Profile, len(shared))
		for i, profile := range shared {
			own[i] = new(*profile)
		}
		return func() (func() error, error) {
			defer c.Release()
			scanner := scanners.Get().(*csv.Scanner)
			defer scanners.Put(scanner)
			rows, err := observeChunk(scanner, c, own, s.report.rejecter(file))
			s.rows.Add(rows)
			s.report.addOmitted(scanner.Omitted())
			return func() error {
				for i, profile := range own {
					shared[i].Merge(profile)
				}
				return nil
			}, err
		}
	}, infers
}

// observeChunk shows each column to its profile, unless that is nil.
func observeChunk(from scanner, c *chunk.Chunk, profiles []*cell.Profile, reject chunk.Reject) (total int64, err error) {
	const batchRows = 256
	var cells vector.Vector
	for from.Reset(c); ; {
		rows, err := from.Next(batchRows, reject)
		if rows == 0 || err != nil {
			return total, err
		}
		total += int64(rows)
		for column, profile := range profiles {
			if profile != nil && !profile.Settled() {
				from.Column(column, &cells)
				profile.ObserveAll(&cells)
			}
		}
	}
}

// decide fills in the columns and how to read each.
func (s *survey) decide(found *inference) {
	if s.options.format == filetype.JSON {
		for _, key := range s.shape.Keys() {
			format, doubt := s.shape.Decide(key)
			s.addField(found, key, s.options.declaredType(key, s.shape.Keys()), format, doubt)
		}
		return
	}
	found.columns = fieldset.NewIndex(s.headers...)
	columns := make([]*surveyedColumn, len(found.columns.Names))
	var profiles []*cell.Profile
	for _, spelling := range s.spellings {
		i := found.columns.Find(spelling.name)
		if columns[i] == nil {
			columns[i] = spelling
			profiles = append(profiles, &spelling.profile)
			continue
		}
		columns[i].profile.Merge(&spelling.profile)
		columns[i].named = columns[i].named || spelling.named
	}
	// A delimiter at the end of every line makes no column.
	for last := len(columns) - 1; last > 0 && !columns[last].named && columns[last].profile.Empty(); last-- {
		columns = columns[:last]
	}
	evidence := cell.EvidenceOf(profiles, s.delimiters)
	for _, column := range columns {
		format, doubt := column.profile.Decide(column.name, evidence)
		s.addField(found, column.name, s.options.declaredType(column.name, found.columns.Names), format, doubt)
	}
}

func (s *survey) addField(found *inference, name string, declared *vector.Type, format cell.Format, doubt *sqlerr.Error) {
	if declared != nil {
		format.Type = declared
	} else {
		s.report.guess(doubt)
	}
	found.fields = append(found.fields, vector.Field{Name: name, Type: format.Type})
	found.formats = append(found.formats, format)
}
