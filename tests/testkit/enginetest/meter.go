package enginetest

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// Meter is a test's store that also counts what is read of data files.
type Meter struct {
	*storetest.Store
	Reads, Bytes atomic.Int64
}

func isData(at objectstore.Location) bool { return strings.HasPrefix(at.Name(), "part-") }

// ReadAt implements objectstore.Store.
func (m *Meter) ReadAt(ctx context.Context, at objectstore.Location, p []byte, offset int64) error {
	if isData(at) {
		m.Reads.Add(1)
		m.Bytes.Add(int64(len(p)))
	}
	return m.Store.ReadAt(ctx, at, p, offset)
}

// Reset forgets the requests and the counts.
func (m *Meter) Reset() {
	m.Store.Reset()
	m.Reads.Store(0)
	m.Bytes.Store(0)
}

// FilesWritten counts the data files.
func (m *Meter) FilesWritten() (files int) {
	for _, request := range m.Requests(storetest.Put) {
		if isData(request.Location) {
			files++
		}
	}
	return files
}
