package group

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// hashing is the method for calls with small states.
//
// Each worker numbers the keys that it meets and keeps the states in flat slices
// under those numbers. A table that has outgrown the cache and no longer finds its
// old keys is sealed as a run, and an empty one takes over. At the end the runs'
// groups are divided by hash. If few keys are in several runs, just those are
// merged, in place; otherwise each part is merged into a table of its own and
// emitted by one worker.
//
// Where keys are many and in no order, such runs would be as long as the input. A
// worker then bypasses its table, and divides the rows themselves by the same hash;
// a part's rows join that part's merge, which is small enough for the cache. It does
// the same, for good and on disk, when memory is refused. States therefore never
// need a form on disk.
type hashing struct{ *stage }

func (a *Aggregation) newHashing() hashing {
	return hashing{a.newStage(spill.NewStore(a.Query, a.Profile), 0)}
}

func (h hashing) newConsumer(ctx context.Context) pipeline.Consumer {
	return h.newBuilder(ctx, keys.NewTable(h.KeyTypes))
}

func (h hashing) close() {
	h.runs = nil
	h.release()
	h.store.Close()
}

func (h hashing) produce(ctx context.Context, sink pipeline.Sink) error {
	a, stage := h.Aggregation, h.stage
	groups := stage.groups()
	if !stage.diverted && (len(stage.runs) <= 1 || groups <= 8*a.Query.BatchSize || len(a.KeyTypes) == 0) {
		whole, err := stage.mergeAll(ctx)
		if err != nil {
			return err
		}
		return a.emitRuns(ctx, []*run{whole}, sink)
	}
	switch folded, err := stage.foldRepeats(ctx); {
	case err != nil:
		return err
	case folded:
		return a.emitRuns(ctx, stage.runs, sink)
	}
	if err := stage.divide(ctx, stage.runs, a.Query.Workers); err != nil {
		return err
	}
	return pipeline.DriveMorsels(ctx, a.Query.Workers, keys.Partitions, sink, func() pipeline.MorselFunc {
		return (&merger{results: results{Aggregation: a}}).partOf(stage)
	})
}

// emitRuns lets all workers push the groups of runs that have no key in common.
func (a *Aggregation) emitRuns(ctx context.Context, runs []*run, sink pipeline.Sink) error {
	type piece struct{ run, first int }
	var pieces []piece
	for i, r := range runs {
		for first := 0; first < r.keys.Rows; first += a.Query.BatchSize {
			pieces = append(pieces, piece{i, first})
		}
	}
	// Computing results may use a run's scratch space.
	locks := make([]sync.Mutex, len(runs))
	return pipeline.DriveMorsels(ctx, a.Query.WorkersFor((len(pieces)-1)*a.Query.BatchSize), len(pieces), sink, func() pipeline.MorselFunc {
		out := &results{Aggregation: a}
		compute := func(p piece) (*vector.Batch, error) {
			locks[p.run].Lock()
			defer locks[p.run].Unlock()
			return out.batch(runs[p.run], p.first)
		}
		return func(_ context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			batch, err := compute(pieces[morsel])
			if err != nil {
				return err
			}
			return emit(batch)
		}
	})
}

// results turns groups into output batches.
type results struct {
	*Aggregation
	output, live vector.Batch
	rows         []int32
}

func (r *results) batch(groups *run, first int) (*vector.Batch, error) {
	if r.output.Columns == nil {
		for range len(r.KeyTypes) + len(r.Calls) {
			r.output.Columns = append(r.output.Columns, &vector.Vector{})
		}
	}
	r.output.Rows = min(r.Query.BatchSize, groups.keys.Rows-first)
	for i, key := range groups.keys.Columns {
		r.output.Columns[i].Slice(key, first, first+r.output.Rows)
	}
	for i, states := range groups.states {
		out := r.output.Columns[len(r.KeyTypes)+i]
		out.Reset(r.Calls[i].Function.Result, r.output.Rows)
		if err := states.Results(out, first); err != nil {
			return nil, err
		}
	}
	if groups.folded == nil {
		return &r.output, nil
	}
	r.rows = keys.SelectFlags(r.rows, groups.folded[first:first+r.output.Rows], false)
	if len(r.rows) == r.output.Rows {
		return &r.output, nil
	}
	r.live.Gather(&r.output, r.rows)
	return &r.live, nil
}

// merger finishes parts on one worker.
type merger struct {
	results
	buffer spill.Buffer
	// table is reused from part to part.
	table *keys.Table
}

func (m *merger) partOf(s *stage) pipeline.MorselFunc {
	return func(ctx context.Context, part int, emit pipeline.ConsumerFunc) error {
		next := m.newStage(s.store, s.overflow.Level+1)
		defer next.release()
		if err := m.merge(next.newBuilder(ctx, m.emptyTable()), s, part); err != nil {
			return err
		}
		if !next.diverted {
			return m.emit(next.runs[0], emit)
		}
		m.table = nil // Its keys belong to the run.
		if err := next.divide(ctx, next.runs, 1); err != nil {
			return err
		}
		for part := range keys.Partitions {
			if err := m.partOf(next)(ctx, part, emit); err != nil {
				return err
			}
		}
		return nil
	}
}

func (m *merger) emptyTable() *keys.Table {
	if m.table == nil {
		m.table = keys.NewTable(m.KeyTypes)
	}
	m.table.Clear()
	return m.table
}

// merge gives a builder one part of a stage: its groups, and then its rows on disk.
func (m *merger) merge(b *builder, s *stage, part int) error {
	for _, r := range s.runs {
		if err := b.merge(r, r.parts.Rows(part)); err != nil {
			return err
		}
	}
	blocks := s.overflow.Parts[part].Blocks
	s.overflow.Parts[part].Blocks = nil
	return pushBlocks(b.ctx, s.store, blocks, &m.buffer, b)
}

func (m *merger) emit(groups *run, emit pipeline.ConsumerFunc) error {
	for first := 0; first < groups.keys.Rows; first += m.Query.BatchSize {
		batch, err := m.batch(groups, first)
		if err != nil {
			return err
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
