package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

const (
	// maxRedos bounds how often one statement has its transaction replayed.
	maxRedos = 20
	// A statement runs again for the sake of its locks only so often, and only until it has worked so long in vain.
	maxReruns = 100
	maxWasted = 5 * time.Second
)

// reruns is what a statement has spent on attempts that were overtaken.
type reruns struct {
	count  int
	wasted time.Duration
}

func (r *reruns) allowed() bool { return r.count < maxReruns && r.wasted < maxWasted }

func (r *reruns) add(started time.Time) {
	r.count++
	r.wasted += time.Since(started)
}

// statementSavepoint is a name that no client can give.
const statementSavepoint = ""

// starter starts a bound statement, or runs it whole, and notes its answer in the entry.
type starter func(context.Context, *bound, *entry) error

// startInTransaction binds and starts a statement, and enters it in the journal. It tries again
// after waiting for a lock, and after a conflict of which the client has seen nothing.
func (p *Portal) startInTransaction(ctx context.Context, step Step, start starter) error {
	s := p.session
	defer func() { s.running = nil }()
	var spent reruns
	releaseWriters := func() {}
	defer func() { releaseWriters() }()
	for redos := 0; ; {
		started := time.Now()
		notices := s.countNotices()
		e := s.newEntry(p.prepared.parsed, p.params)
		e.mayRerun = spent.allowed()
		e.tape = p.rewound()
		s.running = e
		b, err := p.bind(ctx, step)
		releaseWriters()
		e.ignored = !s.needsReplaying(e, b)
		if err == nil {
			err = start(ctx, b, e)
		}
		if b != nil && b.onSession {
			return err
		}
		err = s.txn.Blame(ctx, err)
		switch {
		case e.overtaken:
			spent.add(started)
			s.sequences.Restore(e.tape.Before)
			err = s.catchUp(ctx, e)
		case sqlerr.Is(err, sqlerr.SerializationFailure) && !e.sent && redos < maxRedos && e.journal.canReplay():
			redos++
			s.sequences.Restore(e.tape.Before)
			releaseWriters = s.txn.HoldBack(ctx, redos)
			err = s.redo(ctx, err)
		default:
			s.enter(e, b, err)
			return err
		}
		if err != nil {
			return err
		}
		s.keepNotices(notices)
	}
}

// needsReplaying judges a statement that has been bound, or with a nil result has failed to be.
func (s *Session) needsReplaying(e *entry, b *bound) bool {
	if b != nil && b.cursor != nil {
		b = b.cursor
	}
	switch {
	case b == nil:
		return kindOf(e.parsed.Statement).onSession == nil && len(s.txn.Resolved()) > 0
	case b.onSession || b.inert:
		return false
	case b.command != nil:
		return true
	}
	return !s.transaction.alone && (len(s.txn.Resolved()) > 0 || b.usesSequences())
}

// enter adds a statement that has started, or failed, to the journal.
func (s *Session) enter(e *entry, b *bound, err error) {
	if _, locks := e.parsed.Statement.(*sql.Lock); !locks && !e.postponed {
		s.transaction.hasSeen = true
	}
	switch {
	case e.ignored, e.postponed:
	case b != nil && (b.unrepeatable || b.changesSettings()):
		e.journal.lose()
	case err == nil:
		e.journal.add(e)
	case !isCircumstantial(err):
		e.answer.failure = sqlerr.From(err).Code
		e.journal.add(e)
	case e.tape.Used():
		// Later statements may have recalled what it drew.
		e.journal.lose()
	}
}

// changesSettings reports whether the statement may leave in a setting what it has read, where no replay would compare it.
func (b *bound) changesSettings() bool {
	b = cmp.Or(b.cursor, b)
	return b.env != nil && b.env.Binder.ChangesSettings()
}

// streams reports whether rows may go to the client as they come. Those of a statement that can lock wait for its locks.
func (b *bound) streams(e *entry) bool {
	return b.onSession || b.command == nil && !e.locksRows() || b.command != nil && b.command.Sent != ""
}

