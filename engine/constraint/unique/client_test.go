package unique_test

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// meter counts what is read of data files.
type meter struct {
	*storetest.Store
	reads, bytes atomic.Int64
}

func isData(at objectstore.Location) bool { return strings.HasPrefix(at.Name(), "part-") }

func (m *meter) ReadAt(ctx context.Context, at objectstore.Location, p []byte, offset int64) error {
	if isData(at) {
		m.reads.Add(1)
		m.bytes.Add(int64(len(p)))
	}
	return m.Store.ReadAt(ctx, at, p, offset)
}

func (m *meter) reset() {
	m.Reset()
	m.reads.Store(0)
	m.bytes.Store(0)
}

func (m *meter) filesWritten() (files int) {
	for _, request := range m.Requests(storetest.Put) {
		if isData(request.Location) {
			files++
		}
	}
	return files
}

// idleCluster does nothing with what it is sent.
type idleCluster struct{}

func (idleCluster) Run(context.Context, remote.Job, command.Emit) error { return nil }

// client is a connection to a server, whose warehouse is in memory.
type client struct {
	t       testing.TB
	engine  *engine.Engine
	session *engine.Session
	store   *meter
}

func newClient(t testing.TB) *client { return startServer(t, engine.Config{}, nil) }

// startServer opens an engine on a store, or on a new one.
func startServer(t testing.TB, config engine.Config, shared objectstore.Store) *client {
	c := &client{t: t}
	var err error
	config.Warehouse = cmp.Or(config.Warehouse, "memory://")
	config.MemoryLimit = cmp.Or(config.MemoryLimit, 1<<30)
	config.Threads = 2
	config.WrapStore = func(store objectstore.Store) objectstore.Store {
		if shared != nil {
			store = shared
		}
		c.store = &meter{Store: storetest.Wrap(store)}
		return c.store
	}
	if c.engine, err = engine.Open(config); err != nil {
		t.Fatal(err)
	}
	return c.another()
}

func (c *client) onAnotherServer() *client {
	return startServer(c.t, engine.Config{}, c.store.Store.Store)
}

func (c client) another() *client {
	var err error
	if c.session, err = c.engine.Connect(engine.SessionConfig{Rights: rights.Rights{Admin: true}}); err != nil {
		c.t.Fatal(err)
	}
	return &c
}

func (c *client) try(script string) error {
	statements, err := c.session.Parse(script)
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = c.session.Start(statements[i], nil).Run(c.t.Context(), engine.Step{Last: i == len(statements)-1}, engine.Discard{})
	}
	return err
}

func (c *client) run(script string) {
	c.t.Helper()
	if err := c.try(script); err != nil {
		c.t.Fatalf("%s: %v", script, err)
	}
}

func (c *client) refuses(script string) sqlerr.Error {
	c.t.Helper()
	err := c.try(script)
	if !sqlerr.Is(err, sqlerr.UniqueViolation) {
		c.t.Fatalf("%s: got %v, want 23505", script, err)
	}
	return *sqlerr.From(err)
}

// holds fails unless a condition is true.
func (c *client) holds(condition string) {
	c.t.Helper()
	if err := c.try(`SELECT 1 / count(*) WHERE ` + condition); err != nil {
		c.t.Fatalf("%s does not hold: %v", condition, err)
	}
}
