package engine

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxRedos bounds how often one statement has its transaction replayed.
const maxRedos = 20

// starter starts a bound statement, or runs it whole, and notes its answer in the entry.
type starter func(context.Context, *bound, *entry) error

// startInTransaction binds and starts a statement, and enters it in the journal. After
// a conflict of which the client has seen nothing, it replays the transaction and tries again.
func (p *Portal) startInTransaction(ctx context.Context, step Step, start starter) error {
	s := p.session
	defer func() { s.running = nil }()
	for redos := 0; ; redos++ {
		notices := s.countNotices()
		e := s.newEntry(p.prepared.parsed, p.params)
		s.running = e
		b, err := p.bind(ctx, step)
		e.ignored = !s.needsReplaying(e, b)
		if err == nil {
			err = start(ctx, b, e)
		}
		if b != nil && b.onSession {
			return err
		}
		err = s.txn.Blame(ctx, err)
		if !sqlerr.Is(err, sqlerr.SerializationFailure) || e.sent || redos == maxRedos || !e.journal.canReplay() {
			e.enter(b, err)
			return err
		}
		if err := s.redo(ctx, err); err != nil {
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
	return !s.transaction.alone && len(s.txn.Resolved()) > 0
}

// enter adds a statement that has started, or failed, to the journal.
func (e *entry) enter(b *bound, err error) {
	switch {
	case e.ignored:
	case b != nil && b.unrepeatable:
		e.journal.lose()
	case err == nil:
		e.journal.add(e)
	case !isCircumstantial(err):
		e.answer.failure = sqlerr.From(err).Code
		e.journal.add(e)
	}
}

// runWhole pushes the rows from the workers straight to the receiver.
func (p *Portal) runWhole(ctx context.Context, step Step, to Receiver) (outcome Outcome, err error) {
	var announced []Column
	err = p.startInTransaction(ctx, step, func(ctx context.Context, b *bound, e *entry) (err error) {
		if announced == nil {
			announced = p.columns
			err = p.announce(to)
		} else if !sameShape(announced, p.columns) {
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
			p.result = &outcome.Result
		}
		return err
	})
	return outcome, err
}

// open starts a statement whose rows are taken later: a query as they are, and a command at once.
func (p *Portal) open(ctx context.Context, b *bound, e *entry) (err error) {
	if b.command == nil {
		p.rows, err = streamed(b)
		if err == nil && !e.ignored {
			p.rows.reportTo(e)
		}
		return err
	}
	held := command.NewHeldRows(ctx, p.session.engine.memory)
	result, err := e.run(ctx, b, held.Add)
	if err != nil {
		held.Close()
		return err
	}
	p.result = &result
	p.rows = buffered(held)
	return nil
}

// runAlone commits a statement by itself, and runs it again if it loses to another writer.
func (p *Portal) runAlone(ctx context.Context, step Step, to Receiver) (Outcome, error) {
	s := p.session
	earlier := slices.Clip(s.TakeNotices())
	defer func() { s.running = nil }()
	commit, err := s.txn.Autocommit(ctx, func() error {
		s.replaceNotices(earlier) // without those of a lost attempt
		p.Close()
		s.running = &entry{ignored: true}
		b, err := p.bind(ctx, step)
		step.Received = time.Time{}
		if err != nil {
			return err
		}
		return p.open(ctx, b, s.running)
	})
	if err == nil {
		// The rows outlive the transaction, which closes its named portals.
		rows := p.rows
		p.rows = nil
		err = s.committed(commit)
		p.rows = rows
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := p.resume(context.WithoutCancel(ctx), step, to)
	outcome.Commit = commit
	return outcome, err
}
