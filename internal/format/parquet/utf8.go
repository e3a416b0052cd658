package parquet

import (
	"slices"

	"github.com/segmentio/asm/ascii"
	"github.com/segmentio/asm/utf8"

	"github.com/deltasql/deltasql/internal/vector"
)

const lengthBytes = 4

// allValid checks the UTF-8 of values that lie in turn in plain.
func allValid(values []string, plain []byte, hasLengths bool) bool {
	if ascii.Valid(plain) {
		return true
	}
	if !hasLengths {
		return !slices.ContainsFunc(values, func(s string) bool { return !utf8.Valid(vector.BorrowBytes(s)) })
	}
	// A length whose bytes are ASCII ends a character as the end of a value does, so it can be checked along.
	var start, end int
	for _, s := range values {
		if uint32(len(s))&0x80808080 != 0 {
			if !utf8.Valid(plain[start:end]) {
				return false
			}
			start = end + lengthBytes
		}
		end += lengthBytes + len(s)
	}
	return utf8.Valid(plain[start:end])
}
