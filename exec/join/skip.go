package join

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/vector"
)

// ladder is the skipper for words that do not change.
//
// A position that fails leads to the next one with a higher word, as all between fail too. Among disjoint
// intervals that ends the search at once, and a long interval is one step away however many it covers. Where
// such steps are many, each position also has a leap over 1, 3, 7, 15… of them, laid out as the digits of skew
// binary numbers, so that any climb takes logarithmic time.
type ladder struct {
	rungs      []rung
	strictness uint64
}

type rung struct {
	word         uint64
	higher, leap int32
}

func newLadder(ctx context.Context, words []uint64, strictness uint64) (*ladder, error) {
	top := int32(len(words))
	rungs := vector.Make[rung](len(words)+1, len(words)+1)
	rungs[top] = rung{higher: top, leap: top}
	// depths counts the steps from each position to the top.
	depths := make([]int32, len(rungs))
	return &ladder{rungs, strictness}, inStrides(ctx, len(words), func(from, to int) {
		for at := len(words) - 1 - from; at >= len(words)-to; at-- {
			higher := int32(at + 1)
			for higher < top && rungs[higher].word <= words[at] {
				higher = rungs[higher].higher
			}
			leap := higher
			if once := rungs[higher].leap; depths[higher]-depths[once] == depths[once]-depths[rungs[once].leap] {
				leap = rungs[once].leap
			}
			rungs[at] = rung{words[at], higher, leap}
			depths[at] = depths[higher] + 1
		}
	})
}

func (l *ladder) prefetch(positions []int32) (sum uint64) {
	for _, at := range positions {
		sum += l.rungs[at].word
	}
	return sum
}

func (l *ladder) list(out []int32, at, end int32, threshold uint64) (n int, next int32) {
	rungs, strictness := l.rungs, l.strictness
	for at < end && n < len(out) {
		switch r := &rungs[at]; {
		case fails(r.word, threshold, strictness) == 0:
			out[n] = at
			n++
			at++
		case r.leap < end && fails(rungs[r.leap].word, threshold, strictness) == 1:
			at = r.leap
		default:
			at = r.higher
		}
	}
	return n, at
}

// unmatched is the skipper of a join that only marks build rows. A row that is marked is taken out, so
// that the time does not grow with the pairs.
//
// It is a binary tree with the highest word under each node. Workers may see a node that is still
// too high, which costs a detour and no row.
type unmatched struct {
	// nodes[1] is the root, and the leaves are the second half.
	nodes      []atomic.Uint64
	positions  []int32
	strictness uint64
}

// newUnmatched takes nil words for rows that all pass a threshold of 0.
func newUnmatched(members []int32, rows int, words []uint64, strictness uint64) *unmatched {
	leaves := 1 << bits.Len(uint(len(members)))
	u := &unmatched{nodes: make([]atomic.Uint64, 2*leaves), positions: make([]int32, rows), strictness: strictness}
	if words == nil {
		u.strictness = 1
	}
	for row := range u.positions {
		u.positions[row] = int32(leaves - 1) // No row is there.
	}
	for position, row := range members {
		u.positions[row] = int32(position)
		word := uint64(1)
		if words != nil {
			word = words[position]
		}
		u.nodes[leaves+position].Store(word)
	}
	for node := leaves - 1; node > 0; node-- {
		u.nodes[node].Store(max(u.nodes[2*node].Load(), u.nodes[2*node+1].Load()))
	}
	return u
}

func (u *unmatched) remove(row int32) {
	node := len(u.nodes)/2 + int(u.positions[row])
	for highest := uint64(0); node > 0 && u.nodes[node].Load() > highest; node /= 2 {
		u.nodes[node].Store(highest)
		highest = max(highest, u.nodes[node^1].Load())
	}
}

func (u *unmatched) prefetch(positions []int32) (sum uint64) {
	for _, at := range positions {
		sum += u.nodes[len(u.nodes)/2+int(at)].Load()
	}
	return sum
}

func (u *unmatched) list(out []int32, at, end int32, threshold uint64) (n int, next int32) {
	leaves := len(u.nodes) / 2
	// The node of this height that starts at at is the next to look under.
	height := 0
	for at < end && n < len(out) {
		passes := fails(u.nodes[(leaves+int(at))>>height].Load(), threshold, u.strictness) == 0
		if passes && height > 0 {
			height--
			continue
		}
		if passes {
			out[n] = at
			n++
		}
		at += 1 << height
		height = bits.TrailingZeros32(uint32(at))
	}
	return n, at
}
