package txn

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// sharedCommitTimeout bounds a commit that no single client may cancel.
const sharedCommitTimeout = 5 * time.Minute

// appendKey is equal for the appends that one commit can describe.
type appendKey struct{ table, user, userMetadata string }

// sharedAppend is a blind append that waits for its commit.
type sharedAppend struct {
	table *staged
	// woken is signalled once: with the result set, or because it is this append's turn to lead.
	woken chan struct{}
	// taken says that it is in a commit under way, or has been called to lead one.
	taken, finished bool
	committed       delta.Committed
	err             error
}

// commitShared commits a blind append. While one commit is under way the appends that arrive
// queue up behind it; the first of them then commits them all. Nobody waits for company.
func (m *Manager) commitShared(ctx context.Context, table *staged) (delta.Committed, error) {
	log, operation := table.base.Table, table.transaction.Operation
	cacheKey, err := log.Store.CacheKey(log.Root)
	if err != nil {
		return delta.Committed{}, err
	}
	if err := ctx.Err(); err != nil {
		return delta.Committed{}, err
	}
	key := appendKey{cacheKey, operation.User, operation.UserMetadata}
	own := &sharedAppend{table: table, woken: make(chan struct{}, 1)}
	if !m.enqueue(key, own) {
		select {
		case <-own.woken:
		case <-ctx.Done():
			if m.withdraw(key, own) {
				return delta.Committed{}, ctx.Err()
			}
			<-own.woken
		}
	}
	if !own.finished {
		group := m.groupOf(key)
		committed, err := m.commitGroup(ctx, group)
		m.finish(key, group, committed, err)
	}
	return own.committed, own.err
}

// enqueue reports whether the append is first in line.
func (m *Manager) enqueue(key appendKey, own *sharedAppend) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.appends[key] = append(m.appends[key], own)
	return len(m.appends[key]) == 1
}

// withdraw takes an append out of the line, unless it is too late.
func (m *Manager) withdraw(key appendKey, own *sharedAppend) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !own.taken {
		m.appends[key] = slices.DeleteFunc(m.appends[key], func(a *sharedAppend) bool { return a == own })
	}
	return !own.taken
}

// groupOf returns the appends at the head of the line that were checked against the same definition.
func (m *Manager) groupOf(key appendKey) []*sharedAppend {
	m.mu.Lock()
	defer m.mu.Unlock()
	line := m.appends[key]
	size := 1
	for size < len(line) && line[size].table.base.SameDefinition(line[0].table.base) {
		line[size].taken = true
		size++
	}
	return slices.Clone(line[:size])
}

func (m *Manager) finish(key appendKey, group []*sharedAppend, committed delta.Committed, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, member := range group {
		member.finished = true
		member.committed = committed
		member.err = err
	}
	for _, follower := range group[1:] {
		follower.woken <- struct{}{}
	}
	m.appends[key] = slices.Delete(m.appends[key], 0, len(group))
	if line := m.appends[key]; len(line) > 0 {
		line[0].taken = true
		line[0].woken <- struct{}{}
	} else {
		delete(m.appends, key)
	}
}

func (m *Manager) commitGroup(ctx context.Context, group []*sharedAppend) (committed delta.Committed, err error) {
	defer sqlerr.Recover(&err)
	if len(group) > 1 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), sharedCommitTimeout)
		defer cancel()
	}
	all := *group[0].table
	for _, member := range group[1:] {
		all.absorb(member.table)
	}
	var files fileList
	defer files.discardFrom(ctx, 0)
	complete, err := all.completed(ctx, m.rewriter, files.tracker(all.base))
	if err != nil {
		return delta.Committed{}, err
	}
	transaction := complete.transaction
	files.keep(all.root(), transaction.Actions)
	if committed, err = all.base.Commit(ctx, transaction); !mayBeCommitted(err) {
		files.keep(all.root(), action.Actions{})
	}
	return committed, err
}

// absorb adds another blind append to a private copy.
func (t *staged) absorb(other *staged) {
	if other.base.Version > t.base.Version {
		t.base = other.base
	}
	t.transaction.Actions = t.transaction.Actions.Then(other.transaction.Actions)
	t.transaction.Operation = combine(t.transaction.Operation, other.transaction.Operation)
	for _, batch := range other.pending.batches() {
		t.pending = t.pending.with(&Rows{batch})
	}
}
