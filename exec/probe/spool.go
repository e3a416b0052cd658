package probe

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Spool is a Collector that keeps any number of keys, within the memory limit.
type Spool struct {
	ctx    context.Context
	prober Prober

	mu   sync.Mutex
	few  Collector
	many *spill.Source
}

// NewSpool returns an empty spool, which lasts until it is closed or the context ends.
func (p Prober) NewSpool(ctx context.Context) *Spool { return &Spool{ctx: ctx, prober: p} }

// Add copies a flat batch of keys. Workers may call it at the same time.
func (s *Spool) Add(keys *vector.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil || keys.Rows == 0 {
		return err
	}
	if s.many == nil && s.few.bytes+spill.Footprint(keys) <= maxCollectedBytes {
		s.few.Add(keys)
		return nil
	}
	if s.many == nil {
		if err := s.overflow(keys); err != nil {
			return err
		}
	}
	return s.many.Add(keys)
}

func (s *Spool) overflow(like *vector.Batch) error {
	s.many = spill.NewSource(fieldsOf(like), s.prober.options.Memory, s.prober.options.TempDir)
	context.AfterFunc(s.ctx, func() {
		// The statement has ended, so nobody is left to tell.
		defer sqlerr.Recover(new(error))
		s.Close()
	})
	listed := s.few.keys
	s.few.keys = nil
	if listed == nil {
		return nil
	}
	return s.many.Add(listed)
}

func fieldsOf(keys *vector.Batch) (fields []vector.Field) {
	for _, part := range keys.Columns {
		fields = append(fields, vector.Field{Name: "key", Type: part.Type})
	}
	return fields
}

// Set returns the keys, for use while the spool lasts.
func (s *Spool) Set() Set {
	if s.many == nil {
		return Listed(s.few.keys)
	}
	return Set{spooled: s.many}
}

// Kept is as for a Collector.
func (s *Spool) Kept(all Set) Set {
	if s.many != nil {
		return all
	}
	return s.few.Kept(all)
}

// Close frees the keys, unless they are few.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.many != nil {
		s.many.Close()
	}
}

// Test is a Question without its keys.
type Test struct {
	Occur Frequency
	As    *Key
	In    Rows
}

// Sift returns the keys that pass a test.
func (p Prober) Sift(ctx context.Context, wanted Set, test Test) (*Spool, error) {
	passed := p.NewSpool(ctx)
	err := p.Each(ctx, Question{wanted, test.Occur, test.As, test.In}, func(keys *vector.Batch) error { return passed.Add(keys.Clone()) })
	if err != nil {
		passed.Close()
		return nil, err
	}
	return passed, nil
}

// FirstPassing returns a key that passes all of at least one test, or nil. The strictest should come first.
func (p Prober) FirstPassing(ctx context.Context, wanted Set, tests ...Test) ([]vector.Value, error) {
	last := tests[len(tests)-1]
	for _, test := range tests[:len(tests)-1] {
		passed, err := p.Sift(ctx, wanted, test)
		if err != nil {
			return nil, err
		}
		defer passed.Close()
		wanted = passed.Set()
	}
	return p.First(ctx, Question{wanted, last.Occur, last.As, last.In})
}
