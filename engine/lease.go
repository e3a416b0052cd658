package engine

import (
	"cmp"
	"sync"

	"github.com/deltasql/deltasql/catalog"
)

// leases are the checks by which grants have let a statement at files. A cursor holds them only until its next FETCH.
type leases struct {
	mutex  sync.Mutex
	checks []func(now *moment) error
	// latest is the moment of the last FETCH, which files that are opened from then on go by.
	latest *moment
	// confirmed is the state in which the checks were last repeated.
	confirmed *catalog.State
}

// lease makes a check, and keeps it if it passes. The check must take no lease itself.
func (m *moment) lease(check func(now *moment) error) error {
	l := &m.leases
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := check(cmp.Or(l.latest, m)); err != nil {
		return err
	}
	l.checks = append(l.checks, check)
	return nil
}

// renew repeats the checks at a later moment.
func (l *leases) renew(now *moment) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.latest = now
	if len(l.checks) == 0 {
		return nil
	}
	state, err := now.state()
	if err != nil || state == l.confirmed {
		return err
	}
	for _, check := range l.checks {
		if err := check(now); err != nil {
			return err
		}
	}
	l.confirmed = state
	return nil
}
