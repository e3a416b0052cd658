// Package storetest wraps a store to record its requests and to fail, delay,
// truncate or lose the reply to any of them.
//
// This package is not a supported API.
package storetest

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
	"testing/iotest"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

// ErrInjected is the cause of every failure that a Fault makes.
var ErrInjected = errors.New("injected fault")

// Op is a kind of request.
type Op string

// The requests are Store's methods. Put is a Writer's Commit, and Delete is one per object.
const (
	ReadAt      Op = "ReadAt"
	Open        Op = "Open"
	Stat        Op = "Stat"
	List        Op = "List"
	PutIfAbsent Op = "PutIfAbsent"
	PutHint     Op = "PutHint"
	Put         Op = "Put"
	Delete      Op = "Delete"
	Rename      Op = "Rename"
)

// Request is one call.
type Request struct {
	// Number counts from 0 since the last Reset.
	Number   int
	Op       Op
	Location objectstore.Location
}

// Fault is what happens to a request.
type Fault uint8

const (
	// None lets the request through.
	None Fault = iota
	// Fail refuses the request before it has any effect.
	Fail
	// LoseRequest is Fail, except that PutIfAbsent cannot know it.
	LoseRequest
	// LoseReply carries the request out, then reports failure.
	LoseReply
	// Truncate breaks off an opened object or a listing after its start. Elsewhere it is Fail.
	Truncate
)

// Store is an objectstore.Store.
type Store struct {
	objectstore.Store
	mutex    sync.Mutex
	requests []Request
	choose   func(Request) Fault
	delay    time.Duration
}

// Wrap returns a store that only records, until Inject or Delay is called.
func Wrap(store objectstore.Store) *Store { return &Store{Store: store} }

// Inject lets a function, which may block or use the store, choose each request's fault. Nil ends that.
func (s *Store) Inject(choose func(Request) Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.choose = choose
}

// Nth chooses a fault for the request with one number.
func Nth(number int, fault Fault) func(Request) Fault {
	return func(r Request) Fault {
		if r.Number == number {
			return fault
		}
		return None
	}
}

// Delay makes every request wait first.
func (s *Store) Delay(delay time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.delay = delay
}

// Requests returns those made since the last Reset: all, or those of some kinds.
func (s *Store) Requests(kinds ...Op) []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, r.Op)
	})
}

// Reset forgets the requests.
func (s *Store) Reset() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = nil
}

func (s *Store) begin(op Op, at objectstore.Location) Fault {
	s.mutex.Lock()
	request := Request{Number: len(s.requests), Op: op, Location: at}
	s.requests = append(s.requests, request)
	choose, delay := s.choose, s.delay
	s.mutex.Unlock()
	time.Sleep(delay)
	if choose == nil {
		return None
	}
	return choose(request)
}

func injected(op Op, at objectstore.Location) error {
	return objectstore.Failure(string(op), at, ErrInjected)
}

func (s *Store) do(op Op, at objectstore.Location, effect func() error) error {
	fault := s.begin(op, at)
	if fault == None {
		return effect()
	}
	if fault == LoseReply {
		_ = effect()
	}
	if op == PutIfAbsent && (fault == LoseReply || fault == LoseRequest) {
		return objectstore.OutcomeUnknown(at, ErrInjected)
	}
	return injected(op, at)
}

// ReadAt implements objectstore.Store.
func (s *Store) ReadAt(ctx context.Context, at objectstore.Location, p []byte, offset int64) error {
	return s.do(ReadAt, at, func() error { return s.Store.ReadAt(ctx, at, p, offset) })
}

// Open implements objectstore.Store.
func (s *Store) Open(ctx context.Context, at objectstore.Location) (io.ReadCloser, error) {
	switch s.begin(Open, at) {
	case None:
		return s.Store.Open(ctx, at)
	case Truncate:
		reader, err := s.Store.Open(ctx, at)
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{io.MultiReader(io.LimitReader(reader, 1), iotest.ErrReader(injected(Open, at))), reader}, nil
	default:
		return nil, injected(Open, at)
	}
}

// Stat implements objectstore.Store.
func (s *Store) Stat(ctx context.Context, at objectstore.Location) (objectstore.Object, error) {
	if s.begin(Stat, at) != None {
		return objectstore.Object{}, injected(Stat, at)
	}
	return s.Store.Stat(ctx, at)
}

// List implements objectstore.Store.
func (s *Store) List(ctx context.Context, folder objectstore.Location, options objectstore.ListOptions) iter.Seq2[objectstore.Object, error] {
	return func(yield func(objectstore.Object, error) bool) {
		fault := s.begin(List, folder)
		if fault == None || fault == Truncate {
			for object, err := range s.Store.List(ctx, folder, options) {
				if !yield(object, err) || err != nil {
					return
				}
				if fault == Truncate {
					break
				}
			}
		}
		if fault != None {
			yield(objectstore.Object{}, injected(List, folder))
		}
	}
}

// PutIfAbsent implements objectstore.Store.
func (s *Store) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	return s.do(PutIfAbsent, at, func() error { return s.Store.PutIfAbsent(ctx, at, data) })
}

// PutHint implements objectstore.Store.
func (s *Store) PutHint(ctx context.Context, at objectstore.Location, data []byte) error {
	return s.do(PutHint, at, func() error { return s.Store.PutHint(ctx, at, data) })
}

// Create implements objectstore.Store.
func (s *Store) Create(ctx context.Context, at objectstore.Location) (objectstore.Writer, error) {
	inner, err := s.Store.Create(ctx, at)
	if err != nil {
		return nil, err
	}
	return writer{inner, s, at}, nil
}

type writer struct {
	objectstore.Writer
	store *Store
	at    objectstore.Location
}

func (w writer) Commit() error {
	defer w.Abort()
	return w.store.do(Put, w.at, w.Writer.Commit)
}

// Delete implements objectstore.Store.
func (s *Store) Delete(ctx context.Context, objects ...objectstore.Location) error {
	for _, at := range objects {
		if err := s.do(Delete, at, func() error { return s.Store.Delete(ctx, at) }); err != nil {
			return err
		}
	}
	return nil
}

// Rename implements objectstore.Store.
func (s *Store) Rename(ctx context.Context, from, to objectstore.Location) error {
	return s.do(Rename, from, func() error { return s.Store.Rename(ctx, from, to) })
}
