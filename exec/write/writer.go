// Package write puts rows into the data files of a Delta table. It is the one
// writer behind INSERT, MERGE, UPDATE, DELETE and OPTIMIZE, and is not a supported API.
//
// A [Writer] is a sink for all workers at once. Each worker sorts its rows into a
// lane for each partition. A lane first only holds its rows. Once it has enough,
// it streams them through its own encoder into the file that the partition has
// open, so workers encode in parallel while the number of files follows the
// amount of data, not the number of workers.
//
// Only a few partitions stream at a time. The rows of the others stay held, or
// are spilled when memory is short, and Close writes them one partition after another.
package write

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	defaultFileSize = 128 << 20
	// streamFromBytes is how much a lane holds before it is worth an encoder.
	streamFromBytes = 1 << 20
	// DraftBytes is the most that is left in drafts, which are encoded a second time when they are stored.
	DraftBytes = 256 << 10
	// bytesPerOpenFile is what a streaming partition is assumed to cost in upload buffers and encoders.
	bytesPerOpenFile = 64 << 20
	maxOpenFiles     = 64
	// concurrentUploads hides the store's latency when Close has many small files to write.
	concurrentUploads = 8
)

// Options say what a Writer writes, and with which resources.
type Options struct {
	// Extra are columns that follow the table's own in each batch, and are stored under their names.
	Extra []vector.Field
	// ChangeData puts the files in the folder for change files, without statistics.
	ChangeData bool
	// Rearranges marks the files as holding only rows that the table had already.
	Rearranges bool
	// Large says that there will be many rows, so that lanes need not first hold them.
	Large bool
	// Origin, if set, is a file of the one delta.Partition that all rows come from.
	Origin *action.Add
	// TargetFileSize is the size at which a file ends. Zero leaves it to the table.
	TargetFileSize int64
	// Track is told of each file before it is written.
	Track func(objectstore.Location)
	// Memory may be nil, for no limit.
	Memory  *memory.Pool
	TempDir string
}

// Writer writes batches that have the table's columns, in order, and then Options.Extra.
type Writer struct {
	// ctx is that of the statement: files outlive the pipelines that fill them.
	ctx     context.Context
	table   *delta.Snapshot
	options Options
	layout  *layout
	account *memory.Account
	spilled *spill.File

	rows        atomic.Int64
	hasZoneless func() bool
	// drafts says that Close leaves the files in memory.
	drafts  bool
	hugeRow sync.Mutex

	mu         sync.Mutex
	partitions []*partition
	byKey      map[string]*partition
	// openSlots is how many more partitions may stream.
	openSlots int
}

// New returns a writer for a table's definition. Call Abort when done, whatever happened.
func New(ctx context.Context, table *delta.Snapshot, options Options) (*Writer, error) {
	options.TargetFileSize = cmp.Or(options.TargetFileSize, table.Properties().TargetFileSize(defaultFileSize))
	w := &Writer{ctx: ctx, table: table, options: options, byKey: map[string]*partition{}, openSlots: openFiles(options.Memory)}
	w.account = options.Memory.NewAccount()
	w.spilled = spill.NewFile(options.TempDir)
	w.hasZoneless = sync.OnceValue(func() bool { return hasZonelessValues(table) })
	var err error
	w.layout, err = newLayout(table, options)
	return w, err
}

// NewConsumer implements pipeline.Sink. The worker may be nil.
func (w *Writer) NewConsumer(*pipeline.Worker) (pipeline.Consumer, error) { return w.Consumer(), nil }

// Rows is the number of rows pushed so far.
func (w *Writer) Rows() int64 { return w.rows.Load() }

// allHeld returns the rows if no file was begun and they are within a size.
func (w *Writer) allHeld(limit int) (held []*vector.Batch, ok bool) {
	rows, bytes := 0, 0
	for _, p := range w.partitions {
		for _, batch := range p.held {
			held = append(held, batch)
			rows += batch.Rows
			bytes += batch.Bytes()
		}
	}
	return held, int64(rows) == w.Rows() && bytes <= limit
}

