// Package simtest puts a simulated network between engines and one store, for tests that run in a
// testing/synctest bubble.
//
// Each request sleeps on its way there and on its way back, so the bubble's clock orders the requests
// of all parties. A request's fate is drawn from the seed and from what the request is, and not from one
// stream of numbers: it is the same whichever of two goroutines asks first.
//
// This package is not a supported API.
package simtest

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// The longest delays of a request's way there, or back.
const (
	usualDelay = 2 * time.Millisecond
	slowDelay  = 300 * time.Millisecond
	// LongestStall outlasts the time for which a server waits for another.
	LongestStall = 20 * time.Second
)

// commitBias makes trouble likelier for a put-if-absent, since those decide everything.
const commitBias = 6

// Weather says how many of a thousand requests meet each kind of trouble.
type Weather struct{ Slow, Stalled, Lost int }

// Loss is a way for a request to fail.
type Loss int

const (
	// NoLoss lets the request and its reply through.
	NoLoss Loss = iota
	// LostRequest has no effect.
	LostRequest
	// LostReply has its effect before the sender gives up.
	LostReply
	// LateRequest has its effect after the sender has given up.
	LateRequest
)

func (l Loss) String() string {
	return [...]string{"", "lost request", "lost reply", "late request"}[l]
}

// Request is one call and its fate.
type Request struct {
	Link        string
	Op          storetest.Op
	Location    objectstore.Location
	Sent        time.Time
	There, Back time.Duration
	Loss        Loss
}

// Writes reports whether the request changes the store.
func (r *Request) Writes() bool {
	return !slices.Contains([]storetest.Op{storetest.ReadAt, storetest.Open, storetest.Stat, storetest.List}, r.Op)
}

// kind leaves out the names that hold a UUID.
func (r *Request) kind() string {
	const uuidLength = 36
	folder, name := r.Location.Parent().Name(), r.Location.Name()
	if strings.HasSuffix(folder, "log") {
		folder = r.Location.Parent().Parent().Name()
	}
	if len(folder) >= uuidLength {
		folder = ""
	}
	if len(name) >= uuidLength {
		name = ""
	}
	return r.Link + " " + string(r.Op) + " " + folder + "/" + name
}

// Network is the way to one store. Make it inside the bubble.
type Network struct {
	seed uint64
	late sync.WaitGroup

	mu    sync.Mutex
	calm  bool
	asked map[string]uint64
	trace []arrival
}

type arrival struct {
	Request
	err error
}

// NewNetwork returns a network whose delays and losses follow from a seed.
func NewNetwork(seed uint64) *Network { return &Network{seed: seed, asked: map[string]uint64{}} }

// Calm ends all trouble, and waits for the requests that their senders gave up on.
func (n *Network) Calm() {
	n.mu.Lock()
	n.calm = true
	n.mu.Unlock()
	time.Sleep(2 * LongestStall)
	n.late.Wait()
}

func (n *Network) drawFate(r *Request, weather Weather) {
	kind := r.kind()
	n.mu.Lock()
	n.asked[kind]++
	turn := n.asked[kind]
	if n.calm {
		weather = Weather{}
	}
	n.mu.Unlock()
	hash := fnv.New64a()
	_, _ = hash.Write(binary.LittleEndian.AppendUint64([]byte(kind), turn))
	chance := rand.New(rand.NewPCG(n.seed, hash.Sum64()))
	outOf := 1000
	if r.Op == storetest.PutIfAbsent {
		outOf /= commitBias
	}
	delay := func() time.Duration {
		longest := usualDelay
		switch roll := chance.IntN(outOf); {
		case roll < weather.Stalled:
			longest = LongestStall >> chance.IntN(4)
		case roll < weather.Stalled+weather.Slow:
			longest = slowDelay >> chance.IntN(6)
		}
		return 1 + time.Duration(chance.Int64N(int64(longest)))
	}
	r.There = delay()
	r.Back = delay()
	if chance.IntN(outOf) < weather.Lost {
		r.Loss = LostRequest + Loss(chance.IntN(3))
	}
	if r.Loss == LateRequest {
		r.There += time.Duration(chance.Int64N(int64(LongestStall >> chance.IntN(10))))
	}
}

func (n *Network) record(r Request, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.trace = append(n.trace, arrival{r, err})
}

// Trace has a line for each request, in the order of their arrival at the store.
func (n *Network) Trace() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	lines := make([]string, len(n.trace))
	for i, a := range n.trace {
		lines[i] = fmt.Sprintf("%s %s %s", Clock(a.Sent.Add(a.There)), a.kind(), a.Loss)
		if a.err != nil {
			lines[i] += " refused"
		}
	}
	slices.Sort(lines)
	return lines
}

// Clock spells a time of the bubble so that lines which start with it sort.
func Clock(t time.Time) string { return t.UTC().Format("15:04:05.000000000") }
