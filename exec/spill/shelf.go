package spill

import (
	"bytes"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/objectstore"
)

// shelfShare divides the memory limit for a Shelf. Its bytes stay for as long as a connection does, so it leaves most to queries.
const shelfShare = 8

// Shelf holds the files of all temporary tables: in memory up to its share, and beyond that in the slots of one File.
type Shelf struct {
	dir    string
	share  int64
	memory *memory.Reservation

	mu sync.Mutex
	// file is nil while no slot is in use.
	file  *File
	slots int64
	free  []int64
}

// NewShelf returns an empty shelf, which needs no closing once all its pieces are freed.
func NewShelf(pool *memory.Pool, tempDir string) *Shelf {
	return &Shelf{dir: tempDir, share: pool.Limit() / shelfShare, memory: pool.NewAccount().Reserve("temporary tables")}
}

// Keep implements objectstore.Shelf.
func (s *Shelf) Keep(data []byte) (objectstore.Piece, error) {
	if s.reserve(int64(len(data))) {
		return heldPiece{s, bytes.Clone(data)}, nil
	}
	piece := s.takeSlot()
	if err := piece.file.WriteAt(data, piece.offset); err != nil {
		piece.Free()
		return nil, err
	}
	return piece, nil
}

func (s *Shelf) reserve(size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return (s.share == 0 || s.memory.Size()+size <= s.share) && s.memory.TryGrow(size)
}

func (s *Shelf) takeSlot() storedPiece {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file = NewFile(s.dir)
	}
	piece := storedPiece{shelf: s, file: s.file, offset: s.slots * objectstore.PieceBytes}
	if last := len(s.free) - 1; last >= 0 {
		piece.offset = s.free[last]
		s.free = s.free[:last]
	} else {
		s.slots++
	}
	return piece
}

type heldPiece struct {
	shelf *Shelf
	data  []byte
}

func (h heldPiece) ReadAt(p []byte, offset int) error {
	copy(p, h.data[offset:])
	return nil
}

func (h heldPiece) Free() { h.shelf.memory.Shrink(int64(len(h.data))) }

type storedPiece struct {
	shelf  *Shelf
	file   *File
	offset int64
}

func (p storedPiece) ReadAt(data []byte, offset int) error {
	return p.file.ReadAt(data, p.offset+int64(offset))
}

func (p storedPiece) Free() {
	p.file.discard(p.offset, objectstore.PieceBytes)
	s := p.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, p.offset)
	if int64(len(s.free)) == s.slots {
		s.file.Close()
		s.file = nil
		s.slots = 0
		s.free = nil
	}
}
