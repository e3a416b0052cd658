package text

import (
	"encoding/binary"
	"slices"
)

// LetterCase is how far the letters of hexadecimal digits lie beyond the figures.
type LetterCase uint64

// The cases.
const (
	LowerCase LetterCase = 'a' - '9' - 1
	UpperCase LetterCase = 'A' - '9' - 1
)

// Digits spreads 32 bits over the bytes of a big-endian word, as eight digits.
func (c LetterCase) Digits(bits uint32) uint64 {
	const eachByte = 0x0101010101010101
	n := uint64(bits)
	n = (n<<16 | n) & 0x0000ffff0000ffff
	n = (n<<8 | n) & 0x00ff00ff00ff00ff
	n = (n<<4 | n) & (0x0f * eachByte)
	return n + '0'*eachByte + (n+6*eachByte)>>4&eachByte*uint64(c)
}

// PutHex writes two digits for each byte.
func (c LetterCase) PutHex(dst, src []byte) {
	if len(src) < 4 {
		for i, b := range src {
			binary.BigEndian.PutUint16(dst[2*i:], uint16(c.Digits(uint32(b))))
		}
		return
	}
	for next := 0; next < len(src); next += 4 {
		at := min(next, len(src)-4)
		binary.BigEndian.PutUint64(dst[2*at:], c.Digits(binary.BigEndian.Uint32(src[at:])))
	}
}

// AppendHex writes two lower-case digits for each byte.
func AppendHex(dst, src []byte) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 2*len(src))[:at+2*len(src)]
	LowerCase.PutHex(dst[at:], src)
	return dst
}
