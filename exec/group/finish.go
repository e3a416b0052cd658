package group

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// finishing computes the results of gathered groups on one worker.
type finishing struct {
	*gathering
	// finishers has nil for each call with a small state.
	finishers []*aggregate.Finisher
	buffer    spill.Buffer

	constantColumns []*vector.Vector
	results         []*vector.Vector
	keyView, view   vector.Batch
	piece, output   vector.Batch
	flat, arguments keys.Flattener
	rows, groups    []int32
}

func (g *gathering) newFinishing() *finishing {
	f := &finishing{gathering: g}
	f.constantColumns = lists.Map(g.constants, func(value vector.Value) *vector.Vector { return vector.NewConstant(value, 1) })
	f.forget()
	return f
}

// forget drops the buffers, which a large group has made large.
func (f *finishing) forget() {
	f.rows = nil
	f.flat = keys.Flattener{}
	f.results = lists.Map(f.Calls, func(Call) *vector.Vector { return &vector.Vector{} })
	f.finishers = lists.Map(f.Calls, func(call Call) *aggregate.Finisher {
		if !call.KeepsRows() {
			return nil
		}
		return call.NewFinisher(f.Query.Env)
	})
}

// inputsOf adds the constants to rows of the kept columns, which it makes flat.
func (f *finishing) inputsOf(rows *vector.Batch) *vector.Batch {
	for _, column := range f.constantColumns {
		column.MakeConstant(rows.Rows)
	}
	flat := f.flat.Flatten(rows, keys.Positions(len(f.kept)))
	return &vector.Batch{Columns: slices.Concat(flat, f.constantColumns), Rows: rows.Rows}
}

// finishRange emits the groups from (inclusive) to (exclusive).
func (f *finishing) finishRange(ctx context.Context, a *arranged, from, to int, emit pipeline.ConsumerFunc) error {
	starts := a.starts[from : to+1]
	f.keyView.Slice(a.keys, from, to)
	f.view.Slice(a.rows, int(starts[0]), int(starts[to-from]))
	if to-from == 1 && f.view.Rows > taskBatches*f.Query.BatchSize {
		memory := f.Query.Memory.Reserve("an aggregation")
		defer memory.Release()
		if !memory.TryGrow(f.workingBytes(&f.view)) {
			return f.stream(ctx, &f.keyView, func(ctx context.Context, sink pipeline.Sink) error {
				return pipeline.Emit(ctx, f.Query, &f.view, sink)
			}, emit)
		}
		if memory.Size() > vector.BatchBytes {
			defer f.forget()
		}
	}
	inputs := f.inputsOf(&f.view)
	for call, finisher := range f.finishers {
		compute := f.finishWhole
		if finisher == nil {
			compute = f.runStates
		}
		if err := compute(ctx, call, inputs, starts); err != nil {
			return err
		}
	}
	return f.emit(&f.keyView, emit)
}

func (f *finishing) workingBytes(rows *vector.Batch) int64 {
	bytes := 4 * rows.Rows
	for call, finisher := range f.finishers {
		if finisher != nil {
			bytes += finisher.WholeBytes(rows.Columns[f.Calls[call].Positions[0]])
		}
	}
	return int64(bytes)
}

func (f *finishing) emit(groupKeys *vector.Batch, emit pipeline.ConsumerFunc) error {
	f.output.Columns = append(append(f.output.Columns[:0], groupKeys.Columns...), f.results...)
	f.output.Rows = groupKeys.Rows
	return emit(&f.output)
}

// finishWhole computes a holistic call for the groups that inputs holds.
func (f *finishing) finishWhole(_ context.Context, call int, inputs *vector.Batch, starts []int32) error {
	finisher, out := f.finishers[call], f.results[call]
	out.Reset(f.Calls[call].Function.Result, 0)
	args := lists.Pick(inputs.Columns, f.Calls[call].Positions)
	f.rows = vector.Identity(f.rows, inputs.Rows)
	for group, end := range starts[1:] {
		rows := f.rows[starts[group]-starts[0] : end-starts[0]]
		if err := finisher.Whole(out, args, finisher.Relevant(rows, args)); err != nil {
			return err
		}
	}
	return nil
}

// runStates does the same for a call with a small state.
func (f *finishing) runStates(ctx context.Context, call int, inputs *vector.Batch, starts []int32) error {
	states := f.Calls[call].NewStates(f.Query.Env)
	states.Resize(len(starts) - 1)
	row, group := starts[0], int32(0)
	err := f.Query.Slices(&f.piece, inputs, 0, inputs.Rows, func(piece *vector.Batch) error {
		f.groups = keys.Sized(f.groups, piece.Rows)
		for i := range f.groups {
			for row >= starts[group+1] {
				group++
			}
			f.groups[i] = group
			row++
		}
		if err := states.Update(f.groups, f.arguments.Flatten(piece, f.Calls[call].Positions)); err != nil {
			return err
		}
		return pipeline.Cancelled(ctx)
	})
	if err != nil {
		return err
	}
	f.results[call].Reset(f.Calls[call].Function.Result, len(starts)-1)
	return states.Results(f.results[call], 0)
}
