package delta

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/delta/checkpoint"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// While commits follow each other within busyGap, a checkpoint of largeCheckpoint rows would hold them up.
const (
	busyGap         = time.Second
	largeCheckpoint = 4096
)

// pendingCheckpoint is encoded in the background, but put by a later commit. So nothing is written to a
// log after its writers have had their answers, when they may drop the table and create another in its place.
type pendingCheckpoint struct {
	of *Snapshot
	// encoded is closed when file and err are set.
	encoded chan struct{}
	file    checkpoint.File
	err     error
}

func (u *upkeep) noteCommit() (pending *pendingCheckpoint, busy bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	busy = time.Since(u.committed) < busyGap
	u.committed = time.Now()
	return u.pending, busy
}

// replacePending reports whether the old one was still there.
func (u *upkeep) replacePending(old, next *pendingCheckpoint) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.pending != old {
		return false
	}
	u.pending = next
	return true
}

func (s *Snapshot) encodeInBackground(ctx context.Context) {
	// The table's client is a connection, which goes on to other statements.
	zone := s.Zone()
	detached := *s.Table
	detached.Client = Client{Zone: func() *time.Location { return zone }}
	pending := &pendingCheckpoint{of: s.HeldBy(&detached), encoded: make(chan struct{})}
	if !s.line.replacePending(nil, pending) {
		return
	}
	go func() {
		defer close(pending.encoded)
		defer sqlerr.Recover(&pending.err)
		pending.file, pending.err = pending.of.encodeCheckpoint(ctx)
	}()
}

func (s *Snapshot) putIfEncoded(ctx context.Context, pending *pendingCheckpoint) error {
	select {
	case <-pending.encoded:
	default:
		return nil
	}
	if !s.line.replacePending(pending, nil) {
		return nil
	}
	if pending.err != nil {
		return pending.err
	}
	// After a long pause others may have written a later checkpoint, whose hint must stay.
	if hint, err := checkpoint.Hint(ctx, s.Table.log()); err != nil || hint >= pending.of.Version && hint <= s.Version {
		return err
	}
	of := pending.of.HeldBy(s.Table)
	return of.afterCheckpoint(ctx, pending.file.Put(ctx, s.Table.log()))
}
