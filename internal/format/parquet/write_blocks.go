package parquet

const maxBlockBytes = 1 << 20

// blocks is a buffer that grows without copying, and is reused from chunk to chunk.
type blocks struct {
	list [][]byte
	// open is the first block with room.
	open, size int
}

func (b *blocks) reset() {
	for i, block := range b.list {
		b.list[i] = block[:0]
	}
	b.open, b.size = 0, 0
}

func (b *blocks) add(data []byte) {
	for len(data) > 0 {
		if b.open == len(b.list) {
			b.list = append(b.list, make([]byte, 0, max(len(data), min(b.size, maxBlockBytes))))
		}
		block := b.list[b.open]
		n := min(len(data), cap(block)-len(block))
		b.list[b.open] = append(block, data[:n]...)
		data = data[n:]
		b.size += n
		if len(data) > 0 {
			b.open++
		}
	}
}

func (b *blocks) writeTo(put func([]byte) error) error {
	for _, block := range b.list {
		if len(block) == 0 {
			break
		}
		if err := put(block); err != nil {
			return err
		}
	}
	return nil
}
