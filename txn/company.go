package txn

import (
	"context"
	"time"
)

const (
	maxRememberedLines = 256
	// A group waits for its next member for this share of what its files and its commit will take, up to a limit.
	companyShare   = 4
	maxCompanyWait = 5 * time.Millisecond
)

// company is who may be expected in a line. A commit costs the same for one member as for many, and
// the clients that one commit has just answered come back one by one.
type company struct {
	size  int
	wait  time.Duration
	until time.Time
}

// expectCompany notes the lone statements of a group that is about to be dismissed, and those in line behind it.
func (g *group) expectCompany() {
	if g.line == "" || g.closed.IsZero() {
		return
	}
	took := time.Since(g.closed)
	expected := company{wait: min(took/companyShare, maxCompanyWait), until: time.Now().Add(took)}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, member := range g.lines[g.line] {
		if member.lone {
			expected.size++
		}
	}
	g.companies.Add(g.line, expected)
}

func (m *Manager) companyIn(line string) company {
	m.mu.Lock()
	defer m.mu.Unlock()
	if expected, _ := m.companies.Get(line); time.Now().Before(expected.until) {
		return expected
	}
	return company{}
}

// takeLatecomers adds those who have queued up while the others were admitted, and reports whether there were any.
func (r *round) takeLatecomers(ctx context.Context) bool {
	before := len(r.members)
	for r.hospitable {
		r.members = r.groupOf(r.line, r.members, r.suits)
		if len(r.members) > before {
			return true
		}
		if before >= r.expected.size || !r.awaitArrival(ctx) {
			break
		}
	}
	r.expected = company{}
	r.closed = time.Now()
	return false
}

// suits reports whether a member has seen no later version than the round builds on.
func (r *round) suits(own *member) bool {
	for root, j := range r.joints {
		if own.versionOf(root) > j.base.Version {
			return false
		}
	}
	return true
}

func (g *group) awaitArrival(ctx context.Context) bool {
	select {
	case <-g.members[0].followed:
		return true
	case <-time.After(g.expected.wait):
	case <-ctx.Done():
	}
	return false
}
