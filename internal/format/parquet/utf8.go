package parquet

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// allValid checks the UTF-8 of values that lie in turn in plain, each after its length or all without one.
// It decodes only those that the runs of ASCII do not cover.
func allValid(values []string, plain []byte) bool {
	lead := len(plain)
	for _, s := range values {
		lead -= len(s)
	}
	lead /= max(len(values), 1)
	var end, asciiEnd int
	for _, s := range values {
		start := end + lead
		end = start + len(s)
		if end <= asciiEnd {
			continue
		}
		asciiEnd = start + asciiRun(plain[start:])
		if end > asciiEnd && !utf8.ValidString(s[asciiEnd-start:]) {
			return false
		}
	}
	return true
}

// asciiRun counts the bytes before the first that is not ASCII.
func asciiRun(b []byte) int {
	at := 0
	for ; at+8 <= len(b); at += 8 {
		if high := binary.LittleEndian.Uint64(b[at:]) & 0x8080808080808080; high != 0 {
			return at + bits.TrailingZeros64(high)/8
		}
	}
	for at < len(b) && b[at] < utf8.RuneSelf {
		at++
	}
	return at
}
