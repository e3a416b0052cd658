package hashing

import (
	"encoding/binary"
	"math/bits"
)

// state is that of Bob Jenkins's lookup3 hash, as PostgreSQL seeds it and runs it on a little-endian machine.
type state struct{ a, b, c uint32 }

func start(length int, seed uint64) state {
	initial := 0x9e3779b9 + uint32(length) + 3923095
	s := state{initial, initial, initial}
	if seed != 0 {
		s.a += uint32(seed >> 32)
		s.b += uint32(seed)
		s.mix()
	}
	return s
}

func (s *state) mix() {
	for _, rotation := range [...]int{4, 6, 8, 16, 19, 4} {
		s.a -= s.c
		s.a ^= bits.RotateLeft32(s.c, rotation)
		s.c += s.b
		*s = state{s.b, s.c, s.a}
	}
}

func (s state) finish() uint64 {
	for _, rotation := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		s.c ^= s.b
		s.c -= bits.RotateLeft32(s.b, rotation)
		s = state{s.b, s.c, s.a}
	}
	// Seven turns leave each word one place from where it began.
	return uint64(s.a)<<32 | uint64(s.b)
}

func hashWord(word uint32, seed uint64) uint64 {
	s := start(4, seed)
	s.a += word
	return s.finish()
}

// hashInteger gives a value the same hash in every integer type that holds it.
func hashInteger(n int64, seed uint64) uint64 {
	high := uint32(n >> 32)
	if n < 0 {
		high = ^high
	}
	return hashWord(uint32(n)^high, seed)
}

func hashBytes(text string, seed uint64) uint64 {
	s := start(len(text), seed)
	for {
		var block [12]byte
		taken := copy(block[:], text)
		text = text[taken:]
		s.a += binary.LittleEndian.Uint32(block[0:])
		s.b += binary.LittleEndian.Uint32(block[4:])
		last := binary.LittleEndian.Uint32(block[8:])
		if taken < len(block) {
			s.c += last << 8
			return s.finish()
		}
		s.c += last
		s.mix()
	}
}
