package expr

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/internal/vector"
)

// listTest looks values up among the constants of a list, ignoring its NULLs.
func listTest(e *InList) test {
	var members []vector.Value
	for _, member := range e.List {
		if value, _ := ValueOf(member); !value.Null {
			members = append(members, value)
		}
	}
	flip := oneIf(e.Negated)
	switch t := e.Arg.Type(); {
	case isStoredAsInteger(t) && len(members) > 0:
		return newIntegerSet(members).test(flip)
	case t.Physical() == vector.PhysicalString && !t.EqualsByKey():
		return stringSetTest(members, flip)
	default:
		slices.SortFunc(members, vector.Value.Compare)
		sorted := vector.FromValues(t, members...)
		return rowTest(func(v, _ *vector.Vector, row int) bool {
			_, found := sort.Find(sorted.Len(), func(i int) int { return vector.CompareRows(v, row, sorted, i) })
			return found != e.Negated
		})
	}
}

// integerSet is an open-addressing table. Its vacant slots hold one of the members,
// which is tested apart, so that no integer has to be set aside to mark them.
type integerSet struct {
	slots  []int64
	vacant int64
	shift  int
}

func newIntegerSet(members []vector.Value) *integerSet {
	// A sparse table settles nearly every lookup at its first slot.
	size := max(bits.Len(uint(len(members)))+2, 8)
	s := &integerSet{vacant: storedInteger(members[0]), shift: 64 - size}
	s.slots = slices.Repeat([]int64{s.vacant}, 1<<size)
	for _, member := range members {
		n := storedInteger(member)
		s.slots[s.find(n)] = n
	}
	return s
}

// find returns the slot that holds n, or else the vacant one where it belongs.
func (s *integerSet) find(n int64) int {
	const golden = 0x9E3779B97F4A7C15
	i := int(uint64(n) * golden >> s.shift)
	for oneIf(s.slots[i] != n)&oneIf(s.slots[i] != s.vacant) != 0 {
		i = (i + 1) & (len(s.slots) - 1)
	}
	return i
}

func (s *integerSet) test(flip int) test {
	return func(v, _ *vector.Vector, sel, out []int32) []int32 {
		switch v.Type.Physical() {
		case vector.PhysicalInt8:
			return selectMembers(s, vector.Values[int8](v), flip, sel, out)
		case vector.PhysicalInt16:
			return selectMembers(s, vector.Values[int16](v), flip, sel, out)
		case vector.PhysicalInt32:
			return selectMembers(s, vector.Values[int32](v), flip, sel, out)
		default:
			return selectMembers(s, vector.Values[int64](v), flip, sel, out)
		}
	}
}

func selectMembers[T int8 | int16 | int32 | int64](s *integerSet, values []T, flip int, sel, out []int32) []int32 {
	n := 0
	for _, row := range sel {
		value := int64(values[row])
		out[n] = row
		n += oneIf(s.slots[s.find(value)] == value) ^ flip
	}
	return out[:n]
}

func stringSetTest(members []vector.Value, flip int) test {
	set := make(map[string]bool, len(members))
	// A bit for each mix of length and end bytes rejects most strings without hashing them.
	var outlines [4]uint64
	for _, member := range members {
		set[member.Text] = true
		outlines[outline(member.Text)/64] |= 1 << (outline(member.Text) % 64)
	}
	return func(v, _ *vector.Vector, sel, out []int32) []int32 {
		values := vector.Values[string](v)
		n := 0
		for _, row := range sel {
			o := outline(values[row])
			out[n] = row
			n += oneIf(outlines[o/64]>>(o%64)&1 != 0 && set[values[row]]) ^ flip
		}
		return out[:n]
	}
}

func outline(s string) uint8 {
	if s == "" {
		return 0
	}
	return uint8(len(s))*29 + s[0]*7 + s[len(s)-1]
}
