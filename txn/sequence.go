package txn

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Every writer of an identity column takes values above the column's high-water mark, and its commit raises
// the mark over them. So the values that an engine's own commit moved the mark over are that engine's for good,
// and a value may be committed if it is above the mark or is the engine's. The engine hands out none twice.
// Only a change of definition can start a series over, and that is a conflict for all who began before it.
// All of this is checked at the commit, so that to forget a sequence costs a gap or a conflict, and no more.

const (
	maxSequences = 4096
	// maxOwned bounds the spans that a sequence remembers.
	maxOwned = 1024
	// maxFollowed is how many commits are worth reading to keep the rest of a reserved block.
	maxFollowed = 32
)

// span is the values of a series that have the numbers from one up to, but not including, another.
type span struct{ from, to uint64 }

func (s span) len() uint64 { return s.to - s.from }

type sequenceKey struct {
	root    objectstore.Location
	tableID string
	delta.Series
}

// sequence hands out the values of one identity column to the sessions of an engine.
type sequence struct {
	sequenceKey
	// turn is held while the log is followed or a block is reserved. It guards seen, which has no files.
	turn chan struct{}
	seen *delta.Snapshot

	mu sync.Mutex
	// next is the first number that was not handed out, and mark counts those that are known to be under the mark.
	next, mark uint64
	// owned are in ascending order.
	owned []span
	// confirmed is the last block that a commit is known to have reserved. What is owned may yet be disowned.
	confirmed span
	// contended says that others have taken values that it handed out, so that it reserves them first.
	contended bool
	// retired says that another has taken its place, and may hand out the same values.
	retired bool
}

func newSequence(key sequenceKey) *sequence {
	return &sequence{sequenceKey: key, turn: make(chan struct{}, 1)}
}

func (q *sequence) retire() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.retired = true
}

func (q *sequence) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case q.turn <- struct{}{}:
		return func() { <-q.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// sequenceAt returns a column's sequence, brought up to a snapshot that has no metadata of a transaction's own.
func (m *Manager) sequenceAt(ctx context.Context, key sequenceKey, table *delta.Snapshot) (*sequence, error) {
	for {
		m.mu.Lock()
		q, known := m.sequences.Get(key)
		if !known {
			q = newSequence(key)
			m.sequences.Add(key, q)
		}
		m.mu.Unlock()
		release, err := q.takeTurn(ctx)
		if err != nil {
			return nil, err
		}
		goesOn := q.follow(ctx, table)
		release()
		if goesOn {
			return q, nil
		}
		m.forgetSequence(key, q)
	}
}

// forgetSequence retires a column's sequence, if that is the given one or none is given.
func (m *Manager) forgetSequence(key sequenceKey, only *sequence) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if q, _ := m.sequences.Peek(key); only == nil || q == only {
		m.sequences.Remove(key)
	}
}

// follow takes note of a snapshot. It reports false if the series has started over.
func (q *sequence) follow(ctx context.Context, table *delta.Snapshot) bool {
	mark := table.Marks()[q.Series]
	later := q.seen == nil || table.Version > q.seen.Version
	if later && q.seen != nil && mark < q.seen.Marks()[q.Series] {
		return false
	}
	if later && q.seen != nil && q.hasReserve() && (table.Version-q.seen.Version > maxFollowed || !continues(ctx, q.seen, table)) {
		q.dropReserve()
	}
	if later {
		q.seen = definitionOf(table)
	}
	if table.Version == q.seen.Version {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.mark = max(q.mark, mark)
	}
	return true
}

func definitionOf(table *delta.Snapshot) *delta.Snapshot {
	definition := *table
	definition.Files = table.FilesOf(nil)
	return &definition
}

// continues reports whether it is known that no series has started over between two snapshots.
func continues(ctx context.Context, earlier, later *delta.Snapshot) bool {
	winners, err := later.Since(ctx, earlier.HeldBy(later.Table))
	return err == nil && !slices.ContainsFunc(winners, earlier.Redefines)
}

func (q *sequence) hasReserve() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.ownedEnd() > q.next
}

func (q *sequence) dropReserve() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.next = max(q.next, q.ownedEnd())
}

func (q *sequence) ownedEnd() uint64 {
	if len(q.owned) == 0 {
		return 0
	}
	return q.owned[len(q.owned)-1].to
}

// take hands out up to so many numbers, none of them below a floor. It hands out none if a block
// should be reserved first, unless it is told to take them unreserved.
func (q *sequence) take(count, floor uint64, unreserved bool) span {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.next = max(q.next, floor)
	free := span{max(q.next, q.mark), q.Len()}
	if q.ownedEnd() > q.next {
		free = q.nextOwned()
	} else if q.contended && !unreserved {
		return span{}
	}
	return q.takeFrom(free, count)
}

func (q *sequence) confirm(reserved span) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.confirmed = reserved
}

// takeConfirmed is take for values that no commit is going to check.
func (q *sequence) takeConfirmed(count, floor uint64) span {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.next = max(q.next, floor)
	if q.confirmed.to <= q.next {
		return span{}
	}
	return q.takeFrom(span{max(q.next, q.confirmed.from), q.confirmed.to}, count)
}

func (q *sequence) nextOwned() span {
	free := q.owned[slices.IndexFunc(q.owned, func(s span) bool { return s.to > q.next })]
	free.from = max(free.from, q.next)
	return free
}

func (q *sequence) takeFrom(free span, count uint64) span {
	taken := span{free.from, free.from + min(count, free.len())}
	q.next = taken.to
	return taken
}

// used counts the numbers that are handed out, or under a mark and not in the engine's reserve.
func (q *sequence) used(mark uint64) uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.mark > mark && q.ownedEnd() < q.mark:
		return max(q.next, q.mark)
	case q.ownedEnd() >= mark && q.ownedEnd() > q.next:
		return q.nextOwned().from
	}
	return max(q.next, mark)
}

// giveBack undoes a take, if that was the last and not from a reserved block.
func (q *sequence) giveBack(values span) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.next == values.to && values.from >= q.ownedEnd() {
		q.next = values.from
	}
}

// allows reports whether values may be committed on top of a mark.
func (q *sequence) allows(values span, mark uint64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	under := span{values.from, min(values.to, mark)}
	allowed := values.from >= mark || slices.ContainsFunc(q.owned, func(s span) bool { return s.from <= under.from && under.to <= s.to })
	q.contended = q.contended || !allowed
	return allowed && !q.retired
}

// blockEnd is the mark that reserves so many values on top of another.
func (q *sequence) blockEnd(mark, count uint64) uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	from := max(mark, q.next)
	return from + min(count, q.Len()-from)
}

// own notes the values that a commit is about to move the mark over, and returns what takes that back. Only
// the holder of the table's turn to put may call either. Whoever sees the commit then knows whose they are.
func (q *sequence) own(values span) (disown func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	before := q.owned
	// What lies beyond the mark was owned before the series started over.
	kept := slices.DeleteFunc(slices.Clone(before[max(len(before)-maxOwned, 0):]), func(s span) bool { return s.to > values.from })
	if last := len(kept) - 1; last >= 0 && kept[last].to == values.from {
		values.from = kept[last].from
		kept = kept[:last]
	}
	q.owned = append(kept, values)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.owned = before
	}
}

func errOvertaken(table string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access to table %q: a concurrent writer took the same identity values", table).
		WithHint("Run the transaction again.")
}
