package transactions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

// patience is far longer than all the stalls of a run, so a statement that takes it is stuck.
const patience = time.Hour

// errKilled stands for any answer of a server that died during the statement.
var errKilled = errors.New("the server was killed")

// client is a connection to one machine, which it makes again after a crash.
type client struct {
	*cluster
	machine *machine
	server  *simtest.Server
	session *engine.Session
	level   level
	// thinking is the time between statements.
	thinking time.Duration
}

func (c *client) connect() {
	if server := c.machine.server.Load(); server != c.server {
		c.close()
		c.server = server
		c.session = must(server.Session())
		c.level = readCommitted
	}
}

func (c *client) close() {
	if c.session != nil {
		c.session.Close()
	}
}

func (c *client) send(t *transaction, sql string, last bool, timeout time.Duration) (simtest.Answer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(timeout, patience))
	defer cancel()
	// A crash ends each statement at an instant of its own, so that they end in one order.
	defer context.AfterFunc(c.server.Alive(), func() { time.AfterFunc(time.Duration(t.number), cancel) })()
	c.note("%v on %s: %s", t, c.machine.name, sql)
	answer, err := simtest.Send(ctx, c.session, sql, last)
	if c.server.Killed() {
		answer, err = simtest.Answer{}, errKilled
	}
	if err != nil {
		c.note("%v    %s %v", t, sqlerr.From(err).Code, err)
	} else if answer.Tag != "BEGIN" && answer.Tag != "SET" {
		c.note("%v    %s %v", t, answer.Tag, answer.Lines)
	}
	return answer, err
}

// run tries a transaction once, and records it.
func (c *client) run(p *plan) *transaction {
	c.connect()
	t := c.begin(p.number, p.level)
	t.deletes = p.deletes
	err := c.attempt(t, p)
	t.ended = c.now()
	switch {
	case err == nil && !p.rollsBack:
		t.outcome = acknowledged
	case t.committing != 0 && (errors.Is(err, errKilled) || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown)):
		t.outcome = unknown
	case p.block && !c.server.Killed():
		_, _ = c.send(t, "ROLLBACK", true, patience)
	}
	return t
}

func (c *client) attempt(t *transaction, p *plan) error {
	steps := p.steps
	if p.block {
		steps = slices.Concat([]step{{sql: "BEGIN ISOLATION LEVEL " + string(p.level)}}, steps)
	} else if p.level != c.level && p.level != byPath {
		if _, err := c.send(t, "SET default_transaction_isolation = '"+strings.ToLower(string(p.level))+"'", true, patience); err != nil {
			return err
		}
		c.level = p.level
	}
	if p.block && !p.rollsBack {
		steps = append(steps, step{sql: "COMMIT", tag: "COMMIT"})
	}
	for i, s := range steps {
		last := i == len(steps)-1
		if p.block {
			time.Sleep(c.thinking)
		}
		if last && !p.rollsBack {
			t.committing = c.now()
		}
		if err := c.perform(t, s, last || p.block, p.timeout); err != nil {
			if !c.isExpected(t, p, s, err) {
				c.report(wrongAnswer, "%v: %s: %s %v %s", t, s.sql, sqlerr.From(err).Code, err, sqlerr.From(err).Detail)
			}
			return err
		}
	}
	return nil
}

func (c *client) perform(t *transaction, s step, last bool, timeout time.Duration) error {
	if strings.Contains(s.sql, lastRead) {
		rows := t.reads[len(t.reads)-1].rows
		if len(rows) != 1 {
			return errors.New("the row that it read is not there once")
		}
		s.sql = strings.Replace(s.sql, lastRead, rows[0].list.String(), 1)
	}
	t.writes = append(t.writes, s.writes...)
	r := read{scope: s.reads, began: c.now(), own: slices.Clip(t.writes)}
	answer, err := c.send(t, s.sql, last, timeout)
	missing := s.refusal == sqlerr.UndefinedTable && sqlerr.Is(err, s.refusal)
	if len(r.tables) > 0 && (err == nil || missing) {
		r.rows = parseRows(answer.Lines)
		t.reads = append(t.reads, r)
	}
	if err == nil && s.tag != "" && answer.Tag != s.tag {
		c.report(wrongAnswer, "%v: %s: %s", t, s.sql, answer.Tag)
	}
	return err
}

// isExpected reports whether anything in the run can account for an error.
func (c *client) isExpected(t *transaction, p *plan, s step, err error) bool {
	code := sqlerr.From(err).Code
	switch {
	case errors.Is(err, errKilled) || code == s.refusal:
		return true
	case c.quiet:
		return false
	case p.timeout > 0 && (code == sqlerr.QueryCanceled || code == sqlerr.TransactionResolutionUnknown):
		return true
	case code == sqlerr.IOError || code == sqlerr.TransactionResolutionUnknown:
		return c.weather.Lost > 0
	case code == sqlerr.SerializationFailure:
		// What has been told nothing can always be replayed.
		return t.level != readCommitted || len(t.reads) > 0 || len(s.reads.tables) > 0 || c.layout.ddl
	}
	// An earlier statement's refusal may come when it is replayed.
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.refusal == code && code != sqlerr.UndefinedTable })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
