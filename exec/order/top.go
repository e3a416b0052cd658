package order

import (
	"context"
	"math"
	"slices"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// MaxTop is the most rows that Top keeps. A full sort serves larger limits.
const MaxTop = 1 << 16

// Top returns the producer of the first count rows of the sort, of which there is at least one.
func (s *Sort) Top(count int) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		disk := &runs{Sort: s, store: spill.NewStore(s.Query, s.Profile)}
		defer disk.store.Close()
		workers := make([]*leaders, s.Query.Workers)
		defer func() {
			for _, l := range workers {
				if l != nil {
					l.memory.Release()
				}
			}
		}()
		err := pipeline.Collect(ctx, s.Query, s.Input, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
			workers[w.ID] = &leaders{
				emitter: emitter{Sort: s}, ctx: ctx, disk: disk, memory: s.Query.Memory.Reserve("a sort with a limit"),
				count: count, rows: vector.NewBatch(s.Types), cutoffWord: math.MaxUint64,
			}
			return pipeline.ConsumerFunc(workers[w.ID].push), nil
		}))
		workers = slices.DeleteFunc(workers, func(l *leaders) bool { return l == nil })
		if err != nil || len(workers) == 0 {
			return err
		}
		if len(disk.list) > 0 {
			if err := pipeline.Parallel(ctx, len(workers), func(_ context.Context, id int) error { return workers[id].spill() }); err != nil {
				return err
			}
			return transform.Limit(disk.produce, int64(count), 0)(ctx, sink)
		}
		all := workers[0]
		for _, other := range workers[1:] {
			all.rows.AppendSelected(other.rows, other.best())
		}
		return pipeline.DriveMorsels(ctx, 1, 1, sink, func() pipeline.MorselFunc {
			return func(_ context.Context, _ int, emit pipeline.ConsumerFunc) error {
				return all.emit(all.rows, all.best(), emit)
			}
		})
	}
}

// leaders is the rows of one worker that may be among the first.
type leaders struct {
	emitter
	ctx         context.Context
	disk        *runs
	memory      *memory.Reservation
	count       int
	rows, spare *vector.Batch
	// cutoff is the last row that is known to be good enough, and cutoffWord its first key's prefix.
	cutoff     *vector.Batch
	cutoffWord uint64

	flat      vector.Vector
	words     []uint64
	selection []int32
}

func (l *leaders) push(batch *vector.Batch) error {
	key := l.Order[0]
	l.words = l.sorter.Prefixes(l.words, batch.Columns[key.Column].Flatten(&l.flat), key)
	l.selection = l.selection[:0]
	for row, word := range l.words {
		if word < l.cutoffWord || word == l.cutoffWord && (l.cutoff == nil || keys.CompareRows(l.Order, batch, row, l.cutoff, 0) < 0) {
			l.selection = append(l.selection, int32(row))
		}
	}
	if len(l.selection) == 0 {
		return nil
	}
	l.rows.AppendSelected(batch, l.selection)
	// Trimming copies the rows that stay.
	bytes := 2*l.rows.Bytes() + l.rows.Rows*keys.SortBytesPerRow
	if missing := int64(bytes) - l.memory.Size(); missing > 0 && !l.memory.TryGrow(missing) {
		return l.spill()
	}
	if l.rows.Rows >= 2*l.count+l.Query.BatchSize/8 || l.rows.Rows >= 2*l.count && bytes > vector.BatchBytes {
		l.trim()
	}
	return nil
}

// best sorts the rows, and moves the cutoff if there are enough.
func (l *leaders) best() []int32 {
	l.selection = vector.Identity(l.selection, l.rows.Rows)
	l.sorter.Sort(l.selection, l.rows.Columns, l.Order)
	if l.rows.Rows < l.count {
		return l.selection
	}
	l.cutoff = vector.NewBatch(l.Types)
	l.cutoff.AppendSelected(l.rows, l.selection[l.count-1:l.count])
	l.cutoffWord = l.sorter.Prefixes(l.words, l.cutoff.Columns[l.Order[0].Column], l.Order[0])[0]
	return l.selection[:l.count]
}

func (l *leaders) trim() {
	if l.spare == nil {
		l.spare = vector.NewBatch(l.Types)
	}
	l.spare.Clear()
	l.spare.AppendSelected(l.rows, l.best())
	l.rows, l.spare = l.spare, l.rows
}

// spill writes the best rows as a run, and starts afresh.
func (l *leaders) spill() error {
	defer l.memory.Release()
	var best vector.Batch
	best.Gather(l.rows, l.best())
	l.rows = vector.NewBatch(l.Types)
	l.spare = nil
	return l.disk.write(l.ctx, &best)
}
