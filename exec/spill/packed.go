package spill

import (
	"bytes"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Pack is Keep for a great many rows. It holds them as the file would, which is
// smaller and has no pointers to trace, and in at most a quarter of the memory.
func (s *Store) Pack(batch *vector.Batch) (Block, error) {
	e := s.encoder()
	defer s.buffers.Put(e)
	block := e.encode(batch)
	size := int64(block.encodedBytes)
	limit := s.query.Memory.Limit()
	if limit > 0 && s.memory.Size()+size > limit/4 || !s.memory.TryGrow(size) {
		return s.write(block, e)
	}
	block.packed = bytes.Clone(e.data)
	return block, nil
}

// Loader joins blocks that Pack made into one batch, in buffers that it reuses. The zero Loader is ready.
type Loader struct {
	data          []byte
	piece, whole  vector.Batch
	decoded, flat vector.Vector
}

// Load returns the rows of at least one block, valid until the next call. A column stays coded if it is in every block.
func (l *Loader) Load(f *File, book *Codebook, blocks []Block) (*vector.Batch, error) {
	onDisk := 0
	for _, block := range blocks {
		if block.packed == nil {
			onDisk += block.encodedBytes
		}
	}
	l.data = keys.Sized(l.data, onDisk)
	room := l.data
	if l.whole.Columns == nil {
		l.whole = *vector.NewBatch(blocks[0].types)
	}
	l.whole.Rows = 0
	for i, column := range l.whole.Columns {
		column.Reset(commonType(blocks, i), 0)
	}
	for _, block := range blocks {
		data := block.packed
		if data == nil {
			data, room = room[:block.encodedBytes], room[block.encodedBytes:]
			if err := f.ReadAt(data, block.offset); err != nil {
				return nil, err
			}
		}
		block.decode(&l.piece, data)
		for i, column := range l.whole.Columns {
			part := l.piece.Columns[i]
			if column.Type != codeType {
				part = book.decode(i, part, &l.decoded).Flatten(&l.flat)
			}
			appendSharingText(column, part)
		}
		l.whole.Rows += block.Rows
	}
	return &l.whole, nil
}

func commonType(blocks []Block, position int) *vector.Type {
	for _, block := range blocks {
		if t := block.types[position]; t != codeType {
			return t
		}
	}
	return codeType
}
