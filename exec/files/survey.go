package files

import (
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
	shape   *json.Shape
	rows    atomic.Int64
}

func newSurvey(o *opener) *survey {
	return &survey{opener: o, shape: json.NewShape(o.options.conventions)}
}

// observation reads a chunk on a worker. It returns how to add what it found to
// the survey, which is done in the order of the chunks.
type observation func() (merge func(), err error)

// pending is an observation that may still be running.
type pending struct {
	done  sync.WaitGroup
	merge func()
	err   error
}

func (s *survey) run(ctx context.Context) error {
	var queue []*pending
	// drain waits until few observations are left, and returns the earliest error.
	drain := func(left int) (err error) {
		for ; len(queue) > left || err != nil && len(queue) > 0; queue = queue[1:] {
			if queue[0].done.Wait(); err == nil {
				if err = queue[0].err; err == nil {
					queue[0].merge()
				}
			}
		}
		return err
	}
	started := false
	readErr := s.eachObservation(ctx, func(observe observation) error {
		p := &pending{}
		p.done.Go(func() {
			defer sqlerr.Recover(&p.err)
			p.merge, p.err = observe()
		})
		queue = append(queue, p)
		// The first chunk settles most text columns, which the others then pass over.
		if !started {
			started = true
			return drain(0)
		}
		return drain(max(s.env.Workers, 1))
	})
	if err := drain(0); err != nil {
		return err
	}
	return readErr
}

func (s *survey) eachObservation(ctx context.Context, start func(observation) error) error {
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

func (s *survey) jsonObserver(file *textFile) func(*chunk.Chunk) observation {
	return func(c *chunk.Chunk) observation {
		return func() (func(), error) {
			defer c.Release()
			shape := json.NewShape(s.options.conventions)
			rows, err := shape.ObserveChunk(file.framing, c, s.report.rejecter(file))
			s.rows.Add(int64(rows))
			return func() { s.shape.Merge(shape) }, err
		}
	}
}

// csvObserver also reports whether any of the file's columns has a type to infer.
func (s *survey) csvObserver(file *textFile) (observe func(*chunk.Chunk) observation, infers bool) {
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
	return func(c *chunk.Chunk) observation {
		own := make([]*cell.Profile, len(shared))
		for i, profile := range shared {
			own[i] = new(*profile)
		}
		return func() (func(), error) {
			defer c.Release()
			scanner := scanners.Get().(*csv.Scanner)
			defer scanners.Put(scanner)
			rows, err := observeChunk(scanner, c, own, s.report.rejecter(file))
			s.rows.Add(rows)
			s.report.addEmptyRows(scanner.EmptyRows())
			return func() {
				for i, profile := range own {
					shared[i].Merge(profile)
				}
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
	names, decide := s.shape.Keys(), func(_ int, name string) (cell.Format, *sqlerr.Error) { return s.shape.Decide(name) }
	if s.options.format != formatJSON {
		// A delimiter at the end of every line makes no column.
		names = slices.Clone(s.columns.names)
		for last := len(names) - 1; last > 0 && s.unnamed[last] && s.profiles[last].Empty(); last-- {
			names = names[:last]
		}
		mark := cell.DecimalMarkOf(s.profiles)
		decide = func(i int, name string) (cell.Format, *sqlerr.Error) { return s.profiles[i].Decide(name, mark) }
	}
	for i, name := range names {
		format, doubt := decide(i, name)
		if declared := s.options.declaredType(name); declared != nil {
			format.Type = declared
		} else {
			s.report.guess(doubt)
		}
		fields, formats = append(fields, vector.Field{Name: name, Type: format.Type}), append(formats, format)
	}
	return fields, formats
}
