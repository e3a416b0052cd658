package simtest

import (
	"bytes"
	"context"
	"io"
	"iter"
	"time"

	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// Link is one party's objectstore.Store. Set its fields before it is used.
type Link struct {
	objectstore.Store
	// Meddle, if set, may change the fate of each request, and may cut the link after it.
	Meddle func(*Request)

	network *Network
	name    string
	weather Weather
	alive   context.Context
	cut     context.CancelFunc
}

// Link connects a party to the store. Its name must be its own.
func (n *Network) Link(name string, store objectstore.Store, weather Weather) *Link {
	alive, cut := context.WithCancel(context.Background())
	return &Link{Store: store, network: n, name: name, weather: weather, alive: alive, cut: cut}
}

// Cut is the party's death. What it has sent still arrives, and it can send no more.
func (l *Link) Cut() { l.cut() }

// Alive ends when the link is cut.
func (l *Link) Alive() context.Context { return l.alive }

func (l *Link) send(ctx context.Context, op storetest.Op, at objectstore.Location, effect func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return objectstore.Failure(string(op), at, err)
	}
	if l.alive.Err() != nil {
		return objectstore.Failure(string(op), at, storetest.ErrInjected)
	}
	r := Request{Link: l.name, Op: op, Location: at, Sent: time.Now()}
	l.network.drawFate(&r, l.weather)
	if l.Meddle != nil {
		l.Meddle(&r)
	}
	arrive := func() (err error) {
		if r.Loss != LostRequest {
			err = effect(context.WithoutCancel(ctx))
		}
		l.network.record(r, err)
		return err
	}
	if r.Loss == LateRequest || !sleep(ctx, r.There) {
		if r.Writes() {
			l.network.late.Go(func() {
				time.Sleep(time.Until(r.Sent.Add(r.There)))
				_ = arrive()
			})
		}
		sleep(ctx, r.Back)
		return unanswered(ctx, r)
	}
	err := arrive()
	if !sleep(ctx, r.Back) || r.Loss != NoLoss {
		return unanswered(ctx, r)
	}
	return err
}

func sleep(ctx context.Context, length time.Duration) (slept bool) {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

func unanswered(ctx context.Context, r Request) error {
	cause := ctx.Err()
	if cause == nil {
		cause = storetest.ErrInjected
	}
	if r.Op == storetest.PutIfAbsent {
		return objectstore.OutcomeUnknown(r.Location, cause)
	}
	return objectstore.Failure(string(r.Op), r.Location, cause)
}

// ReadAt implements objectstore.Store.
func (l *Link) ReadAt(ctx context.Context, at objectstore.Location, p []byte, offset int64) error {
	return l.send(ctx, storetest.ReadAt, at, func(ctx context.Context) error { return l.Store.ReadAt(ctx, at, p, offset) })
}

// Open implements objectstore.Store.
func (l *Link) Open(ctx context.Context, at objectstore.Location) (io.ReadCloser, error) {
	var reader io.ReadCloser
	err := l.send(ctx, storetest.Open, at, func(ctx context.Context) (err error) {
		reader, err = l.Store.Open(ctx, at)
		return err
	})
	if err != nil && reader != nil {
		_ = reader.Close()
		return nil, err
	}
	return reader, err
}

// Stat implements objectstore.Store.
func (l *Link) Stat(ctx context.Context, at objectstore.Location) (object objectstore.Object, err error) {
	err = l.send(ctx, storetest.Stat, at, func(ctx context.Context) (err error) {
		object, err = l.Store.Stat(ctx, at)
		return err
	})
	return object, err
}

// List implements objectstore.Store.
func (l *Link) List(ctx context.Context, folder objectstore.Location, options objectstore.ListOptions) iter.Seq2[objectstore.Object, error] {
	return func(yield func(objectstore.Object, error) bool) {
		var objects []objectstore.Object
		err := l.send(ctx, storetest.List, folder, func(ctx context.Context) (err error) {
			objects, err = objectstore.ListAll(ctx, l.Store, folder, options)
			return err
		})
		if err != nil {
			yield(objectstore.Object{}, err)
			return
		}
		for _, object := range objects {
			if !yield(object, nil) {
				return
			}
		}
	}
}

// PutIfAbsent implements objectstore.Store.
func (l *Link) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	sent := bytes.Clone(data)
	return l.send(ctx, storetest.PutIfAbsent, at, func(ctx context.Context) error { return l.Store.PutIfAbsent(ctx, at, sent) })
}

// PutHint implements objectstore.Store.
func (l *Link) PutHint(ctx context.Context, at objectstore.Location, data []byte) error {
	sent := bytes.Clone(data)
	return l.send(ctx, storetest.PutHint, at, func(ctx context.Context) error { return l.Store.PutHint(ctx, at, sent) })
}

// Create implements objectstore.Store.
func (l *Link) Create(ctx context.Context, at objectstore.Location) (objectstore.Writer, error) {
	return &upload{ctx: ctx, link: l, at: at}, nil
}

type upload struct {
	bytes.Buffer
	ctx  context.Context
	link *Link
	at   objectstore.Location
}

func (u *upload) Commit() error {
	return u.link.send(u.ctx, storetest.Put, u.at, func(ctx context.Context) error {
		return objectstore.Put(ctx, u.link.Store, u.at, u.Bytes())
	})
}

func (*upload) Abort() {}

// Delete implements objectstore.Store.
func (l *Link) Delete(ctx context.Context, objects ...objectstore.Location) error {
	for _, at := range objects {
		if err := l.send(ctx, storetest.Delete, at, func(ctx context.Context) error { return l.Store.Delete(ctx, at) }); err != nil {
			return err
		}
	}
	return nil
}

// Rename implements objectstore.Store.
func (l *Link) Rename(ctx context.Context, from, to objectstore.Location) error {
	return l.send(ctx, storetest.Rename, from, func(ctx context.Context) error { return l.Store.Rename(ctx, from, to) })
}
