package transactions

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

// cluster is one run of a scenario.
type cluster struct {
	*scenario
	*history
	network  *simtest.Network
	store    objectstore.Store
	machines [machineCount]*machine
	foreign  map[string]*foreignTable
	// quiet says that the trouble is over, so that nothing may fail.
	quiet bool
	// crashedAt is the last request that a server died of.
	crashedAt atomic.Pointer[simtest.Request]
	working   sync.WaitGroup
}

// machine runs one server after another.
type machine struct {
	name     string
	readOnly bool
	server   atomic.Pointer[simtest.Server]
}

// prepared has each layout's warehouse, since making it costs as much as a run.
var prepared = map[layout]*objectstore.Memory{}

func prepare(t *testing.T, l layout) *objectstore.Memory {
	if prepared[l] != nil {
		return prepared[l]
	}
	store := objectstore.NewMemory()
	cryptotest.SetGlobalRandom(t, 0)
	synctest.Test(t, func(t *testing.T) {
		network := simtest.NewNetwork(0)
		defer network.Calm()
		server := must(simtest.Start(network.Link("setup", store, simtest.Weather{}), engine.Config{Warehouse: "memory://"}))
		session := must(server.Session())
		defer session.Close()
		for _, script := range l.scripts() {
			if _, err := simtest.Send(t.Context(), session, script, true); err != nil {
				t.Fatalf("%s: %v", script, err)
			}
		}
	})
	prepared[l] = store
	return store
}

// simulate runs a scenario and checks it. plant, if set, stands between the network and the store.
func simulate(t *testing.T, s *scenario, plant func(objectstore.Store) objectstore.Store) *cluster {
	original := prepare(t, s.layout)
	c := &cluster{scenario: s, history: &history{}, store: objectstore.NewMemory(), foreign: map[string]*foreignTable{}}
	cryptotest.SetGlobalRandom(t, s.seed+1)
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		for _, object := range must(objectstore.ListAll(ctx, original, objectstore.MemoryRoot(), objectstore.ListOptions{Recursive: true})) {
			if err := c.store.PutIfAbsent(ctx, object.Location, must(objectstore.Get(ctx, original, object.Location))); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Hour)
		if plant != nil {
			c.store = plant(c.store)
		}
		c.open()
		c.race(ctx)
		c.network.Calm()
		c.quiet = true
		c.conclude(ctx)
		c.network.Calm()
	})
	return c
}

func (c *cluster) open() {
	c.network = simtest.NewNetwork(c.seed)
	made := c.begin(setup, readCommitted)
	made.writes = c.layout.initialRows()
	made.outcome = acknowledged
	made.ended = c.now()
	for i := range c.machines {
		c.machines[i] = &machine{name: fmt.Sprint("s", i+1), readOnly: i == readOnly}
		c.boot(c.machines[i], "")
	}
	for _, planned := range c.crashes {
		c.arm(planned)
	}
	// The other engine's requests are slowed, but it has no way to settle one that is lost.
	link := c.network.Link("foreign", c.store, simtest.Weather{Slow: c.weather.Slow, Stalled: c.weather.Stalled})
	for _, table := range []string{"a", "b"} {
		c.foreign[table] = openForeign(link, table)
	}
}

func (c *cluster) boot(m *machine, generation string) *simtest.Server {
	link := c.network.Link(m.name+generation, c.store, c.weather)
	server := must(simtest.Start(link, engine.Config{Warehouse: "memory://", ReadOnly: m.readOnly}))
	m.server.Store(server)
	return server
}

func (c *cluster) arm(planned crash) {
	m := c.machines[planned.machine]
	victim := m.server.Load()
	var sent atomic.Int64
	victim.Meddle = func(r *simtest.Request) {
		if planned.onlyWrites && !r.Writes() || sent.Add(1) != int64(planned.request) || c.quiet {
			return
		}
		r.Loss = planned.loss
		if r.Loss == simtest.LateRequest {
			r.There = planned.lateness
		}
		c.note("%s crashes at %s %v: %v", m.name, r.Op, r.Location, r.Loss)
		c.crashedAt.Store(new(*r))
		next := c.boot(m, "'")
		victim.Cut()
		if c.seed%2 == 0 {
			// A server does this as it starts, and logs a failure.
			c.working.Go(func() { _ = next.Tidy(next.Alive()) })
		}
	}
}

func (c *cluster) race(ctx context.Context) {
	pauses := func(stream int) func() time.Duration {
		chance := rand.New(rand.NewPCG(c.seed, uint64(stream)))
		return func() time.Duration { return time.Duration(chance.Int64N(int64(c.pause))) }
	}
	for i, actor := range c.actors {
		c.working.Go(func() {
			pause := pauses(i)
			user := &client{cluster: c, machine: c.machines[actor.machine]}
			defer user.close()
			for _, p := range actor.plans {
				time.Sleep(pause())
				user.thinking = pause() / 4
				user.run(p)
			}
		})
	}
	c.working.Go(func() {
		pause := pauses(len(c.actors))
		for _, job := range c.jobs {
			time.Sleep(pause())
			c.runForeign(ctx, job)
		}
	})
	c.working.Wait()
}

// conclude reads what the race left, writes to every table, and reads them again by name and by path.
func (c *cluster) conclude(ctx context.Context) {
	reader := &client{cluster: c, machine: c.machines[readOnly]}
	defer reader.close()
	writer := &client{cluster: c, machine: c.machines[c.seed%thirdWriter]}
	defer writer.close()
	number := c.author.last
	run := func(user *client, level level, steps func(*plan) []step) *transaction {
		number++
		p := &plan{number: number, level: level}
		p.steps = steps(p)
		return user.run(p)
	}
	readAll := func(tables []string) *transaction {
		return run(reader, readCommitted, func(*plan) []step { return []step{query(scope{tables: tables})} })
	}

	tables := c.layout.tables()
	if c.crashedAt.Load() != nil || c.weather.Lost > 0 {
		// A server that may not write has to get by without finishing anything.
		readAll(tables)
	}
	for _, table := range c.author.created {
		if run(reader, readCommitted, func(*plan) []step { return []step{queryCreated(table)} }).outcome == acknowledged {
			tables = append(tables, table)
		}
	}
	for _, table := range tables {
		run(writer, readCommitted, func(p *plan) []step { return []step{p.update(key{table, 1})} })
	}
	if c.layout.checkpoints || slices.ContainsFunc(c.jobs, func(job foreignJob) bool { return job.verb == "checkpoint" }) {
		// A new server starts from them.
		c.boot(reader.machine, "'")
	}
	final := readAll(tables)
	if final.outcome != acknowledged {
		return
	}
	last := final.reads[0]
	for _, table := range []string{"a", "b"} {
		theirs, err := c.foreign[table].rows(ctx)
		ours := slices.DeleteFunc(slices.Clone(last.rows), func(r row) bool { return r.table != table })
		if err != nil || describe(theirs) != describe(ours) {
			c.report(pathDiffers, "%s has %s by name, and %s by path (%v)", table, describe(ours), describe(theirs), err)
		}
	}
	last.tables = slices.Concat(tables, c.author.created)
	check(c.history, last)
}

func describe(rows []row) string {
	var lines []string
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("%v=[%v]>%d", r.key, r.list, r.parent))
	}
	slices.Sort(lines)
	return fmt.Sprint(lines)
}
