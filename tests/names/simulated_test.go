package names

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

var (
	seeds     = flag.Uint64("seeds", 4, "how many races to run on each store")
	firstSeed = flag.Uint64("first", 0, "the first seed")
)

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
				s := &simulation{t: t, network: simtest.NewNetwork(seed)}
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
	network   *simtest.Network
	servers   [serverCount]atomic.Pointer[simtest.Server]
	started   atomic.Int64
}

func (s *simulation) start() *simtest.Server {
	link := s.network.Link(fmt.Sprint("s", s.started.Add(1)), s.store, simtest.Weather{Slow: 40, Stalled: 1})
	server, err := simtest.Start(link, engine.Config{Warehouse: s.warehouse})
	if err != nil {
		s.t.Error(err)
	}
	return server
}

func (s *simulation) disturb(server int, chance *rand.Rand) {
	time.Sleep(time.Duration(chance.Int64N(int64(20 * time.Second))))
	s.servers[server].Swap(s.start()).Cut()
}

func (s *simulation) calm() { s.network.Calm() }

func (*simulation) lateness() time.Duration { return 0 }

func (s *simulation) run(ctx context.Context, index int, script string) ([][]string, error) {
	server := s.servers[index].Load()
	session, err := server.Session()
	if err != nil {
		return nil, err
	}
	defer session.Close()
	answer, err := simtest.Send(ctx, session, script, true)
	if server.Killed() {
		return nil, errKilled
	}
	return answer.Lines, err
}
