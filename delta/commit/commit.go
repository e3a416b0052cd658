// Package commit is the one step at which a change to a log becomes true: make these
// bytes version n, and say won, lost or unknown.
//
// The Delta log and the catalog's log both take that step through a [Committer]. What the
// bytes mean, and what to do after losing, is theirs to know. [ByPut] serves any log that is a
// folder in a store. A table whose versions a catalog service hands out would have another.
package commit

import (
	"context"
	"crypto/rand"
	"math/big"
	"time"
)

// Outcome is what became of an attempt at a version.
type Outcome int

const (
	// Failed means that the attempt was refused, and took no version.
	Failed Outcome = iota
	// Won means that the version is the content, durably.
	Won
	// Lost means that the version is another writer's.
	Lost
	// Unknown means that the version may be the content, or yet become it, so whatever it names must stay.
	Unknown
)

// Committer decides who gets each version of one log.
type Committer interface {
	// Commit tries to make content a version. Writers with equal content count as one, so it should
	// hold a unique ID. The error is the cause of Failed or Unknown, and is nil otherwise.
	Commit(ctx context.Context, version int64, content []byte) (Outcome, error)
}

const maxBackoff = 100 * time.Millisecond

// BackOff waits for a random time that grows with the attempt.
func BackOff(ctx context.Context, attempt int) error {
	// A simulation can seed this source, and not math/rand's.
	wait, err := rand.Int(rand.Reader, big.NewInt(int64(min(time.Millisecond<<min(attempt, 10), maxBackoff))))
	if err != nil {
		return err
	}
	return Pause(ctx, time.Duration(wait.Int64()))
}

// Pause waits between two looks at the store, unless the context ends.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
