package keys

import "math/bits"

const (
	insertionRows = 24
	// Up to sparseRows entries get more buckets than there are of them, so that few share one.
	// More get so few buckets that the end of each stays in the cache.
	sparseRows = 1 << 11
	sparseBits = 12
	denseBits  = 8
)

// radixSort distributes entries evenly over the range of their words, and then sorts each bucket likewise.
func (s *Sorter) radixSort(entries []entry) {
	if len(entries) <= insertionRows {
		insertionSort(entries, entries)
		return
	}
	if s.stopsAfter(len(entries)) || isSorted(entries) {
		return
	}
	low, high := entries[0].word, entries[0].word
	for _, e := range entries {
		low, high = min(low, e.word), max(high, e.word)
	}
	digitBits := denseBits
	if len(entries) <= sparseRows {
		digitBits = min(bits.Len(uint(len(entries)))+1, sparseBits)
	}
	shift := uint(max(bits.Len64(high-low)-digitBits, 0)) & 63

	// The buckets of the calls under way are stacked in one buffer.
	stacked := len(s.ends)
	s.ends = append(s.ends, make([]int32, (high-low)>>shift+1)...)
	ends, scratch := s.ends[stacked:], s.scratch[:len(entries)]
	largest := distribute(scratch, entries, ends, low, shift)
	if shift > 0 && largest <= insertionRows {
		insertionSort(entries, scratch)
	} else {
		copy(entries, scratch)
	}
	if shift > 0 && largest > insertionRows {
		start := int32(0)
		for _, end := range ends {
			if end-start > 1 {
				s.radixSort(entries[start:end])
			}
			start = end
		}
	}
	s.ends = s.ends[:stacked]
}

func isSorted(entries []entry) bool {
	for i := 1; i < len(entries); i++ {
		if entries[i].word < entries[i-1].word {
			return false
		}
	}
	return true
}

// distribute moves entries to their buckets in out, notes where those end, and returns the size of the largest.
func distribute(out, entries []entry, ends []int32, low uint64, shift uint) (largest int32) {
	shift &= 63
	for _, e := range entries {
		ends[(e.word-low)>>shift]++
	}
	start := int32(0)
	for digit, size := range ends {
		ends[digit] = start
		start += size
		largest = max(largest, size)
	}
	for _, e := range entries {
		end := &ends[(e.word-low)>>shift]
		out[*end] = e
		*end++
	}
	return largest
}

// insertionSort sorts entries into out, which may be the same slice.
func insertionSort(out, entries []entry) {
	out = out[:len(entries)]
	for at, e := range entries {
		for ; at > 0 && out[at-1].word > e.word; at-- {
			out[at] = out[at-1]
		}
		out[at] = e
	}
}