// runWhole runs a statement to its end. If it can, it pushes the rows from the workers straight to the receiver.
func (p *Portal) runWhole(ctx context.Context, step Step, to Receiver) (outcome Outcome, err error) {
	var announced []Column
	err = p.startInTransaction(ctx, step, func(ctx context.Context, b *bound, e *entry) (err error) {
		switch {
		case !b.streams(e):
			return p.open(ctx, b, e)
		case announced == nil:
			announced = p.columns
			err = p.announce(to)
		case !sameShape(announced, p.columns):
			e.sent = true
			err = answerChanged(e)
		}
		if err != nil {
			return err
		}
		outcome.Result, err = e.run(ctx, b, func(batch *vector.Batch) error {
			e.sent = true
			return to.Rows(batch)
		})
		if b.command != nil {
			p.result = new(outcome.Result)
		}
		return err
	})
	if err == nil && p.rows != nil {
		return p.resume(ctx, step, to)
	}
	return outcome, err
}

// open starts a statement whose rows are taken later.
func (p *Portal) open(ctx context.Context, b *bound, e *entry) (err error) {
	p.granted = b.granted
	p.leases = b.leases
	if b.command != nil || e.locksRows() {
		p.rows, err = p.collect(ctx, b, e)
		return err
	}
	p.rows, err = streamed(b)
	if err == nil && !e.ignored {
		p.rows.reportTo(e)
	}
	return err
}

// collect runs a statement to its end, and keeps its rows.
func (p *Portal) collect(ctx context.Context, b *bound, e *entry) (*rowSource, error) {
	s := p.session
	held := command.NewHeldRows(s.engine.memory, s.engine.config.TempDir)
	result, err := s.runLocking(ctx, b, e, held.Add)
	if err != nil {
		held.Close()
		return nil, err
	}
	if b.command != nil {
		p.result = &result
	}
	return buffered(held), nil
}

// runLocking runs a statement and takes its locks. If it is overtaken, it leaves no change behind.
func (s *Session) runLocking(ctx context.Context, b *bound, e *entry, emit command.Emit) (command.Result, error) {
	if b.onSession {
		return b.run(ctx, emit)
	}
	s.txn.Savepoint(statementSavepoint)
	result, err := e.run(ctx, b, emit)
	if err == nil {
		err = s.settleLocks(ctx, b, e)
	}
	if e.overtaken {
		err = errors.Join(err, s.txn.RollbackTo(ctx, statementSavepoint))
	}
	return result, cmp.Or(err, s.txn.Release(statementSavepoint))
}

// runAlone commits a statement by itself, and runs it again if it loses to another writer.
func (p *Portal) runAlone(ctx context.Context, step Step, to Receiver) (Outcome, error) {
	s := p.session
	earlier := slices.Clip(s.TakeNotices())
	defer func() { s.running = nil }()
	var rows *rowSource
	var spent reruns
	var started time.Time
	recalled := s.sequences.Recall()
	run := func() error {
		started = time.Now()
		s.sequences.Restore(recalled)
		s.replaceNotices(earlier) // without those of a lost attempt
		rows.discard()
		rows = nil
		s.running = &entry{journal: s.transaction.journal, tape: p.rewound(), attempt: attempt{ignored: true, autocommit: true, mayRerun: spent.allowed()}}
		b, err := p.bind(ctx, step)
		step.Received = time.Time{}
		if err == nil {
			rows, err = p.collect(ctx, b, s.running)
		}
		return err
	}
	commit, err := s.txn.Autocommit(ctx, run)
	for err != nil && s.running != nil && s.running.overtaken {
		spent.add(started)
		if err := s.catchUp(ctx, s.running); err != nil {
			return Outcome{}, err
		}
		s.running = nil
		commit, err = s.txn.Autocommit(ctx, run)
	}
	if err == nil {
		err = s.committed(commit)
	}
	if err != nil {
		rows.discard()
		return Outcome{}, err
	}
	p.rows = rows
	outcome, err := p.resume(context.WithoutCancel(ctx), step, to)
	outcome.Commit = commit
	return outcome, err
}