// TakeHeld returns all the rows instead of writing them, if they are few and no
// file was begun. Otherwise it returns nil, and Close is still needed.
func (w *Writer) TakeHeld() *vector.Batch {
	held, ok := w.allHeld(streamFromBytes)
	if !ok || len(held) == 0 {
		return nil
	}
	for _, batch := range held[1:] {
		held[0].Append(batch)
	}
	return held[0]
}

// DraftIfFew makes Close return drafts if the rows are few, and reports whether it will. Every consumer must have finished.
func (w *Writer) DraftIfFew() bool {
	_, w.drafts = w.allHeld(DraftBytes)
	return w.drafts
}

// Close finishes the files, once every consumer has finished, and returns their actions.
func (w *Writer) Close() ([]*action.Add, error) {
	var next atomic.Int64
	err := pipeline.Parallel(w.ctx, min(len(w.partitions), w.finishers()), func(ctx context.Context, _ int) error {
		for i := int(next.Add(1)) - 1; i < len(w.partitions); i = int(next.Add(1)) - 1 {
			if err := w.partitions[i].finish(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var adds []*action.Add
	for _, p := range w.partitions {
		for _, f := range p.files {
			adds = append(adds, f.add)
		}
	}
	return adds, nil
}

// finishers is how many partitions Close writes at once. Those that were spilled may be large.
func (w *Writer) finishers() int {
	if w.spilled.Size() > 0 {
		return Concurrency(w.options.Memory)
	}
	return concurrentUploads
}

// Concurrency is how many large files are worth writing at once.
func Concurrency(pool *memory.Pool) int { return min(openFiles(pool), concurrentUploads) }

// openFiles is how many files may be written at once, within a quarter of the memory.
func openFiles(pool *memory.Pool) int {
	if pool.Limit() == 0 {
		return maxOpenFiles
	}
	return int(min(max(pool.Limit()/4/bytesPerOpenFile, 1), maxOpenFiles))
}

// Abort discards unfinished files and frees the writer's memory. Finished files are the tracker's to delete.
func (w *Writer) Abort() {
	for _, p := range w.partitions {
		for _, f := range p.files {
			f.abort()
		}
	}
	w.spilled.Close()
	w.account.Close()
}

// spellPartition returns the partition values of a row.
func (w *Writer) spellPartition(batch *vector.Batch, row int, from origin) (action.PartitionValues, error) {
	values := make([]vector.Value, len(w.layout.partitionBy))
	for i, position := range w.layout.partitionBy {
		values[i] = batch.Columns[position].Value(row)
	}
	spelled, err := w.table.PartitionValues(values)
	if err != nil {
		return nil, err
	}
	w.table.Respell(spelled, from.zoneless)
	return spelled, nil
}

// partitionOf returns the partition of a row.
func (w *Writer) partitionOf(batch *vector.Batch, row int, from origin) (*partition, error) {
	spelled, err := w.spellPartition(batch, row, from)
	if err != nil {
		return nil, err
	}
	key := spelled.Key()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byKey[key] == nil {
		w.byKey[key] = &partition{writer: w, values: spelled}
		w.partitions = append(w.partitions, w.byKey[key])
	}
	return w.byKey[key], nil
}

// mayStream gives a partition one of the open files, if any is left.
func (w *Writer) mayStream(p *partition) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !p.streams && w.openSlots > 0 {
		p.streams = true
		w.openSlots--
	}
	return p.streams
}

// PushAll writes rows that are in memory.
func (w *Writer) PushAll(batches []*vector.Batch) error {
	consumer := w.Consumer()
	for _, batch := range batches {
		if err := consumer.Push(batch); err != nil {
			return err
		}
	}
	return consumer.Finish()
}
