package text

import (
	"encoding/binary"
	"slices"
)

// UUIDLength is that of a UUID's text.
const UUIDLength = 36

// AppendUUID writes 16 bytes in the lower-case form with hyphens.
func AppendUUID(dst []byte, id *[16]byte) []byte {
	dst = slices.Grow(dst, UUIDLength)[:len(dst)+UUIDLength]
	b := (*[UUIDLength]byte)(dst[len(dst)-UUIDLength:])
	second := LowerCase.Digits(binary.BigEndian.Uint32(id[4:]))
	third := LowerCase.Digits(binary.BigEndian.Uint32(id[8:]))
	binary.BigEndian.PutUint64(b[0:], LowerCase.Digits(binary.BigEndian.Uint32(id[0:])))
	binary.BigEndian.PutUint32(b[9:], uint32(second>>32))
	binary.BigEndian.PutUint32(b[14:], uint32(second))
	binary.BigEndian.PutUint32(b[19:], uint32(third>>32))
	binary.BigEndian.PutUint32(b[24:], uint32(third))
	binary.BigEndian.PutUint64(b[28:], LowerCase.Digits(binary.BigEndian.Uint32(id[12:])))
	b[8], b[13], b[18], b[23] = '-', '-', '-', '-'
	return dst
}
