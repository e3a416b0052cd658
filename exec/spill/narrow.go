package spill

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

type (
	wideInteger   interface{ int32 | int64 }
	narrowInteger interface{ uint8 | uint16 | uint32 }
)

// appendIntegers writes a width, and then either the values as they are, or
// the least of them and each one's distance from it in fewer bytes.
func appendIntegers[T wideInteger](data []byte, values []T) []byte {
	size := int(unsafe.Sizeof(values[0]))
	const fewest = 16
	if len(values) < fewest {
		return append(append(data, byte(size)), bytesOf(values)...)
	}
	low, high := values[0], values[0]
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	switch span := uint64(high) - uint64(low); {
	case span < 1<<8:
		return appendDistances[uint8](data, values, low)
	case span < 1<<16:
		return appendDistances[uint16](data, values, low)
	case span < 1<<32 && size > 4:
		return appendDistances[uint32](data, values, low)
	}
	return append(append(data, byte(size)), bytesOf(values)...)
}

func appendDistances[N narrowInteger, T wideInteger](data []byte, values []T, low T) []byte {
	width := int(unsafe.Sizeof(N(0)))
	data = binary.LittleEndian.AppendUint64(append(data, byte(width)), uint64(low))
	data = slices.Grow(data, width*len(values))
	distances := viewAs[N](data[len(data):cap(data)], len(values))
	for i, value := range values {
		distances[i] = N(value - low)
	}
	return data[:len(data)+width*len(values)]
}

// readIntegers fills values, and returns the data after them.
func readIntegers[T wideInteger](values []T, data []byte) []byte {
	width, data := int(data[0]), data[1:]
	switch width {
	case int(unsafe.Sizeof(values[0])):
		return data[copy(bytesOf(values), data):]
	case 1:
		return readDistances[uint8](values, data)
	case 2:
		return readDistances[uint16](values, data)
	}
	return readDistances[uint32](values, data)
}

func readDistances[N narrowInteger, T wideInteger](values []T, data []byte) []byte {
	low, data := T(binary.LittleEndian.Uint64(data)), data[8:]
	for i, distance := range viewAs[N](data, len(values)) {
		values[i] = low + T(distance)
	}
	return data[len(values)*int(unsafe.Sizeof(N(0))):]
}

// viewAs may be unaligned, which the supported processors allow.
func viewAs[N narrowInteger](data []byte, count int) []N {
	data = data[:count*int(unsafe.Sizeof(N(0)))]
	return unsafe.Slice((*N)(unsafe.Pointer(unsafe.SliceData(data))), count)
}
