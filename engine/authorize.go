package engine

import (
	"cmp"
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
				b.restsOn(s.txn.Principal(), asked.Needs)
				return b, nil
			}
			s.keepNotices(notices)
		}
		if err != nil {
			return nil, err
		}
	}
}

// restsOn notes the privileges that a query has by grants, which may be revoked while its rows are taken.
func (b *bound) restsOn(user txn.Principal, needs []txn.Privilege) {
	query := cmp.Or(b.cursor, b)
	if confined, isConfined := user.Authority.(*authority); isConfined && query.command == nil {
		query.leases = &confined.leases
	}
	for _, need := range needs {
		if held, isConfined := need.Holder.Authority.(*authority); isConfined && query.command == nil && !held.coversPrivilege(need) {
			query.granted = append(query.granted, need)
		}
	}
}

// checkStillGranted comes before a cursor or a suspended portal gives more rows.
func (p *Portal) checkStillGranted(ctx context.Context) error {
	if len(p.granted) == 0 && p.leases == nil {
		return nil
	}
	now := p.session.newMoment(ctx)
	now.stale = true
	for _, need := range p.granted {
		need.Holder.Authority = need.Holder.Authority.(*authority).at(now)
		if err := need.Check(); err != nil {
			return err
		}
	}
	if p.leases == nil {
		return nil
	}
	return p.leases.renew(now)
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
