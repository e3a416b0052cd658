// Package spill keeps batches for later: in memory while the pool allows it,
// and otherwise in a temporary file.
//
// A File is unlinked as soon as it is created, so the system reclaims it even
// when the process is killed. A Store chooses between memory and its File for
// each batch. Partitions divide rows by the hash of their keys, so that an
// operator can finish one part at a time, and divide that part again if it must.
//
// The package is not a supported API.
package spill

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// File holds batches of any layouts. It is safe for concurrent use.
type File struct {
	dir     string
	once    sync.Once
	file    *os.File
	failure error
	size    atomic.Int64
	buffers sync.Pool
}

// Block is a batch that a File or a Store holds.
type Block struct {
	Rows int
	// Bytes is about its size once it is read.
	Bytes int

	// It is in the file unless it has a batch or is packed.
	batch        *vector.Batch
	packed       []byte
	types        []*vector.Type
	offset       int64
	encodedBytes int
}

// IsEncoded reports whether reading the block takes decoding, and so memory.
func (b Block) IsEncoded() bool { return b.batch == nil }

// NewFile returns a file that is created in dir at its first use.
func NewFile(dir string) *File { return &File{dir: dir} }

func (f *File) create() {
	f.file, f.failure = os.CreateTemp(f.dir, "deltasql-spill-")
	if f.failure == nil {
		f.failure = os.Remove(f.file.Name())
	}
}

// Append writes a batch.
func (f *File) Append(batch *vector.Batch) (Block, error) {
	e := f.encoder()
	defer f.buffers.Put(e)
	return f.write(e.encode(batch), e)
}

func (f *File) encoder() *encoder {
	if e, ok := f.buffers.Get().(*encoder); ok {
		return e
	}
	return &encoder{}
}

func (f *File) write(block Block, from *encoder) (Block, error) {
	size := int64(block.encodedBytes)
	block.offset = f.size.Add(size) - size
	if err := f.WriteAt(from.data, block.offset); err != nil {
		return Block{}, err
	}
	return block, nil
}

// WriteAt is for a File whose owner lays out its bytes, and appends no blocks.
func (f *File) WriteAt(data []byte, offset int64) error {
	f.once.Do(f.create)
	if f.failure != nil {
		return ioError("create", f.failure)
	}
	if _, err := f.file.WriteAt(data, offset); err != nil {
		return ioError("write", err)
	}
	return nil
}

// Size returns the bytes written.
func (f *File) Size() int64 { return f.size.Load() }

// slowToFree is the size from which the system takes long enough over a file's space to delay a cancel.
const slowToFree = 32 << 20

// Close frees the file's space.
func (f *File) Close() {
	if f.file == nil {
		return
	}
	free := func() { _ = f.file.Close() } // Nothing in it is needed any more.
	if f.Size() < slowToFree {
		free()
		return
	}
	go free()
}

// Buffer is memory to read blocks into. The zero Buffer is ready for use.
type Buffer struct {
	data  []byte
	batch vector.Batch
}

// Read returns a block's flat rows, which are valid until buffer is used again.
func (f *File) Read(block Block, buffer *Buffer) (*vector.Batch, error) {
	if block.batch != nil {
		return block.batch, nil
	}
	data := block.packed
	if data == nil {
		buffer.data = keys.Sized(buffer.data, block.encodedBytes)
		data = buffer.data
		if err := f.ReadAt(data, block.offset); err != nil {
			return nil, err
		}
	}
	block.decode(&buffer.batch, data)
	return &buffer.batch, nil
}

// ReadAt fills data with bytes that were written.
func (f *File) ReadAt(data []byte, offset int64) error {
	if f.failure != nil {
		return ioError("create", f.failure)
	}
	if _, err := f.file.ReadAt(data, offset); err != nil {
		return ioError("read", err)
	}
	return nil
}

// decode fills a batch whose strings view data.
func (b Block) decode(batch *vector.Batch, data []byte) {
	if len(batch.Columns) != len(b.types) {
		*batch = *vector.NewBatch(b.types)
	}
	batch.Rows = b.Rows
	for i, column := range batch.Columns {
		column.Reset(b.types[i], b.Rows)
		data = decodeVector(column, data)
	}
}

func ioError(action string, cause error) error {
	err := sqlerr.From(fmt.Errorf("could not %s a temporary file: %w", action, cause))
	if err.Code == sqlerr.InternalError {
		err.Code = sqlerr.IOError
	}
	return err.WithHint("Queries that pass the memory limit need room in --temp-dir.")
}
