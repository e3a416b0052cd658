package objectstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Memory keeps objects for as long as the process has it.
type Memory struct {
	shelf   Shelf
	mutex   sync.RWMutex
	objects map[string]memoryObject
	// paths are those of the objects, in order.
	paths  []string
	writes int
}

type memoryObject struct {
	Object
	content content
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return NewMemoryOn(heap{}) }

// NewMemoryOn returns an empty store that has its contents on a shelf, and must be cleared at the end.
func NewMemoryOn(shelf Shelf) *Memory {
	return &Memory{shelf: shelf, objects: map[string]memoryObject{}}
}

// Clear deletes every object.
func (m *Memory) Clear() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, object := range m.objects {
		object.content.free()
	}
	clear(m.objects)
	m.paths = nil
}

// MemoryRoot is the location memory://.
func MemoryRoot() Location { return Location{scheme: SchemeMemory, path: "/"} }

// find needs the lock.
func (m *Memory) find(ctx context.Context, at Location) (memoryObject, error) {
	if err := ctx.Err(); err != nil {
		return memoryObject{}, Failure("read", at, err)
	}
	object, ok := m.objects[at.path]
	if !ok {
		return object, NotFound(at)
	}
	return object, nil
}

// ReadAt implements Store.
func (m *Memory) ReadAt(ctx context.Context, at Location, p []byte, offset int64) error {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	object, err := m.find(ctx, at)
	if err != nil {
		return err
	}
	if offset < 0 || offset > object.Size-int64(len(p)) {
		return TooShort(at, offset+int64(len(p)))
	}
	return object.content.readAt(p, offset)
}

// Open implements Store. It reads a copy, which outlasts the object.
func (m *Memory) Open(ctx context.Context, at Location) (io.ReadCloser, error) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	object, err := m.find(ctx, at)
	if err != nil {
		return nil, err
	}
	data := make([]byte, object.Size)
	return io.NopCloser(bytes.NewReader(data)), object.content.readAt(data, 0)
}

// Stat implements Store.
func (m *Memory) Stat(ctx context.Context, at Location) (Object, error) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	object, err := m.find(ctx, at)
	return object.Object, err
}

// List implements Store.
func (m *Memory) List(_ context.Context, folder Location, options ListOptions) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for _, object := range m.entries(folder, options) {
			if !yield(object, nil) {
				return
			}
		}
	}
}

func (m *Memory) entries(folder Location, options ListOptions) []Object {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	var entries []Object
	prefix := strings.TrimSuffix(folder.path, "/") + "/"
	for i := m.position(prefix + options.From); i < len(m.paths) && strings.HasPrefix(m.paths[i], prefix); {
		name, _, nested := strings.Cut(m.paths[i][len(prefix):], "/")
		if nested && !options.Recursive {
			entries = append(entries, Object{Location: folder.Join(name), IsFolder: true})
			i = m.position(prefix + PastFolder(name))
			continue
		}
		entries = append(entries, m.objects[m.paths[i]].Object)
		i++
	}
	return entries
}

func (m *Memory) position(path string) int {
	i, _ := slices.BinarySearch(m.paths, path)
	return i
}

func (m *Memory) put(ctx context.Context, at Location, pieces content, size int64, replace bool) error {
	if err := ctx.Err(); err != nil {
		return Failure("write", at, err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch before, taken := m.objects[at.path]; {
	case !taken:
		m.paths = slices.Insert(m.paths, m.position(at.path), at.path)
	case !replace:
		return Exists(at)
	default:
		before.content.free()
	}
	m.writes++
	object := Object{Location: at, Size: size, ModTime: time.Now(), ETag: strconv.Itoa(m.writes)}
	m.objects[at.path] = memoryObject{object, pieces}
	return nil
}

// PutIfAbsent implements Store.
func (m *Memory) PutIfAbsent(ctx context.Context, at Location, data []byte) error {
	w := &memoryWriter{ctx: ctx, store: m, target: at}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// Create implements Store.
func (m *Memory) Create(ctx context.Context, at Location) (Writer, error) {
	return &memoryWriter{ctx: ctx, store: m, target: at, replaces: true}, nil
}

type memoryWriter struct {
	replaces bool
	// pending is what has yet to fill a piece.
	pending []byte
	pieces  content
	size    int64

	ctx    context.Context
	store  *Memory
	target Location
}

func (w *memoryWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), PieceBytes-len(w.pending))
		w.pending = append(w.pending, rest[:n]...)
		rest = rest[n:]
		if len(w.pending) < PieceBytes {
			break
		}
		if err := w.shelve(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (w *memoryWriter) shelve() error {
	if len(w.pending) == 0 {
		return nil
	}
	piece, err := w.store.shelf.Keep(w.pending)
	if err != nil {
		return err
	}
	w.pieces = append(w.pieces, piece)
	w.size += int64(len(w.pending))
	w.pending = w.pending[:0]
	return nil
}

func (w *memoryWriter) Commit() error {
	if err := w.shelve(); err != nil {
		return err
	}
	err := w.store.put(w.ctx, w.target, w.pieces, w.size, w.replaces)
	if err == nil {
		w.pieces = nil
	}
	return err
}

func (w *memoryWriter) Abort() {
	w.pieces.free()
	w.pieces = nil
}

// Delete implements Store.
func (m *Memory) Delete(_ context.Context, objects ...Location) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, at := range objects {
		if object, found := m.objects[at.path]; found {
			object.content.free()
			i := m.position(at.path)
			m.paths = slices.Delete(m.paths, i, i+1)
			delete(m.objects, at.path)
		}
	}
	return nil
}

// DeleteEmptyFolders implements Store. Folders exist here only through their objects.
func (m *Memory) DeleteEmptyFolders(context.Context, Location) error { return nil }

// Rename is unsupported, as on S3.
func (m *Memory) Rename(context.Context, Location, Location) error { return errors.ErrUnsupported }

// CacheKey implements Store. A cache must not span two Memory stores.
func (m *Memory) CacheKey(at Location) (string, error) { return at.String(), nil }
