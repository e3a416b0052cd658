package objectstore

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Flushes lets a disk make a commit's files durable all at once, instead of one after another.
// Its zero value is ready.
type Flushes struct {
	mu      sync.Mutex
	started []*flush
}

type flush struct {
	// done is closed when err is set.
	done chan struct{}
	err  error
}

// maxFlushes bounds the open files and threads. Later objects wait for the disk themselves.
const maxFlushes = 16

type flushRole uint8

const (
	deferring flushRole = iota
	awaiting
)

// Deferring returns a context under which Writer.Commit may return when a new object is visible, but
// not durable yet. A power cut may leave such an object cut short.
func (f *Flushes) Deferring(ctx context.Context) context.Context {
	return context.WithValue(ctx, deferring, f)
}

// Awaiting returns a context under which PutIfAbsent names its object only when the deferred ones
// are durable, and fails if any is not.
func (f *Flushes) Awaiting(ctx context.Context) context.Context {
	return context.WithValue(ctx, awaiting, f)
}

// flushesOf may return nil, which has no room and nothing to wait for.
func flushesOf(ctx context.Context, role flushRole) *Flushes {
	flushes, _ := ctx.Value(role).(*Flushes)
	return flushes
}

func (f *Flushes) all() []*flush {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.started
}

func (f *Flushes) hasRoom() bool { return f != nil && len(f.all()) < maxFlushes }

func (f *Flushes) start(work func() error) {
	next := &flush{done: make(chan struct{})}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started = append(f.started, next)
	go func() {
		defer close(next.done)
		defer sqlerr.Recover(&next.err)
		next.err = work()
	}()
}

// Wait returns when the objects so far are durable, or with the first failure.
func (f *Flushes) Wait() (err error) {
	for _, flush := range f.all() {
		<-flush.done
		if err == nil {
			err = flush.err
		}
	}
	return err
}
