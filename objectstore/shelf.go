package objectstore

import "bytes"

// PieceBytes is the size of the pieces that a Memory cuts an object into. The last may be shorter.
const PieceBytes = 256 << 10

// Shelf is where a Memory puts the contents of its objects. It is safe for concurrent use.
type Shelf interface {
	// Keep copies up to PieceBytes.
	Keep(data []byte) (Piece, error)
}

// Piece is bytes on a Shelf.
type Piece interface {
	// ReadAt fills p, which lies within the piece.
	ReadAt(p []byte, offset int) error
	// Free is called once, after the last read.
	Free()
}

// heap is the Shelf that leaves it all to the garbage collector.
type heap struct{}

func (heap) Keep(data []byte) (Piece, error) { return heapPiece(bytes.Clone(data)), nil }

type heapPiece []byte

func (h heapPiece) ReadAt(p []byte, offset int) error {
	copy(p, h[offset:])
	return nil
}

func (heapPiece) Free() {}

// content is the pieces of one object.
type content []Piece

func (c content) readAt(p []byte, offset int64) error {
	for len(p) > 0 {
		within := int(offset % PieceBytes)
		n := min(len(p), PieceBytes-within)
		if err := c[offset/PieceBytes].ReadAt(p[:n], within); err != nil {
			return err
		}
		p = p[n:]
		offset += int64(n)
	}
	return nil
}

func (c content) free() {
	for _, piece := range c {
		piece.Free()
	}
}
