package scan

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// reader is one worker's share of a scan.
type reader struct {
	scan     *scan
	decoder  *parquet.Reader
	decoding *parquet.RowGroup
	handle   objectstore.Handle
	stages   []*stage
	cutoff   *cutoff
	columns  []columnState
	out      vector.Batch

	morsel  *morsel
	started bool
	ranges  []parquet.RowRange
	deleted roaring64.IntPeekable64
	yielded int64

	// The run of rows being read, and those of them that have passed so far.
	from      int64
	rows      int
	selection []int32
	all, kept []int32
	// runs is the selection as runs of rows, if its length is runsOf.
	runs   []vector.Span
	runsOf int
}

// columnState holds one column of the run.
type columnState struct {
	// decoded has all of the run's rows. It is nil until they are needed.
	decoded              *vector.Vector
	made, gathered, flat vector.Vector
}

// NewReader implements pipeline.Source.
func (s *scan) NewReader() (pipeline.Reader, error) {
	stages, err := s.newStages()
	cutoff := s.newCutoff()
	if cutoff != nil {
		stages = cutoff.insertInto(stages)
	}
	return &reader{
		scan: s, decoder: s.query.Footers.Reader(), stages: stages, cutoff: cutoff, columns: make([]columnState, len(s.columns)),
		out: vector.Batch{Columns: make([]*vector.Vector, len(s.node.Output))},
	}, err
}

// Claim implements pipeline.Reader.
func (r *reader) Claim(context.Context) (int, bool, error) {
	r.endMorsel()
	m, number, err := r.scan.queue.claim()
	r.morsel, r.started, r.yielded = m, false, 0
	return number, m != nil, r.scan.explained(err)
}

// Close implements pipeline.Reader.
func (r *reader) Close() {
	r.endMorsel()
	r.scan.query.Footers.Release(r.decoder)
	r.decoder = nil
}

func (r *reader) endMorsel() {
	r.handle.Close()
	if m := r.morsel; m != nil {
		if top := r.scan.top; top != nil {
			top.record(m.file.index, r.yielded)
		}
		r.scan.queue.meter.Advance(m.file.bytesOf(m.To - m.From))
		if m.endsGroup() {
			r.scan.queue.fetched.Shrink(m.reserved)
		}
		r.morsel = nil
	}
}

func (r *reader) start() error {
	m := r.morsel
	r.started, r.ranges, r.deleted = true, nil, nil
	if r.scan.top.excludes(m.file.index) {
		return nil
	}
	if err := m.prepared.wait(); err != nil {
		return err
	}
	if err := m.file.deletionsRead.wait(); err != nil {
		return err
	}
	r.ranges = m.appendRanges(nil)
	r.position()
	return nil
}

// position readies the decoder and the deletions for the first of the ranges.
func (r *reader) position() {
	m := r.morsel
	if m.file.deletedRows != nil {
		r.deleted = m.file.deletedRows.Iterator()
	}
	// A later piece of the same row group goes on where the decoder is.
	if m.stored != nil && m.stored != r.decoding {
		r.decoding = m.stored
		r.decoder.Start(m.stored)
		for _, stage := range r.stages {
			stage.dictionary = nil
		}
	}
	for i, c := range r.scan.columns {
		if c.perFile != nil {
			r.columns[i].made.SetConstant(c.perFile.Value(m.file.index), 1)
		}
	}
}

// Next implements pipeline.Reader.
func (r *reader) Next(ctx context.Context) (*vector.Batch, error) {
	ctx = r.handle.Attach(ctx)
	batch, err := r.next(ctx)
	for errors.Is(err, parquet.ErrTooWide) {
		r.ranges[0].From = r.from
		r.decoding = nil
		r.position()
		batch, err = r.next(ctx)
	}
	return batch, r.scan.explained(err)
}

func (r *reader) next(ctx context.Context) (*vector.Batch, error) {
	if !r.started {
		if err := r.start(); err != nil {
			return nil, err
		}
	}
	if !r.advance() {
		return nil, nil
	}
	slices.SortStableFunc(r.stages, byLead)
	for _, stage := range r.stages {
		if len(r.selection) == 0 {
			break
		}
		if err := stage.apply(ctx, r); err != nil {
			return nil, err
		}
	}
	r.out.Rows = len(r.selection)
	if r.out.Rows == 0 {
		return &r.out, nil
	}
	for i := range r.out.Columns {
		var err error
		if r.out.Columns[i], err = r.output(ctx, i); err != nil {
			return nil, err
		}
	}
	r.yielded += int64(r.out.Rows)
	r.scan.queue.yielded.Add(int64(r.out.Rows))
	return &r.out, r.cutoff.learn(&r.out)
}

