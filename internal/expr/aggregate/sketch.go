package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// registerBits gives HyperLogLog a standard error of 1.6%.
	registerBits = 12
	registers    = 1 << registerBits
	// exactHashes is how many distinct hashes a group lists before it takes registers.
	exactHashes = 128
)

func bindApproxDistinct(args []*vector.Type) *Function {
	if len(args) != 1 {
		return nil
	}
	return &Function{Params: settled(args), Result: vector.Int64Type, IgnoresDuplicates: true,
		newStates: func(*expr.Env) States { return &sketches{} }}
}

// sketch is a HyperLogLog. It starts as a sorted list, so small groups are cheap and exact.
type sketch struct {
	hashes []uint64
	ranks  *[registers]uint8
}

type sketches struct {
	flat[sketch]
	held   int
	hashes []uint64
}

func (s *sketches) Bytes() int { return s.flat.Bytes() + s.held }

func (s *sketches) add(group *sketch, hash uint64) {
	if group.ranks != nil {
		rank := &group.ranks[hash>>(64-registerBits)]
		*rank = max(*rank, uint8(bits.LeadingZeros64(hash<<registerBits)+1))
		return
	}
	if at, found := slices.BinarySearch(group.hashes, hash); !found {
		group.hashes = slices.Insert(group.hashes, at, hash)
		s.held += 8
		if len(group.hashes) > exactHashes {
			s.takeRegisters(group)
		}
	}
}

func (s *sketches) takeRegisters(group *sketch) {
	listed := group.hashes
	*group = sketch{ranks: new([registers]uint8)}
	s.held += registers - 8*len(listed)
	for _, hash := range listed {
		s.add(group, hash)
	}
}

func (s *sketches) Update(groups []int32, args []*vector.Vector) error {
	s.hashes = keys.Hash(s.hashes, args, len(groups))
	for row, hash := range s.hashes {
		if !isNull(args[0].Nulls, row) {
			s.add(&s.states[groups[row]], hash)
		}
	}
	return nil
}

func (s *sketches) Merge(to []int32, other States, from []int32) error {
	for i := range to {
		group := &s.states[to[i]]
		added := other.(*sketches).states[from[i]]
		for _, hash := range added.hashes {
			s.add(group, hash)
		}
		if added.ranks == nil {
			continue
		}
		if group.ranks == nil {
			s.takeRegisters(group)
		}
		for register, rank := range added.ranks {
			group.ranks[register] = max(group.ranks[register], rank)
		}
	}
	return nil
}

func (s *sketches) Results(out *vector.Vector, first int) error {
	counts := vector.Values[int64](out)
	for row := range counts {
		counts[row] = s.states[first+row].estimate()
	}
	return nil
}

func (s *sketch) estimate() int64 {
	if s.ranks == nil {
		return int64(len(s.hashes))
	}
	var harmonic, unused float64
	for _, rank := range s.ranks {
		harmonic += math.Ldexp(1, -int(rank))
		if rank == 0 {
			unused++
		}
	}
	estimate := 0.7213 / (1 + 1.079/registers) * registers * registers / harmonic
	if estimate < 3*registers && unused > 0 {
		estimate = registers * math.Log(registers/unused)
	}
	return int64(math.Round(estimate))
}
