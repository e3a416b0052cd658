package foreign_test

import (
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// client is a connection to a server. Its statements have $W for the warehouse.
type client struct {
	t       *testing.T
	config  engine.Config
	engine  *engine.Engine
	session *engine.Session
	store   *storetest.Store
}

var admin = rights.Rights{Admin: true}

func newClient(t *testing.T) *client {
	return startServer(t, engine.Config{Warehouse: "memory://"}, nil)
}

// startServer opens an engine on a store, or on its own.
func startServer(t *testing.T, config engine.Config, shared objectstore.Store) *client {
	c := &client{t: t, config: config}
	config.Threads = 2
	config.TempDir = t.TempDir()
	config.WrapStore = func(store objectstore.Store) objectstore.Store {
		if shared != nil {
			store = shared
		}
		c.store = storetest.Wrap(store)
		return c.store
	}
	var err error
	if c.engine, err = engine.Open(config); err != nil {
		t.Fatal(err)
	}
	return c.as(admin)
}

func (c *client) onAnotherServer() *client { return startServer(c.t, c.config, c.store.Store) }

func (c *client) as(granted rights.Rights) *client {
	other := *c
	var err error
	if other.session, err = c.engine.Connect(engine.SessionConfig{Rights: granted}); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(other.session.Close)
	return &other
}

func (c *client) try(script string) error {
	statements, err := c.session.Parse(strings.ReplaceAll(script, "$W", c.config.Warehouse))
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

func (c *client) fails(script string, code sqlerr.Code) sqlerr.Error {
	c.t.Helper()
	err := c.try(script)
	if !sqlerr.Is(err, code) {
		c.t.Fatalf("%s: got %v, want %s", script, err, code)
	}
	return *sqlerr.From(err)
}

// violates expects 23503 with a detail.
func (c *client) violates(script, detail string) sqlerr.Error {
	c.t.Helper()
	err := c.fails(script, sqlerr.ForeignKeyViolation)
	if err.Detail != detail {
		c.t.Errorf("%s: got detail %q, want %q", script, err.Detail, detail)
	}
	return err
}

// holds fails unless a condition is true.
func (c *client) holds(condition string) {
	c.t.Helper()
	if err := c.try(`SELECT 1 / count(*) WHERE ` + condition); err != nil {
		c.t.Fatalf("%s does not hold: %v", condition, err)
	}
}