// advance moves to the next run, and selects its live rows.
func (r *reader) advance() bool {
	for len(r.ranges) > 0 && r.ranges[0].From == r.ranges[0].To {
		r.ranges = r.ranges[1:]
	}
	limit := r.scan.node.Limit
	if len(r.ranges) == 0 || limit > 0 && r.yielded >= limit {
		return false
	}
	next := &r.ranges[0]
	r.from = next.From
	r.rows = int(min(next.To-next.From, int64(r.scan.query.BatchSize)))
	if r.morsel.stored != nil {
		r.rows = r.decoder.Fit(r.from, r.rows)
	}
	next.From += int64(r.rows)
	r.runsOf = 0
	for i := range r.columns {
		r.columns[i].decoded = nil
	}
	if len(r.all) < r.rows {
		r.all = vector.SharedIdentity(r.rows)
	}
	r.selection = r.all[:r.rows]
	if r.deleted != nil {
		r.dropDeleted()
	}
	return true
}

// roomFor returns the buffer for a selection. A lookup, which keeps a row or two, needs none for a whole run.
func (r *reader) roomFor(rows int) []int32 {
	const few = 16
	switch {
	case rows <= len(r.kept):
	case rows <= few:
		r.kept = make([]int32, few)
	default:
		r.kept = make([]int32, r.rows)
	}
	return r.kept
}

func (r *reader) dropDeleted() {
	first := uint64(r.morsel.stored.FirstRow() + r.from)
	live, next := r.roomFor(r.rows)[:0], 0
	for r.deleted.AdvanceIfNeeded(first); r.deleted.HasNext() && r.deleted.PeekNext() < first+uint64(r.rows); {
		row := int(r.deleted.Next() - first)
		live = append(live, r.all[next:row]...)
		next = row + 1
	}
	if next > 0 {
		r.selection = append(live, r.all[next:r.rows]...)
	}
}

// decode returns a column with all of the run's rows.
func (r *reader) decode(ctx context.Context, position int) (_ *vector.Vector, err error) {
	state, c := &r.columns[position], &r.scan.columns[position]
	switch {
	case state.decoded != nil:
	case c.stored != notStored:
		state.decoded, err = r.decoder.Read(ctx, c.stored, r.from, r.rows)
	case c.perFile != nil:
		state.made.MakeConstant(r.rows)
		state.decoded = &state.made
	default:
		state.made.Reset(vector.Int64Type, r.rows)
		positions := vector.Values[int64](&state.made)
		first := r.morsel.stored.FirstRow() + r.from
		for i := range positions {
			positions[i] = first + int64(i)
		}
		state.decoded = &state.made
	}
	return state.decoded, err
}

// output is selected for a column that no later filter reads. A lookup decodes it only where its rows are.
func (r *reader) output(ctx context.Context, position int) (*vector.Vector, error) {
	state := &r.columns[position]
	stored := r.scan.columns[position].stored
	first := r.selection[0]
	adjacent := int(r.selection[len(r.selection)-1]-first) == len(r.selection)-1
	if !adjacent || state.decoded != nil || stored == notStored || !r.morsel.stored.Lookup {
		return r.selected(ctx, position)
	}
	v, err := r.decoder.Read(ctx, stored, r.from+int64(first), len(r.selection))
	if err != nil {
		return nil, err
	}
	return state.lasting(v), nil
}

// selected returns a column's selected rows. Only strings stay dictionary-encoded.
func (r *reader) selected(ctx context.Context, position int) (*vector.Vector, error) {
	v, err := r.decode(ctx, position)
	if err != nil {
		return nil, err
	}
	state := &r.columns[position]
	if len(r.selection) < r.rows {
		r.gather(&state.gathered, v)
		v = &state.gathered
	}
	return state.lasting(v), nil
}

// lasting flattens a vector whose dictionary ends with the row group.
func (c *columnState) lasting(v *vector.Vector) *vector.Vector {
	if v.Form == vector.Dictionary && !v.Dict.Frozen {
		return v.Flatten(&c.flat)
	}
	return v
}
