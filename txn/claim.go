package txn

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const longestClaimPoll = 100 * time.Millisecond

// claim is a catalog.Claim of this process's, which is renewed until it is ended.
type claim struct {
	id       string
	appends  bool
	stop     chan struct{}
	renewing sync.WaitGroup
}

// takeClaim returns a nil claim if the catalog cannot be written, since a commit may still get through without one.
func (m *Manager) takeClaim(ctx context.Context, roots []objectstore.Location, appends bool) (*claim, error) {
	c := &claim{id: uuid.NewString(), appends: appends, stop: make(chan struct{})}
	err := m.catalog.Claim(ctx, c.id, roots, appends)
	if errors.Is(err, catalog.ErrClaimed) {
		state := m.catalog.Cached()
		for _, root := range roots {
			if state.ClaimOn(root) != nil {
				return nil, claimedError{root}
			}
		}
	}
	if err != nil {
		return nil, ctx.Err()
	}
	c.renewing.Go(func() { _ = m.renew(ctx, c, roots) })
	return c, nil
}

func (m *Manager) renew(ctx context.Context, c *claim, roots []objectstore.Location) (err error) {
	defer sqlerr.Recover(&err)
	for err == nil {
		select {
		case <-c.stop:
			return nil
		case <-time.After(catalog.ClaimLease / 3):
			err = m.catalog.Claim(ctx, c.id, roots, c.appends)
		}
	}
	return err
}

func (m *Manager) endClaim(ctx context.Context, c *claim) {
	if c == nil {
		return
	}
	close(c.stop)
	c.renewing.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_ = m.catalog.Unclaim(ctx, c.id) // Its lease ends it too.
}

// awaitClaim waits until the claim that a table has now is over, or has not been renewed for a lease by our own clock.
func (m *Manager) awaitClaim(own *member, root objectstore.Location) error {
	ctx, cancel := own.waitContext()
	defer cancel()
	met := m.catalog.Cached().ClaimOn(root)
	since := time.Now()
	for pause := time.Millisecond; met != nil; pause = min(2*pause, longestClaimPoll) {
		if commit.Pause(ctx, pause) != nil {
			return waitFailure(ctx)
		}
		state, err := m.catalog.Load(own.ctx)
		if err != nil {
			return err
		}
		switch current := state.ClaimOn(root); {
		case current == nil || current.ID != met.ID:
			return nil
		case !current.Renewed.Equal(met.Renewed):
			met = current
			since = time.Now()
		case time.Since(since) > catalog.ClaimLease:
			return notInDoubt(m.catalog.Unclaim(own.ctx, met.ID))
		}
	}
	return nil
}
