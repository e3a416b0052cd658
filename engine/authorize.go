package engine

import (
	"context"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// bindAuthorized is the gate between binding and all else. Nothing that a binder made, be it a plan,
// columns, an error or a notice, gets past it before the privileges that the binder asked for are checked.
func (s *Session) bindAuthorized(ctx context.Context, request binding) (b *bound, err error) {
	var asked txn.Binding
	for {
		notices := s.countNotices()
		s.txn.Bind(&asked, func() { b, err = s.bindOnce(ctx, request) })
		if denial := asked.Check(); denial != nil {
			s.keepNotices(notices)
			return nil, s.locate(ctx, request, denial)
		}
		switch {
		case asked.Prerequisite != nil:
			s.keepNotices(notices)
			err = asked.Prerequisite(ctx)
		case err == nil:
			var agreed bool
			if agreed, err = s.txn.Agree(ctx); agreed {
				return b, nil
			}
			s.keepNotices(notices)
		}
		if err != nil {
			return nil, err
		}
	}
}

// locate finds a denial's position, and the view that it is in, which only the binder knows.
// Outside [txn.Session.Bind] a binder fails at the very name that is denied.
func (s *Session) locate(ctx context.Context, request binding, denial error) error {
	notices := s.countNotices()
	if _, located := s.bindOnce(ctx, request); sqlerr.Is(located, sqlerr.InsufficientPrivilege) {
		return located
	}
	s.keepNotices(notices)
	return denial
}
