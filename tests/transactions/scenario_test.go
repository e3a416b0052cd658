package transactions

import (
	"math/rand/v2"
	"time"

	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

// The machines, by index. Only the last is read-only.
const (
	firstWriter = iota
	secondWriter
	thirdWriter
	readOnly
	machineCount
)

// usualWriters is the number of writing transactions in most runs.
const usualWriters = 4

// scenario is all that a seed decides before the run.
type scenario struct {
	seed    uint64
	layout  layout
	weather simtest.Weather
	actors  []actor
	jobs    []foreignJob
	// pause is the longest wait before a transaction or a job.
	pause   time.Duration
	crashes []crash
	author  *author
}

// actor is one client's work.
type actor struct {
	machine int
	plans   []*plan
}

// crash kills a machine's first server as it sends one request.
type crash struct {
	machine int
	// request counts from 1: all requests, or only those that write.
	request    int
	onlyWrites bool
	loss       simtest.Loss
	// lateness is the delay of a late request.
	lateness time.Duration
}

var weathers = []simtest.Weather{{}, {Slow: 40}, {Slow: 20, Stalled: 6}, {Slow: 20, Lost: 8}, {Slow: 30, Stalled: 6, Lost: 6}}

func newScenario(seed uint64) *scenario {
	chance := rand.New(rand.NewPCG(seed, seed))
	oneIn := func(n int) bool { return chance.IntN(n) == 0 }
	s := &scenario{
		seed:    seed,
		layout:  layout{keys: oneIn(2), vectors: oneIn(2), checkpoints: oneIn(8), ddl: oneIn(4)},
		weather: oneOf(chance, weathers...),
		pause:   oneOf(chance, 5*time.Millisecond, 30*time.Millisecond, 100*time.Millisecond, time.Second),
	}
	if s.layout.keys {
		s.layout.onDelete = oneOf(chance, "NO ACTION", "SET NULL", "NO ACTION DEFERRABLE INITIALLY DEFERRED")
	}
	all := []level{readCommitted, repeatableRead, serializable}
	s.author = &author{layout: s.layout, chance: chance, levels: oneOf(chance, all, all, all[:1], all[1:2], all[2:])}
	return s
}

func (s *scenario) addActor(machine, transactions int, draw func() *plan) {
	plans := make([]*plan, transactions)
	for i := range plans {
		plans[i] = draw()
	}
	s.actors = append(s.actors, actor{machine, plans})
}

func (s *scenario) addForeignJobs(count int) {
	verbs := []string{"checkpoint", "read", "read"}
	// A file of the old type that lands on a retype's fence leaves the table for a user to settle.
	if !s.author.retyped {
		verbs = append(verbs, "append", "append", "compact", "compact")
	}
	for range count {
		verb := oneOf(s.author.chance, verbs...)
		s.jobs = append(s.jobs, foreignJob{s.author.newPlan().number, s.author.table(), verb})
	}
}

func randomScenario(seed uint64) *scenario {
	s := newScenario(seed)
	a, chance := s.author, s.author.chance
	// Clients of one server share commits, and those of different servers race for them.
	machines := oneOf(chance,
		[]int{firstWriter, secondWriter},
		[]int{firstWriter, firstWriter, secondWriter, thirdWriter},
		[]int{firstWriter, firstWriter, secondWriter, secondWriter},
		[]int{firstWriter, firstWriter, firstWriter, secondWriter})
	writers := usualWriters
	readers := 1
	if chance.IntN(30) == 0 {
		writers *= 5
		readers *= 5
	}
	for _, machine := range machines {
		s.addActor(machine, writers/len(machines), a.writer)
	}
	s.addActor(readOnly, readers, a.reader)
	s.addActor(oneOf(chance, machines...), readers, a.reader)
	s.addForeignJobs(readers * oneOf(chance, 0, 1, 2))
	for machine := range oneOf(chance, 0, 1, 1, 2) {
		s.crashes = append(s.crashes, crash{
			machine: machine, request: 1 + chance.IntN(3*writers), onlyWrites: true,
			loss:     oneOf(chance, simtest.LostRequest, simtest.LostReply, simtest.LateRequest),
			lateness: time.Duration(chance.Int64N(int64(simtest.LongestStall >> chance.IntN(8)))),
		})
	}
	return s
}

// sweptScenario has one transaction on the server that will crash, and others that meet what it leaves.
func sweptScenario(seed uint64) *scenario {
	s := newScenario(seed)
	a := s.author
	s.weather = simtest.Weather{}
	s.pause = 100 * time.Millisecond
	kinds := []struct {
		write     func(*plan)
		keys, ddl bool
	}{
		{write: a.transfer}, {write: a.create, ddl: true}, {write: a.deleteParent, keys: true}, {write: a.skew},
		{write: a.replace, ddl: true}, {write: a.alter, ddl: true}, {write: a.insert}, {write: a.adopt, keys: true},
	}
	kind := kinds[seed%uint64(len(kinds))]
	s.layout.ddl = kind.ddl
	if kind.keys {
		s.layout.keys = true
		s.layout.onDelete = "SET NULL"
	}
	a.layout = s.layout
	s.addActor(firstWriter, 1, func() *plan {
		p := a.newPlan()
		kind.write(p)
		return p
	})
	s.addActor(secondWriter, 1, a.writer)
	s.addActor(readOnly, 1, a.reader)
	s.addForeignJobs(1)
	return s
}
