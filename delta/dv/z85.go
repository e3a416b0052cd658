package dv

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errZ85 = errors.New("it is not valid Z85")

// EncodeZ85 spells each four bytes as five characters, padding the end with zeros.
func EncodeZ85(data []byte) string {
	text := make([]byte, 0, (len(data)+3)/4*5)
	for ; len(data) > 0; data = data[min(4, len(data)):] {
		var word [4]byte
		copy(word[:], data)
		n := binary.BigEndian.Uint32(word[:])
		for weight := uint32(85 * 85 * 85 * 85); weight > 0; weight /= 85 {
			text = append(text, z85Digits[n/weight%85])
		}
	}
	return string(text)
}

// DecodeZ85 is the inverse of EncodeZ85. It leaves the padding.
func DecodeZ85(text string) ([]byte, error) {
	if len(text)%5 != 0 {
		return nil, errZ85
	}
	data := make([]byte, 0, len(text)/5*4)
	for ; text != ""; text = text[5:] {
		var n uint64
		for i := range 5 {
			digit := strings.IndexByte(z85Digits, text[i])
			if digit < 0 {
				return nil, errZ85
			}
			n = n*85 + uint64(digit)
		}
		if n > math.MaxUint32 {
			return nil, errZ85
		}
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	return data, nil
}
