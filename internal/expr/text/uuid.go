package text

import "encoding/hex"

// AppendUUID writes 16 bytes in the lower-case form with hyphens.
func AppendUUID(dst []byte, id *[16]byte) []byte {
	dst = append(hex.AppendEncode(dst, id[:4]), '-')
	for at := 4; at < 10; at += 2 {
		dst = append(hex.AppendEncode(dst, id[at:at+2]), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}
