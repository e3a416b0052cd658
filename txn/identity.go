package txn

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// A reserved block grows with what its statement has drawn, from leastBlock on.
const leastBlock = 1024

// draw is some values of a sequence that a transaction has taken.
type draw struct {
	*sequence
	span
	// table is the snapshot for which they were handed out, without its files.
	table *delta.Snapshot
}

// draws are a session's identity values. Workers share them.
type draws struct {
	mu sync.Mutex
	// unstaged are the statement's, and taken those of the transaction's present run.
	unstaged, taken []draw
	// spare are those of a run before a replay, which takes them again so that its answers are the same.
	spare []draw
	// private are the statement's sequences for columns that no other transaction has as this one does.
	private map[sequenceKey]*sequence
	// reserved counts the values that the transaction has had reserved for nextval.
	reserved uint64
}

func (d *draws) startStatement() {
	d.unstaged = nil
	d.private = nil
}

func (d *draws) startReplay() {
	d.spare = append(d.taken, d.spare...)
	d.taken = nil
}

// end gives back the values of a last statement that failed before it staged them.
func (d *draws) end() {
	for _, drawn := range slices.Backward(d.unstaged) {
		drawn.giveBack(drawn.span)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reserved = 0
	d.unstaged = nil
	d.spare = nil
	d.taken = nil
}

func (d *draws) note(drawn draw) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unstaged = withDraw(d.unstaged, drawn)
	d.taken = withDraw(d.taken, drawn)
}

func withDraw(list []draw, drawn draw) []draw {
	if last := len(list) - 1; last >= 0 && list[last].sequence == drawn.sequence && list[last].to == drawn.from && list[last].table.Version == drawn.table.Version {
		list[last].to = drawn.to
		return list
	}
	return append(list, drawn)
}

// takeSpare returns up to so many of a sequence's first spare values.
func (d *draws) takeSpare(q *sequence, count uint64) (drawn draw, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.spare, func(spare draw) bool { return spare.sequence == q })
	if i < 0 {
		return draw{}, false
	}
	drawn = d.spare[i]
	drawn.to = drawn.from + min(count, drawn.len())
	d.spare[i].from = drawn.to
	if d.spare[i].len() == 0 {
		copy(d.spare[1:i+1], d.spare[:i])
		d.spare = d.spare[1:]
	}
	return drawn, true
}

func (d *draws) privateSequence(key sequenceKey) *sequence {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.private == nil {
		d.private = map[sequenceKey]*sequence{}
	}
	if d.private[key] == nil {
		d.private[key] = newSequence(key)
	}
	return d.private[key]
}

// Identities hands out the values of a table's identity columns to one statement. The change that it
// stages next for the table is taken to have them. Workers may call Fill at the same time.
type Identities struct {
	session *Session
	user    string
	table   *Table
	// defined is the table with the columns that the statement writes.
	defined *delta.Snapshot
	// base is nil if the transaction has the table to itself, or has started it over.
	base *delta.Snapshot
}

// Identities returns the source of values for a table, which the statement gives a definition.
func (s *Session) Identities(table *Table, defined *delta.Snapshot) Identities {
	return s.IdentitiesFor(s, table, defined)
}

// IdentitiesFor is a session's Identities as of a reader, which may be its fork.
func (r *Reader) IdentitiesFor(s *Session, table *Table, defined *delta.Snapshot) Identities {
	i := Identities{session: s, user: r.statement.User, table: table, defined: defined, base: table.Snapshot}
	own := r.stagedAt(table.Location)
	if own != nil {
		i.base = own.base
	}
	if IsTemporary(table.Relation) || !i.base.Exists() || own != nil && own.startsOver() {
		i.base = nil
	}
	return i
}

// Fill sets the next values of a column.
func (i Identities) Fill(ctx context.Context, field schema.Field, values []int64) error {
	series, _ := delta.SeriesOf(field, i.defined.Mapping)
	if series.Step == 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "identity column %q has no step", field.Name)
	}
	key := sequenceKey{i.table.Location, i.defined.Metadata.ID, series}
	for len(values) > 0 {
		drawn, err := i.draw(ctx, key, uint64(len(values)))
		if err != nil {
			return err
		}
		if drawn.len() == 0 {
			return sqlerr.New(sqlerr.NumericValueOutOfRange, "identity column %q has no values left", field.Name)
		}
		i.session.draws.note(drawn)
		for n := range drawn.len() {
			values[n] = series.Value(drawn.from + n)
		}
		values = values[drawn.len():]
	}
	return nil
}

func (i Identities) draw(ctx context.Context, key sequenceKey, count uint64) (draw, error) {
	floor := i.defined.Marks()[key.Series]
	var mark uint64
	shared := false
	if i.base != nil {
		mark, shared = i.base.Marks()[key.Series]
	}
	if !shared {
		q := i.session.draws.privateSequence(key)
		return draw{q, q.take(count, floor, true), i.defined}, nil
	}
	if floor <= mark {
		// The transaction has not raised the mark, under which the engine may have values in reserve.
		floor = 0
	}
	q, err := i.session.manager.sequenceAt(ctx, key, i.base)
	if err != nil {
		return draw{}, err
	}
	table := definitionOf(i.base)
	for {
		spare, found := i.session.draws.takeSpare(q, count)
		if !found {
			break
		}
		if spare.from >= floor && q.allows(spare.span, mark) && (spare.from >= mark || continues(ctx, spare.table, table)) {
			return draw{q, spare.span, table}, nil
		}
	}
	taken := q.take(count, floor, false)
	if taken.len() == 0 {
		taken, err = i.takeReserved(ctx, q, count, floor)
	}
	return draw{q, taken, table}, err
}

// takeReserved commits a higher mark first, unless another session just has.
func (i Identities) takeReserved(ctx context.Context, q *sequence, count, floor uint64) (span, error) {
	release, err := q.takeTurn(ctx)
	if err != nil {
		return span{}, err
	}
	defer release()
	if !q.hasReserve() {
		if err := i.reserve(ctx, q, max(leastBlock, count+i.session.draws.count())); err != nil {
			return span{}, err
		}
	}
	return q.take(count, floor, true), nil
}

func (d *draws) count() (values uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, drawn := range d.unstaged {
		values += drawn.len()
	}
	return values
}

// reserve commits by itself. It joins no line, since the statement may be a replay within a shared commit.
func (i Identities) reserve(ctx context.Context, q *sequence, count uint64) error {
	s := i.session
	latest, err := s.manager.latest(ctx, i.base)
	if errors.Is(err, errLost) {
		return nil
	}
	if err != nil {
		return err
	}
	table := &staged{relation: i.table.Relation, base: latest, view: latest}
	var reserved span
	table.identities = table.identities.with(heldValues{sequence: q, reserve: count, reserved: &reserved})
	table.transaction.Operation = delta.Operation{Name: "RESERVE IDENTITY", User: i.user}
	own := &member{submission: submission{tables: []*staged{table}}, ctx: ctx, files: &fileList{}}
	s.manager.commitGroup([]*member{own}, "")
	if _, claimed := errors.AsType[claimedError](own.err); claimed || isConflict(own.err) {
		// The values are taken unreserved, which their own commit checks.
		return nil
	}
	if own.err == nil {
		q.confirm(reserved)
	}
	return notInDoubt(own.err)
}
