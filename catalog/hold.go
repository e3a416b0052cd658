package catalog

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	// patience is how long a hold's owner is waited for. It decides only who does the work.
	patience       = 3 * time.Second
	longestPause   = 100 * time.Millisecond
	abandonedAfter = 24 * time.Hour
)

// hold says that requests which would harm another table may be on their way to a folder's log.
type hold struct {
	ID    string    `json:"id"`
	Taken time.Time `json:"taken"`
	root  objectstore.Location
}

func newHold(root objectstore.Location) *hold { return &hold{uuid.NewString(), time.Now().UTC(), root} }

func (h *hold) take() Change    { return Change{hold: h} }
func (h *hold) release() Change { return Change{forget: h.ID} }

// heldFor reports whether a folder has a hold that is younger than the age.
func (s *State) heldFor(root objectstore.Location, age time.Duration) bool {
	for _, h := range s.holds {
		if h.root == root && time.Since(h.Taken) < age {
			return true
		}
	}
	return false
}

func (s *State) held(root objectstore.Location) bool { return s.heldFor(root, abandonedAfter) }

// awaitHolders returns the latest state once it is done, or the folder's holders have had their time.
func (c *Catalog) awaitHolders(ctx context.Context, root objectstore.Location, done func(*State) bool) (*State, error) {
	started := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		state, err := c.Load(ctx)
		if err != nil || done(state) || !state.heldFor(root, patience) || time.Since(started) > patience {
			return state, err
		}
		if err := commit.Pause(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// awaitRelease reports whether a folder is free of holds, after waiting for those that are young.
func (c *Catalog) awaitRelease(ctx context.Context, root objectstore.Location) (bool, error) {
	state, err := c.awaitHolders(ctx, root, func(s *State) bool { return !s.held(root) })
	return err == nil && !state.held(root), err
}

// whileHolding runs work, which no cancel interrupts, under a hold. After a failure the
// hold stays, since the request that failed may yet arrive.
func (c *Catalog) whileHolding(ctx context.Context, root objectstore.Location, work func(context.Context, *State) error) error {
	h := newHold(root)
	state, err := c.record(ctx, h.take())
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := work(ctx, state); err != nil {
		return err
	}
	_, err = c.record(ctx, h.release())
	return err
}
