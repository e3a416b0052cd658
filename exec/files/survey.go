package files

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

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
	report  report
	columns nameIndex
	// profiles parallel columns, for delimited files.
	profiles []*cell.Profile
	// unnamed marks the columns that no header has named.
	unnamed []bool
	// commaDelimited says that some file is.
	commaDelimited bool
	shape          *json.Shape
	rows           atomic.Int64
}

func newSurvey(o *opener) *survey {
	return &survey{opener: o, shape: json.NewShape(o.options.conventions)}
}

// run observes chunks side by side, and merges what each shows in their order.
func (s *survey) run(ctx context.Context) error {
	var observations sequence
	// The first chunk goes alone: it settles most text columns, which the others then pass over.
	ahead := 0
	readErr := s.eachObservation(ctx, func(observe task) error {
		observations.start(observe)
		err := observations.wait(ahead)
		ahead = s.env.Workers
		return err
	})
	return cmp.Or(observations.wait(0), readErr)
}

func (s *survey) eachObservation(ctx context.Context, start func(task) error) error {
	// The files are read again afterwards, so this pass ends half way.
	progress.From(ctx).Expect(totalSize(s.inputs))
	defer progress.From(ctx).Expect(-totalSize(s.inputs))
	for file, err := range s.metered(ctx).files(ctx) {
		if err != nil {
			return err
		}
		s.report.opened(file)
		observe, wholeFile := s.jsonObserver(file), true
		if s.options.format != formatJSON {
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

func (s *survey) jsonObserver(file *textFile) func(*chunk.Chunk) task {
	return func(c *chunk.Chunk) task {
		return func() (func() error, error) {
			defer c.Release()
			shape := json.NewShape(s.options.conventions)
			rows, err := shape.ObserveChunk(file.framing, c, s.report.rejecter(file))
			s.rows.Add(int64(rows))
			return func() error { s.shape.Merge(shape); return nil }, err
		}
	}
}

// csvObserver also reports whether any of the file's columns has a type to infer.
func (s *survey) csvObserver(file *textFile) (observe func(*chunk.Chunk) task, infers bool) {
	s.commaDelimited = s.commaDelimited || file.isCommaDelimited()
	shared := make([]*cell.Profile, len(file.names))
	for i, name := range file.names {
		declared, column := s.options.declaredType(name), s.columns.add(name)
		if column == len(s.profiles) {
			profile := cell.NewProfile(s.options.conventions)
			if declared != nil {
				profile = cell.NewProfileOf(declared, s.options.conventions)
			}
			s.profiles, s.unnamed = append(s.profiles, &profile), append(s.unnamed, true)
		}
		s.unnamed[column] = s.unnamed[column] && s.options.names == nil && file.layout.Header != nil && file.layout.Header[i] == ""
		shared[i], infers = s.profiles[column], infers || declared == nil
	}
	scanners := &sync.Pool{New: func() any { return csv.NewScanner(file.layout.Dialect, file.layout.Width) }}
	return func(c *chunk.Chunk) task {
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
			s.report.addEmptyRows(scanner.EmptyRows())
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

// decide returns the columns and how to read each.
func (s *survey) decide() (fields []vector.Field, formats []cell.Format) {
	evidence := cell.EvidenceOf(s.profiles, s.commaDelimited)
	names, decide := s.shape.Keys(), func(_ int, name string) (cell.Format, *sqlerr.Error) { return s.shape.Decide(name) }
	if s.options.format != formatJSON {
		// A delimiter at the end of every line makes no column.
		names = slices.Clone(s.columns.names)
		for last := len(names) - 1; last > 0 && s.unnamed[last] && s.profiles[last].Empty(); last-- {
			names = names[:last]
		}
		decide = func(i int, name string) (cell.Format, *sqlerr.Error) { return s.profiles[i].Decide(name, evidence) }
	}
	for i, name := range names {
		format, doubt := decide(i, name)
		if declared := s.options.declaredType(name); declared != nil {
			if format.Type = declared; s.options.format != formatJSON && declared.IsNumeric() {
				s.report.guess(s.profiles[i].Remark(name, evidence))
			}
		} else {
			s.report.guess(doubt)
		}
		fields, formats = append(fields, vector.Field{Name: name, Type: format.Type}), append(formats, format)
	}
	return fields, formats
}
