package names

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

var (
	seeds     = flag.Uint64("seeds", 4, "how many races to run on each store")
	firstSeed = flag.Uint64("first", 0, "the first seed")
)

// longestStall outlasts the time for which a server waits for another.
const longestStall = 5 * time.Second

func TestRacesInMemory(t *testing.T) {
	simulate(t, func(*testing.T) (string, objectstore.Store) { return "memory://", objectstore.NewMemory() })
}

func TestRacesOnDisk(t *testing.T) {
	simulate(t, func(t *testing.T) (string, objectstore.Store) { return t.TempDir(), objectstore.Local{} })
}

func simulate(t *testing.T, newWarehouse func(*testing.T) (string, objectstore.Store)) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &simulation{t: t, chance: rand.New(rand.NewPCG(seed, seed))}
				s.warehouse, s.store = newWarehouse(t)
				for i := range s.servers {
					s.servers[i].Store(s.start())
				}
				race(t, s, seed, 40)
			})
		})
	}
}

// simulation is a cluster of engines whose requests each wait for a random time.
type simulation struct {
	t         *testing.T
	warehouse string
	store     objectstore.Store
	servers   [serverCount]atomic.Pointer[simulatedServer]
	calmed    atomic.Bool

	mu     sync.Mutex
	chance *rand.Rand
}

type simulatedServer struct {
	engine *engine.Engine
	killed atomic.Bool
}

func (s *simulation) start() *simulatedServer {
	server := &simulatedServer{}
	store := storetest.Wrap(s.store)
	store.Inject(func(storetest.Request) storetest.Fault {
		if server.killed.Load() {
			return storetest.Fail
		}
		time.Sleep(s.delay())
		return storetest.None
	})
	var err error
	server.engine, err = engine.Open(engine.Config{
		Warehouse: s.warehouse, Threads: 1, MemoryLimit: 1 << 30,
		WrapStore: func(objectstore.Store) objectstore.Store { return store },
	})
	if err != nil {
		s.t.Error(err)
	}
	return server
}

func (s *simulation) delay() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	longest := 2 * time.Millisecond
	switch roll := s.chance.IntN(1000); {
	case s.calmed.Load():
		return 0
	case roll < 3:
		longest = longestStall
	case roll < 40:
		longest = 300 * time.Millisecond
	}
	return time.Duration(s.chance.Int64N(int64(longest)))
}

func (s *simulation) disturb(server int, chance *rand.Rand) {
	time.Sleep(time.Duration(chance.Int64N(int64(20 * time.Second))))
	s.servers[server].Swap(s.start()).killed.Store(true)
}

func (s *simulation) calm() {
	s.calmed.Store(true)
	time.Sleep(longestStall)
}

func (*simulation) lateness() time.Duration { return 0 }

func (s *simulation) run(ctx context.Context, index int, script string) ([][]string, error) {
	server := s.servers[index].Load()
	session, err := server.engine.Connect(engine.SessionConfig{Rights: rights.Rights{Admin: true}})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var rows collector
	statements, err := session.Parse(script)
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = session.Start(statements[i], nil).Run(ctx, engine.Step{Last: i == len(statements)-1}, &rows)
	}
	if server.killed.Load() {
		return nil, errKilled
	}
	return rows, err
}

type collector [][]string

func (*collector) Columns([]engine.Column) error { return nil }

func (c *collector) Rows(batch *vector.Batch) error {
	for i := range batch.Rows {
		var texts []string
		for _, value := range batch.Row(i) {
			if value.Type.Kind != vector.String {
				value.Text = strconv.FormatInt(value.Int, 10)
			}
			texts = append(texts, strings.Clone(value.Text))
		}
		*c = append(*c, texts)
	}
	return nil
}
