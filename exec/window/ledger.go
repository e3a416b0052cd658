package window

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// ledger stands in for a tally that does not fit in memory. Two sorts give each row of the book that
// counts an entry, which says all that its coming and going change. So frames read it only forwards.
type ledger struct {
	once sync.Once
	err  error
	// entries are in the order of their positions.
	entries []spill.Block
	// values has, for a quantile, the value of each rank.
	values *book
}

// The columns of an entry. For a distinct count, its links are the positions of the nearest rows with the
// same value, before and after it. For a quantile, both are the rank of its value.
const (
	entryPosition = iota
	arrivalLink
	departureLink
)

func entryTypes() []*vector.Type {
	return []*vector.Type{vector.Int64Type, vector.Int64Type, vector.Int64Type}
}

// sharedLedger returns the call's ledger, which the first worker that needs it makes.
func (c *computation) sharedLedger(ctx context.Context) (*ledger, error) {
	l := &c.ledgers[c.number]
	l.once.Do(func() { l.err = c.fillLedger(ctx, l) })
	return l, l.err
}

func (c *computation) fillLedger(ctx context.Context, l *ledger) error {
	w := &entryWriter{computation: c, unsorted: spill.NewStore(c.Query, c.Profile), last: vector.New(c.Inputs[0], 0)}
	defer w.unsorted.Close()
	write := w.rank
	if c.countsDistinct() {
		write = w.link
	}
	if err := pipeline.Each(ctx, c.sorted(c.countedRows, []*vector.Type{c.Inputs[0], vector.Int64Type}, 2), write); err != nil {
		return err
	}
	if err := w.flush(len(w.columns[entryPosition])); err != nil {
		return err
	}
	l.values = &book{store: c.store, pages: pagesOf(w.values)}
	var err error
	l.entries, err = spill.InOrder(ctx, c.sorted(w.unsorted.Producer(w.entries), entryTypes(), 1), c.pageBytes(), c.store.Append)
	return err
}

// sorted orders rows by their first few columns.
func (w *Window) sorted(input pipeline.Producer, types []*vector.Type, columns int) pipeline.Producer {
	sort := &order.Sort{Query: w.Query, Profile: w.Profile, Input: input, Types: types, Output: keys.Positions(len(types))}
	for column := range columns {
		sort.Order = append(sort.Order, keys.Order{Column: column})
	}
	return sort.Produce
}

// countedRows is the pipeline.Producer of the value and position of each row that counts.
func (c *computation) countedRows(ctx context.Context, sink pipeline.Sink) error {
	return pipeline.DriveMorsels(ctx, c.Query.WorkersFor(c.pages[c.pageCount()].first), c.pageCount(), sink, func() pipeline.MorselFunc {
		var buffer spill.Buffer
		var args vector.Batch
		var values vector.Vector
		var counted []int32
		var positions []int64
		return func(_ context.Context, page int, emit pipeline.ConsumerFunc) error {
			rows, err := c.store.Read(c.pages[page].rows, &buffer)
			if err != nil {
				return err
			}
			pipeline.Pick(&args, rows, c.Positions)
			counted, positions = counted[:0], positions[:0]
			for row := range rows.Rows {
				if c.counts(&args, row) {
					counted = append(counted, int32(row))
					positions = append(positions, int64(c.pages[page].first+row))
				}
			}
			values.Gather(args.Columns[0], counted)
			return emit(&vector.Batch{Columns: []*vector.Vector{&values, vector.Of(vector.Int64Type, positions)}, Rows: len(counted)})
		}
	})
}

// entryWriter makes entries of counted rows that come in the order of their values.
type entryWriter struct {
	*computation
	unsorted        *spill.Store
	entries, values []spill.Block
	// columns are the entries that are not yet written, and last has the latest value if there is one.
	columns [3][]int64
	last    *vector.Vector
	ranked  int64
}

func (w *entryWriter) add(position, arrival, departure int64) {
	w.columns[entryPosition] = append(w.columns[entryPosition], position)
	w.columns[arrivalLink] = append(w.columns[arrivalLink], arrival)
	w.columns[departureLink] = append(w.columns[departureLink], departure)
}

func (w *entryWriter) rank(rows *vector.Batch) error {
	for _, position := range vector.Values[int64](rows.Columns[1]) {
		w.add(position, w.ranked, w.ranked)
		w.ranked++
	}
	err := spill.Cut(&vector.Batch{Columns: rows.Columns[:1], Rows: rows.Rows}, w.pageBytes(), func(values *vector.Batch) error {
		block, err := w.store.Append(values)
		w.values = append(w.values, block)
		return err
	})
	return cmp.Or(err, w.flush(rows.Rows))
}

// link keeps the last entry back, as the next batch may start with its value.
func (w *entryWriter) link(rows *vector.Batch) error {
	values := rows.Columns[0]
	earlier, at := w.last, 0
	for row, position := range vector.Values[int64](rows.Columns[1]) {
		previous := int64(-1)
		if last := len(w.columns[entryPosition]) - 1; last >= 0 && vector.CompareRows(earlier, at, values, row) == 0 {
			previous = w.columns[entryPosition][last]
			w.columns[departureLink][last] = position
		}
		w.add(position, previous, math.MaxInt64)
		earlier, at = values, row
	}
	w.last.Reset(w.last.Type, 0)
	w.last.AppendSelected(values, []int32{int32(at)})
	return w.flush(len(w.columns[entryPosition]) - 1)
}

// flush writes the first few entries.
func (w *entryWriter) flush(count int) error {
	if count == 0 {
		return nil
	}
	batch := &vector.Batch{Rows: count}
	for _, column := range w.columns {
		batch.Columns = append(batch.Columns, vector.Of(vector.Int64Type, column[:count]))
	}
	block, err := w.unsorted.Append(batch)
	w.entries = append(w.entries, block)
	for i, column := range w.columns {
		w.columns[i] = append(column[:0], column[count:]...)
	}
	return err
}
