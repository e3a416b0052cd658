package commit

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

// These bound the effort to learn what became of one put.
const (
	settleAttempts = 4
	settleTimeout  = 30 * time.Second
)

// ByPut gives each version to whoever creates its file first.
type ByPut struct {
	Store objectstore.Store
	File  func(version int64) objectstore.Location
}

// Commit implements Committer. The reply to a put that landed can be lost, and a refusal may
// echo the store's own retry of a put that succeeded, so then only the stored bytes tell who won.
func (p ByPut) Commit(ctx context.Context, version int64, content []byte) (Outcome, error) {
	at := p.File(version)
	switch err := p.Store.PutIfAbsent(ctx, at, content); {
	case err == nil:
		return Won, nil
	case errors.Is(err, objectstore.ErrExists), errors.Is(err, objectstore.ErrOutcomeUnknown):
		return p.settle(ctx, at, content)
	default:
		return Failed, err
	}
}

// settle outlasts a cancellation, which cannot take back a put that was sent.
func (p ByPut) settle(ctx context.Context, at objectstore.Location, content []byte) (Outcome, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	var cause error
	for attempt := range settleAttempts {
		stored, readErr := objectstore.Get(ctx, p.Store, at)
		if readErr == nil {
			if bytes.Equal(stored, content) {
				return Won, nil
			}
			return Lost, nil
		}
		// The request may still be on its way. Sending the same bytes again settles it either way.
		putErr := p.Store.PutIfAbsent(ctx, at, content)
		if putErr == nil {
			return Won, nil
		}
		cause = readErr
		if errors.Is(readErr, objectstore.ErrNotFound) {
			cause = putErr
		}
		if BackOff(ctx, attempt) != nil {
			break
		}
	}
	return Unknown, cause
}
