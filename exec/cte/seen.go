package cte

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// seen is all the rows of a recursive UNION without ALL.
//
// The latest are in a table. When that is full they go to an archive, of which a Bloom
// filter stays in memory. A row that the table lacks and the filter rules out is new.
// One that the filter allows is a suspect: it waits until the step ends or the table
// is full, so that one reading of a bucket of the archive settles all of its suspects.
type seen struct {
	*Recursion
	table   *keys.Table
	memory  *memory.Reservation
	archive *archive
	// suspects and archived are numbers in the table. The latter were found in the archive.
	suspects, archived []int32

	numbers, fresh []int32
	output         vector.Batch
}

func (r *Recursion) newSeen() *seen {
	return &seen{Recursion: r, table: keys.NewTable(r.Types), memory: r.Query.Memory.Reserve("a recursive UNION")}
}

func (s *seen) close() {
	s.memory.Release()
	if s.archive != nil {
		s.archive.close()
	}
}

// dropRepeats pushes those of a producer's rows that are new.
func (s *seen) dropRepeats(ctx context.Context, rows pipeline.Producer, sink pipeline.Sink) error {
	err := rows.Then(pipeline.InOrder).Then(func(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		return func(batch *vector.Batch) error { return s.push(w.Context(), batch, next.Push) }, nil
	})(ctx, sink)
	if err != nil || len(s.suspects) == 0 {
		return err
	}
	return pipeline.DriveMorsels(ctx, 1, 1, sink, func() pipeline.MorselFunc {
		return func(ctx context.Context, _ int, emit pipeline.ConsumerFunc) error { return s.settle(ctx, emit) }
	})
}

func (s *seen) push(ctx context.Context, batch *vector.Batch, emit pipeline.ConsumerFunc) error {
	s.numbers = keys.Sized(s.numbers, batch.Rows)
	s.fresh = s.fresh[:0]
	for _, row := range s.table.Insert(batch.Columns, s.numbers) {
		if number := s.numbers[row]; s.archive != nil && s.archive.mayHave(s.table.Hashes[number]) {
			s.suspects = append(s.suspects, number)
		} else {
			s.fresh = append(s.fresh, row)
		}
	}
	if err := s.emit(batch, s.fresh, emit); err != nil {
		return err
	}
	// A table that grows holds its old buffers and their doubles for a while.
	bytes := int64(2 * s.table.Bytes())
	missing := bytes - s.memory.Size()
	switch share := s.Query.Memory.Share(); {
	case missing <= 0:
		return nil
	case bytes <= share/16:
		return s.memory.Grow(ctx, missing)
	case (share == 0 || bytes <= share/2) && s.memory.TryGrow(missing):
		return nil
	}
	if err := s.settle(ctx, emit); err != nil {
		return err
	}
	return s.flush(ctx)
}

func (s *seen) emit(batch *vector.Batch, rows []int32, emit pipeline.ConsumerFunc) error {
	for chunk := range slices.Chunk(rows, s.Query.BatchSize) {
		s.output.Gather(batch, chunk)
		if err := emit(&s.output); err != nil {
			return err
		}
	}
	return nil
}

// settle emits the suspects that the archive lacks.
func (s *seen) settle(ctx context.Context, emit pipeline.ConsumerFunc) error {
	if len(s.suspects) == 0 {
		return nil
	}
	cleared, found, err := s.archive.sift(ctx, s.table, s.suspects)
	if err != nil {
		return err
	}
	s.suspects = s.suspects[:0]
	s.archived = append(s.archived, found...)
	return s.emit(s.table.Keys, cleared, emit)
}

// flush moves the table's rows to the archive.
func (s *seen) flush(ctx context.Context) error {
	table := s.table
	known := make([]bool, table.Len())
	for _, number := range s.archived {
		known[number] = true
	}
	s.archived = nil
	s.table = keys.NewTable(s.Types)
	defer s.memory.Release()
	if s.archive == nil {
		s.archive = s.newArchive()
		if err := s.archive.allocate(ctx); err != nil {
			return err
		}
	}
	return s.archive.add(ctx, table, keys.SelectFlags(nil, known, false))
}
