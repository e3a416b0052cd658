// Package codec compresses and decompresses Parquet pages.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// ID is a codec's number in a Parquet footer.
type ID int

// The codecs of the format.
const (
	Uncompressed ID = iota
	Snappy
	Gzip
	LZO
	Brotli
	HadoopLZ4
	Zstd
	LZ4Raw
)

var errWrongSize = errors.New("a page does not have the size that its header gives")

// Decompressor keeps what is costly to set up, for one goroutine. The zero value is ready.
type Decompressor struct {
	zstd *zstd.Decoder
	gzip gzip.Reader
}

// Decompress fills dst exactly.
func (d *Decompressor) Decompress(id ID, dst, src []byte) error {
	if len(dst) == 0 {
		return nil
	}
	n, err := d.decompress(id, dst[:len(dst):len(dst)], src)
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

func (d *Decompressor) decompress(id ID, dst, src []byte) (int, error) {
	switch id {
	case Uncompressed:
		copy(dst, src)
		return len(src), nil
	case Snappy:
		if n, err := s2.DecodedLen(src); err != nil || n != len(dst) {
			return n, err
		}
		return len(dst), decodeSnappy(dst, src)
	case Gzip:
		if err := d.gzip.Reset(bytes.NewReader(src)); err != nil {
			return 0, err
		}
		return readAll(&d.gzip, dst)
	case Brotli:
		return readAll(brotli.NewReader(bytes.NewReader(src)), dst)
	case Zstd:
		return d.decompressZstd(dst, src)
	case HadoopLZ4:
		if decompressHadoopFrames(dst, src) {
			return len(dst), nil
		}
		return lz4.UncompressBlock(src, dst) // Early parquet-cpp wrote bare blocks under this number.
	case LZ4Raw:
		return lz4.UncompressBlock(src, dst)
	case LZO:
		return 0, sqlerr.Unsupported("LZO compression")
	}
	return 0, fmt.Errorf("codec %d is unknown", id)
}

// Verbatim returns the size bytes that src decompresses to if it holds them unchanged, and otherwise nil.
func Verbatim(id ID, src []byte, size int) []byte {
	if id == Snappy && size > 0 {
		// The stated size is followed by one literal, whose length takes one to four bytes.
		var buffer [binary.MaxVarintLen64 + 5]byte
		lengthBytes := max(bits.Len(uint(size-1))+7, 8) / 8
		header := append(binary.AppendUvarint(buffer[:0], uint64(size)), byte(59+lengthBytes)<<2)
		header = binary.LittleEndian.AppendUint32(header, uint32(size-1))[:len(header)+lengthBytes]
		if data, found := bytes.CutPrefix(src, header); found {
			id, src = Uncompressed, data
		}
	}
	if id != Uncompressed || len(src) != size {
		return nil
	}
	return src
}

// readAll reads to the stream's end, where its checksum is verified.
func readAll(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}

func (d *Decompressor) decompressZstd(dst, src []byte) (n int, err error) {
	if d.zstd == nil {
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return 0, err
		}
	}
	out, err := d.zstd.DecodeAll(src, dst[:0])
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

// decompressHadoopFrames reads blocks that each follow their two big-endian sizes.
func decompressHadoopFrames(dst, src []byte) bool {
	for len(src) >= 8 {
		size, packed := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		src = src[8:]
		if packed > len(src) || size > len(dst) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:packed], dst[:size]); err != nil || n != size {
			return false
		}
		dst, src = dst[size:], src[packed:]
	}
	return len(dst) == 0 && len(src) == 0
}

// Compressor keeps what is costly to set up, for one goroutine. The zero value is ready.
type Compressor struct {
	out  []byte
	zstd *zstd.Encoder
	gzip *gzip.Writer
}

// Compress returns src compressed, in a buffer that the next call reuses.
func (c *Compressor) Compress(id ID, src []byte) ([]byte, error) {
	var err error
	switch id {
	case Uncompressed:
		return src, nil
	case Snappy:
		c.out = s2.EncodeSnappy(c.room(s2.MaxEncodedLen(len(src))), src)
	case Gzip:
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(nil)
		}
		err = c.stream(c.gzip, src)
	case Brotli:
		err = c.stream(brotli.NewWriter(nil), src)
	case Zstd:
		err = c.compressZstd(src)
	case LZ4Raw:
		var n int
		n, err = lz4.CompressBlock(src, c.room(lz4.CompressBlockBound(len(src))), nil)
		c.out = c.out[:n]
	default:
		err = sqlerr.Unsupported("writing Parquet codec %d", id)
	}
	return c.out, err
}

func (c *Compressor) room(n int) []byte {
	c.out = slices.Grow(c.out[:0], n)[:n]
	return c.out
}

func (c *Compressor) compressZstd(src []byte) (err error) {
	if c.zstd == nil {
		if c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true)); err != nil {
			return err
		}
	}
	c.out = c.zstd.EncodeAll(src, c.out[:0])
	return nil
}

type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (c *Compressor) stream(w streamWriter, src []byte) error {
	out := bytes.NewBuffer(c.out[:0])
	w.Reset(out)
	_, err := w.Write(src)
	err = errors.Join(err, w.Close())
	c.out = out.Bytes()
	return err
}
