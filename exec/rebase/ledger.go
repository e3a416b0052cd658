package rebase

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// bytesPerRow is an entry, its slots, and a pointer to it.
	bytesPerRow = 48 + 16 + 8
	// unreservedRows lets small changes through when memory is short.
	unreservedRows = 4096
	rowsPerWorker  = 1 << 15
)

// entry is the account of all rows that are equal.
type entry struct {
	sum fingerprint
	// One of the rows is at this position of the ledger's selection.
	position  int64
	selection int32
	// owed is how many copies have yet to be cut.
	owed atomic.Int32
	// Each side's loss is the rows that were in the files which it dropped, less those in its new files.
	theirLoss, ourLoss atomic.Int32
	// lost says that we are known to have deleted or updated one.
	lost atomic.Bool
}

// pay reports whether a copy was still owed.
func (e *entry) pay() bool { return e.owed.Load() > 0 && e.owed.Add(-1) >= 0 }

func (e *entry) removedByThem() bool { return e.owed.Load() > 0 || e.theirLoss.Load() > 0 }

func (e *entry) removedByUs() bool { return e.owed.Load() > 0 || e.ourLoss.Load() > 0 || e.lost.Load() }

// ledger is a multiset of rows, which all workers may match other rows against at once.
type ledger struct {
	reader     reader
	selections []selection
	// entries has one for each row. Of equal ones, all but the one in slots are blank.
	entries []entry
	// slots is an open-addressing table of positions in entries, plus one.
	slots  []atomic.Int32
	sieve  *sieve
	memory *memory.Reservation
}

// newLedger reads the selected rows, each of which is owed.
func newLedger(ctx context.Context, r reader, selections []selection, account *memory.Account) (*ledger, error) {
	l := &ledger{reader: r, selections: selections, sieve: newSieve(r.table), memory: account.Reserve("comparing concurrent changes")}
	var expected int64
	for _, s := range selections {
		expected += s.count()
	}
	if err := l.makeRoom(ctx, expected); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	add := func(rows printed) error {
		mu.Lock()
		defer mu.Unlock()
		l.sieve.add(rows.columns)
		return l.add(ctx, rows)
	}
	if err := r.fingerprint(ctx, r.scanSelected(selections), func() func(printed) error { return add }); err != nil {
		return nil, err
	}
	return l, l.index(ctx)
}

func (l *ledger) makeRoom(ctx context.Context, rows int64) error {
	if rows > math.MaxInt32 {
		return sqlerr.New(sqlerr.OutOfMemory, "the files hold more than %d rows", math.MaxInt32)
	}
	if rows > unreservedRows {
		if err := l.memory.GrowTo(ctx, rows*bytesPerRow); err != nil {
			return err
		}
	}
	l.entries = slices.Grow(l.entries, int(rows)-len(l.entries))
	return nil
}

func (l *ledger) add(ctx context.Context, rows printed) error {
	from, to := len(l.entries), len(l.entries)+len(rows.prints)
	if to > cap(l.entries) {
		if err := l.makeRoom(ctx, int64(to+to/2)); err != nil {
			return err
		}
	}
	l.entries = l.entries[:to]
	for i, sum := range rows.prints {
		l.entries[from+i] = entry{sum: sum, position: rows.positions[i], selection: int32(rows.file)}
	}
	return nil
}

func (l *ledger) index(ctx context.Context) error {
	rows := len(l.entries)
	l.slots = make([]atomic.Int32, 2<<bits.Len(uint(rows)))
	workers := min(1+rows/rowsPerWorker, max(l.reader.options.Workers, 1))
	return pipeline.Parallel(ctx, workers, func(_ context.Context, worker int) error {
		for row := rows * worker / workers; row < rows*(worker+1)/workers; row++ {
			first := l.insert(row)
			first.owed.Add(1)
			first.theirLoss.Add(1)
			if e := &l.entries[row]; l.selections[e.selection].isLostAt(e.position) {
				first.lost.Store(true)
			}
		}
		return nil
	})
}

