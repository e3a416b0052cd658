package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/txn"
)

// rightsOf gives an owner who is not in the users file no more than the caller has.
func (s *Session) rightsOf(user string) (rights.Rights, error) {
	if user == s.config.User || s.engine.config.Users == nil {
		return s.config.Rights, nil
	}
	everybody, err := s.engine.config.Users()
	if granted, known := everybody[user]; known {
		return granted, nil
	}
	return s.config.Rights, err
}

// principal returns a user as whom to resolve names and reach files, for one statement.
func (s *Session) principal(ctx context.Context, user string, granted rights.Rights, searchPath []string) txn.Principal {
	who := txn.Principal{User: user, Store: s.store, SearchPath: searchPath}
	if granted.Admin {
		return who
	}
	// A cursor reads on after its statement's context has ended.
	ctx = context.WithoutCancel(ctx)
	staged := s.txn.Fork()
	g := &guard{ctx: ctx, session: s, store: s.store, granted: granted, state: sync.OnceValues(func() (*catalog.State, error) {
		return staged.LatestState(ctx)
	})}
	return g.confine(who)
}

// confine holds a principal to the guard's rights.
func (g *guard) confine(who txn.Principal) txn.Principal {
	who.Authorize = g.granted.Check
	who.Store = objectstore.Router(g.route)
	who.Lend = func(schema string) txn.Principal {
		wider := &guard{ctx: g.ctx, session: g.session, store: g.store, state: g.state, granted: g.granted}
		wider.granted.Write = append(slices.Clip(g.granted.Write), schema)
		return wider.confine(who)
	}
	return who
}

// guard holds every request to the rights of the schema that it lands in,
// whether its path came from a name, from SQL or from a table's log.
type guard struct {
	ctx     context.Context
	session *Session
	store   objectstore.Store
	state   func() (*catalog.State, error)
	granted rights.Rights
	allowed sync.Map // the requests that passed
}

type request struct {
	at    objectstore.Location
	write bool
}

func (g *guard) route(at objectstore.Location, access objectstore.Access) (objectstore.Store, error) {
	r := request{at, access != objectstore.Read}
	if _, passed := g.allowed.Load(r); passed {
		return g.store, nil
	}
	if err := g.check(at.Real(), r.write); err != nil {
		return nil, err
	}
	g.allowed.Store(r, true)
	return g.store, nil
}

func (g *guard) check(at objectstore.Location, write bool) error {
	e := g.session.engine
	if e.warehouse.Real().Join(catalog.LogFolder).Contains(at) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for the catalog's own files")
	}
	state, err := g.state()
	if err != nil {
		return err
	}
	schema, err := e.catalog.SchemaAt(g.ctx, state, at)
	if err != nil {
		return err
	}
	denied := g.granted.Check(schema, write)
	// A table with a LOCATION reaches its files with its owner's rights, as a view does.
	if denied != nil && slices.ContainsFunc(state.ExternalTablesAt(at), func(table *catalog.Relation) bool {
		owners, err := g.session.rightsOf(table.Owner)
		return err == nil && g.granted.Check(table.Schema, write) == nil && owners.Check(schema, write) == nil
	}) {
		return nil
	}
	return denied
}
