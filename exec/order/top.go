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
// It keeps the cutoff up to date.
func (s *Sort) Top(count int, shared *Cutoff) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		shared.word.Store(math.MaxUint64)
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
				count: count, shared: shared, rows: vector.NewBatch(s.Types),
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
	shared      *Cutoff
	rows, spare *vector.Batch
	// cutoff is the last row that is known to be good enough, and cutoffWords are the prefixes of its keys.
	cutoff      *vector.Batch
	cutoffWords []uint64

	flat      vector.Vector
	words     []uint64
	selection []int32
	// tied lists the rows that equal the cutoff so far, and zeros is as long.
	tied, zeros []int32
	differs     []bool
}

func (l *leaders) push(batch *vector.Batch) error {
	l.selectLeading(batch)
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

// selectLeading selects the rows that come before the cutoff. It takes a key at a time while many rows tie, as on a count.
func (l *leaders) selectLeading(batch *vector.Batch) {
	if l.cutoff == nil {
		l.selection = vector.Identity(l.selection, batch.Rows)
		return
	}
	l.selection = l.selection[:0]
	l.tied = vector.Identity(l.tied, batch.Rows)
	for i, key := range l.Order {
		if 16*len(l.tied) < batch.Rows {
			l.compareEach(batch, l.tied, l.Order[i:])
			break
		}
		l.compareKey(batch, key, l.cutoffWords[i])
	}
	slices.Sort(l.selection)
}

// compareKey selects the tied rows that a key puts before the cutoff, and leaves tied those that have its value.
func (l *leaders) compareKey(batch *vector.Batch, key keys.Order, cutoffWord uint64) {
	column := batch.Columns[key.Column].Flatten(&l.flat)
	l.words = l.sorter.Prefixes(l.words, column, key)
	words, tied := l.words, l.tied[:0]
	for _, row := range l.tied {
		if word := words[row]; word < cutoffWord {
			l.selection = append(l.selection, row)
		} else if word == cutoffWord {
			tied = append(tied, row)
		}
	}
	l.zeros = slices.Grow(l.zeros[:0], len(tied))[:len(tied)]
	cutoff := l.cutoff.Columns[key.Column]
	l.differs, _ = keys.Differ(l.differs, []*vector.Vector{column}, tied, []*vector.Vector{cutoff}, l.zeros)
	l.tied = tied[:0]
	for i, row := range tied {
		if !l.differs[i] {
			l.tied = append(l.tied, row)
		} else if key.Compare(column, int(row), cutoff, 0) < 0 {
			l.selection = append(l.selection, row)
		}
	}
}

func (l *leaders) compareEach(batch *vector.Batch, rows []int32, order []keys.Order) {
	for _, row := range rows {
		if keys.CompareRows(order, batch, int(row), l.cutoff, 0) < 0 {
			l.selection = append(l.selection, row)
		}
	}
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
	l.cutoffWords = l.cutoffWords[:0]
	for _, key := range l.Order {
		l.cutoffWords = append(l.cutoffWords, l.sorter.Prefixes(l.words, l.cutoff.Columns[key.Column], key)[0])
	}
	l.shared.lower(l.cutoffWords[0])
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
