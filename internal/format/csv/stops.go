package csv

import "encoding/binary"

// blockSize is how many bytes one word of a bitmap covers.
const blockSize = 64

// markStopsPortable sets a bit in marks for each byte that is a line end, the
// delimiter or special. The data has a block for each word of marks.
func markStopsPortable(marks []uint64, data []byte, delimiter, special byte) {
	const (
		ones = 0x0101010101010101
		low7 = 0x7f * ones
		// gather moves the low bit of each byte into the top byte.
		gather = 0x0102040810204080
	)
	// differs sets the high bit of each byte that is not c.
	differs := func(word uint64, c byte) uint64 {
		word ^= ones * uint64(c)
		return word&low7 + low7 | word
	}
	for i := range marks {
		var mark uint64
		for at := 0; at < blockSize; at += 8 {
			word := binary.LittleEndian.Uint64(data[i*blockSize+at:])
			others := differs(word, delimiter) & differs(word, special) & differs(word, '\n') & differs(word, '\r')
			mark |= (^others >> 7 & ones) * gather >> 56 << at
		}
		marks[i] = mark
	}
}
