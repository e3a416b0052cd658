package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/objectstore"
)

// A sequence's values are reserved in its log before they are handed out. An engine reserves just what is asked
// for until its open transactions have drawn a few, and from then on as many again as they have drawn. When
// the last of them ends, it gives the rest back. So a bulk load makes few requests, and still leaves no gap.

const (
	drawnBeforeReserve = 8
	maxReserve         = 1 << 20
	giveBackTimeout    = 5 * time.Second
)

// counter hands out one sequence's values to the sessions of an engine. Its turn guards the other fields.
type counter struct {
	log  catalog.Counter
	turn chan struct{}
	// seen is the latest entry that is known, if loaded is set.
	seen   catalog.Count
	loaded bool
	// reserve is what is left of the values that the entry reservedBy took under some rules. Those before it end at handedOut.
	reserve    catalog.Run
	reservedBy catalog.Count
	rules      catalog.Rules
	handedOut  catalog.Position
	// users counts the open transactions that have drawn, and drawn the values since there were none.
	users int
	drawn int64
}

// usedCounters are those that a transaction has drawn from. Workers share them.
type usedCounters struct {
	mu   sync.Mutex
	list []*counter
	// temporary has the logs of the session's own sequences.
	temporary *objectstore.Memory
}

// add reports whether the counter is new to the transaction.
func (u *usedCounters) add(c *counter) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	isNew := !slices.Contains(u.list, c)
	if isNew {
		u.list = append(u.list, c)
	}
	return isNew
}

func (u *usedCounters) end() {
	u.mu.Lock()
	list := u.list
	u.list = nil
	u.mu.Unlock()
	for _, c := range list {
		c.leave()
	}
}

func (s *Session) counterOf(sequence *catalog.Object) *counter {
	m := s.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	c, known := m.counters.Get(sequence.Sequence.Counter)
	if known {
		return c
	}
	c = &counter{log: m.catalog.Counter(sequence.Sequence), turn: make(chan struct{}, 1)}
	if sequence.Schema == TemporarySchema {
		if s.counters.temporary == nil {
			s.counters.temporary = objectstore.NewMemoryOn(m.shelf)
		}
		c.log = catalog.NewCounter(s.counters.temporary, objectstore.MemoryRoot(), sequence.Sequence)
	}
	m.counters.Add(sequence.Sequence.Counter, c)
	return c
}

// withCounter calls a function during its turn at a sequence's counter. Any goroutine may call it.
func (s *Session) withCounter(ctx context.Context, sequence *catalog.Object, use func(*counter) error) error {
	c := s.counterOf(sequence)
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
		return use(c)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Draw takes at least one of a sequence's next values, and at most so many. No rollback gives them back.
func (s *Session) Draw(ctx context.Context, sequence *catalog.Object, count int64) (values catalog.Run, err error) {
	err = s.withCounter(ctx, sequence, func(c *counter) error {
		if s.counters.add(c) {
			if err := c.join(ctx); err != nil {
				return err
			}
		}
		if c.rules != sequence.Sequence.Rules {
			c.giveBack(ctx)
		}
		if c.reserve.Count == 0 {
			if err := c.refill(ctx, sequence, count); err != nil {
				return err
			}
		}
		values = c.reserve.Cut(count)
		c.handedOut = values.End()
		c.drawn += values.Count
		return nil
	})
	return values, err
}

// SetCounter moves a sequence, whatever becomes of the transaction.
func (s *Session) SetCounter(ctx context.Context, sequence *catalog.Object, to catalog.Position) error {
	return s.withCounter(ctx, sequence, func(c *counter) error {
		c.reserve = catalog.Run{}
		return c.advance(ctx, func(from catalog.Count) (catalog.Position, int64, error) { return to, from.Sets + 1, nil })
	})
}

// CounterPosition returns how far a sequence has counted. What other engines have in reserve counts as used.
func (s *Session) CounterPosition(ctx context.Context, sequence *catalog.Object) (at catalog.Position, err error) {
	err = s.withCounter(ctx, sequence, func(c *counter) error {
		err := c.load(ctx)
		at = c.seen.Position
		if c.reserve.Count > 0 && c.seen == c.reservedBy {
			at = c.handedOut
		}
		return err
	})
	return at, err
}

// load reads the latest entry, and drops a reserve from before a setval.
func (c *counter) load(ctx context.Context) error {
	latest, err := c.log.Latest(ctx, c.seen)
	if err != nil {
		return err
	}
	c.seen = latest
	c.loaded = true
	if latest.Sets != c.reservedBy.Sets {
		c.reserve = catalog.Run{}
	}
	return nil
}

func (c *counter) join(ctx context.Context) error {
	c.users++
	if c.reserve.Count == 0 {
		return nil
	}
	return c.load(ctx)
}

func (c *counter) leave() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.users--
	if c.users == 0 {
		ctx, cancel := context.WithTimeout(context.Background(), giveBackTimeout)
		defer cancel()
		c.giveBack(ctx)
		c.drawn = 0
	}
}

// giveBack leaves a gap if it fails, or if the log has moved on.
func (c *counter) giveBack(ctx context.Context) {
	unused := c.reserve.Count
	c.reserve = catalog.Run{}
	if unused == 0 || c.seen != c.reservedBy {
		return
	}
	if next, won, _ := c.log.Append(ctx, c.seen, c.handedOut, c.seen.Sets); won {
		c.seen = next
	}
}

func (c *counter) refill(ctx context.Context, sequence *catalog.Object, count int64) error {
	if c.drawn >= drawnBeforeReserve {
		count += min(c.drawn, maxReserve)
	}
	rules := sequence.Sequence.Rules
	var values catalog.Run
	err := c.advance(ctx, func(from catalog.Count) (catalog.Position, int64, error) {
		values = rules.After(from.Position, count)
		if values.Count == 0 {
			return catalog.Position{}, 0, catalog.Exhausted(sequence)
		}
		return values.End(), from.Sets, nil
	})
	if err == nil {
		c.reserve = values
		c.reservedBy = c.seen
		c.rules = rules
	}
	return err
}

// advance appends what follows from the latest entry. It first presumes that to be the one that it knows.
func (c *counter) advance(ctx context.Context, next func(from catalog.Count) (at catalog.Position, sets int64, refusal error)) error {
	presumes := c.loaded
	for losses := 0; ; presumes = false {
		if !presumes {
			if err := c.load(ctx); err != nil {
				return err
			}
		}
		at, sets, refusal := next(c.seen)
		if refusal != nil && presumes {
			continue
		} else if refusal != nil {
			return refusal
		}
		appended, won, err := c.log.Append(ctx, c.seen, at, sets)
		if won {
			c.seen = appended
		}
		if won || err != nil {
			return err
		}
		if !presumes {
			losses++
			if err := commit.BackOff(ctx, min(losses, 4)); err != nil {
				return err
			}
		}
	}
}