// insert returns the entry that stands for a row.
func (l *ledger) insert(row int) *entry {
	sum, mask := l.entries[row].sum, uint64(len(l.slots)-1)
	for slot := sum.a & mask; ; slot = (slot + 1) & mask {
		if l.slots[slot].Load() == 0 && l.slots[slot].CompareAndSwap(0, int32(row+1)) {
			return &l.entries[row]
		}
		if e := &l.entries[l.slots[slot].Load()-1]; e.sum == sum {
			return e
		}
	}
}

func (l *ledger) find(sum fingerprint) *entry {
	mask := uint64(len(l.slots) - 1)
	for slot := sum.a & mask; l.slots[slot].Load() != 0; slot = (slot + 1) & mask {
		if e := &l.entries[l.slots[slot].Load()-1]; e.sum == sum {
			return e
		}
	}
	return nil
}

func (l *ledger) where(test func(*entry) bool) (passed []*entry) {
	for i := range l.entries {
		if test(&l.entries[i]) {
			passed = append(passed, &l.entries[i])
		}
	}
	return passed
}

// narrow lets later scans skip rows that equal none of the entries, if these are few enough for that to pay.
func (l *ledger) narrow(ctx context.Context, entries []*entry) error {
	if len(entries) > sieveValues || len(l.entries) <= sieveValues {
		return nil
	}
	var few []selection
	for _, e := range entries {
		few = append(few, selection{file: l.selections[e.selection].file, rows: roaring64.BitmapOf(uint64(e.position))})
		if last := len(few) - 1; last > 0 && few[last-1].file == few[last].file {
			few[last-1].rows.Or(few[last].rows)
			few = few[:last]
		}
	}
	l.sieve = newSieve(l.reader.table)
	var mu sync.Mutex
	return l.reader.run(ctx, l.reader.scanSelected(few).Preserved(), pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		return pipeline.ConsumerFunc(func(batch *vector.Batch) error {
			mu.Lock()
			defer mu.Unlock()
			l.sieve.add(batch.Columns)
			return nil
		}), nil
	}))
}

// count calls a function for each row of the files that has an entry.
func (l *ledger) count(ctx context.Context, files []*action.Add, found func(*entry)) error {
	_, err := l.match(ctx, files, func(e *entry) bool {
		found(e)
		return false
	})
	return err
}

// match offers a function each row of the files that has an entry, and returns the rows that it takes.
func (l *ledger) match(ctx context.Context, files []*action.Add, takes func(*entry) bool) ([]selection, error) {
	if len(files) == 0 || len(l.entries) == 0 {
		return nil, nil
	}
	rows := l.reader.scan(files)
	rows.Scan.Filters = l.sieve.filters(rows.Columns)
	taken := make([]selection, len(files))
	var mu sync.Mutex
	err := l.reader.fingerprint(ctx, rows, func() func(printed) error {
		var positions, lost []uint64
		return func(rows printed) error {
			positions, lost = positions[:0], lost[:0]
			for i, sum := range rows.prints {
				if e := l.find(sum); e != nil && takes(e) {
					positions = append(positions, uint64(rows.positions[i]))
					if e.lost.Load() {
						lost = append(lost, uint64(rows.positions[i]))
					}
				}
			}
			if len(positions) > 0 {
				mu.Lock()
				defer mu.Unlock()
				taken[rows.file].add(files[rows.file], positions, lost)
			}
			return nil
		}
	})
	return slices.DeleteFunc(taken, func(s selection) bool { return s.file == nil }), err
}

func (s *selection) add(file *action.Add, positions, lost []uint64) {
	if s.file == nil {
		*s = selection{file, roaring64.New(), action.LostRows{Positions: roaring64.New()}}
	}
	s.rows.AddMany(positions)
	s.lost.Positions.AddMany(lost)
}
