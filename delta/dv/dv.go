// Package dv encodes deletion vectors: sets of row positions that no longer
// count in a data file. It is not a supported API.
//
// A payload is little-endian:
//
//	magic uint32 | buckets uint64 | per bucket: high bits uint32, portable 32-bit Roaring bitmap
//
// A file holds any number of payloads, and is big-endian:
//
//	version byte | per payload: length uint32, payload, CRC-32 of payload
package dv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const (
	portableMagic = 1681511377
	headerSize    = 12
	minBucketSize = 12

	// FileVersion is the first byte of a file.
	FileVersion = 1
	// FrameOverhead is the size of the length and checksum around a payload in a file.
	FrameOverhead = 8
)

var errTruncated = errors.New("it is truncated")

// Encode returns the payload for a set of positions.
func Encode(rows *roaring64.Bitmap) ([]byte, error) {
	compact := rows.Clone()
	compact.RunOptimize()
	buckets, err := compact.ToBytes()
	return append(binary.LittleEndian.AppendUint32(nil, portableMagic), buckets...), err
}

// Decode reads a payload.
func Decode(payload []byte) (*roaring64.Bitmap, error) {
	if len(payload) < headerSize {
		return nil, errTruncated
	}
	if magic := binary.LittleEndian.Uint32(payload); magic != portableMagic {
		return nil, fmt.Errorf("its magic number is %d", magic)
	}
	if binary.LittleEndian.Uint64(payload[4:]) > uint64(len(payload)/minBucketSize) {
		return nil, errTruncated
	}
	rows := roaring64.New()
	_, err := rows.ReadFrom(bytes.NewReader(payload[4:]))
	if err == nil {
		err = rows.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("its bitmap is damaged: %w", err)
	}
	return rows, nil
}

// AppendFrame adds a payload to a file's content.
func AppendFrame(file, payload []byte) []byte {
	file = append(binary.BigEndian.AppendUint32(file, uint32(len(payload))), payload...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(payload))
}

// Unframe checks the length and checksum of one frame and returns its payload.
func Unframe(frame []byte) ([]byte, error) {
	if len(frame) < FrameOverhead {
		return nil, errTruncated
	}
	payload := frame[4 : len(frame)-4]
	if size := binary.BigEndian.Uint32(frame); int(size) != len(payload) {
		return nil, fmt.Errorf("it has %d bytes where the log says %d", size, len(payload))
	}
	if binary.BigEndian.Uint32(frame[len(frame)-4:]) != crc32.ChecksumIEEE(payload) {
		return nil, errors.New("its checksum does not match")
	}
	return payload, nil
}
