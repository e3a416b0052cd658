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

// sketch is a HyperLogLog. It starts as a list, so small groups are cheap and exact.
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

func (s *sketch) register(hash uint64) {
	rank := &s.ranks[hash>>(64-registerBits)]
	*rank = uint8(max(int(*rank), bits.LeadingZeros64(hash<<registerBits|1<<(registerBits-1))+1))
}

func (s *sketches) add(group *sketch, hash uint64) {
	if group.ranks != nil {
		group.register(hash)
		return
	}
	if !slices.Contains(group.hashes, hash) {
		group.hashes = append(group.hashes, hash)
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
	states, nulls := s.states, args[0].Nulls
	for row, hash := range s.hashes {
		switch group := &states[groups[row]]; {
		case isNull(nulls, row):
		case group.ranks != nil:
			group.register(hash)
		default:
			s.add(group, hash)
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
	// The sum of 2^-rank is in fixed point.
	var sum, zeros uint64
	for _, rank := range s.ranks {
		sum += 1 << 51 >> (rank & 63)
		zeros += uint64(keys.One(rank == 0))
	}
	harmonic, unused := float64(sum)/(1<<51), float64(zeros)
	estimate := 0.7213 / (1 + 1.079/registers) * registers * registers / harmonic
	if estimate < 3*registers && unused > 0 {
		estimate = registers * math.Log(registers/unused)
	}
	return int64(math.Round(estimate))
}
