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

// Memory keeps objects until it is garbage.
type Memory struct {
	mutex   sync.RWMutex
	objects map[string]memoryObject
	// paths are those of the objects, in order.
	paths  []string
	writes int
}

type memoryObject struct {
	Object
	content []byte
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{objects: map[string]memoryObject{}} }

// MemoryRoot is the location memory://.
func MemoryRoot() Location { return Location{scheme: SchemeMemory, path: "/"} }

func (m *Memory) find(ctx context.Context, at Location) (memoryObject, error) {
	if err := ctx.Err(); err != nil {
		return memoryObject{}, Failure("read", at, err)
	}
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	object, ok := m.objects[at.path]
	if !ok {
		return object, NotFound(at)
	}
	return object, nil
}

// ReadAt implements Store.
func (m *Memory) ReadAt(ctx context.Context, at Location, p []byte, offset int64) error {
	object, err := m.find(ctx, at)
	if err != nil {
		return err
	}
	if offset < 0 || offset > object.Size-int64(len(p)) {
		return TooShort(at, offset+int64(len(p)))
	}
	copy(p, object.content[offset:])
	return nil
}

// Open implements Store.
func (m *Memory) Open(ctx context.Context, at Location) (io.ReadCloser, error) {
	object, err := m.find(ctx, at)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(object.content)), nil
}

// Stat implements Store.
func (m *Memory) Stat(ctx context.Context, at Location) (Object, error) {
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

func (m *Memory) put(ctx context.Context, at Location, content []byte, replace bool) error {
	if err := ctx.Err(); err != nil {
		return Failure("write", at, err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch _, taken := m.objects[at.path]; {
	case !taken:
		m.paths = slices.Insert(m.paths, m.position(at.path), at.path)
	case !replace:
		return Exists(at)
	}
	m.writes++
	object := Object{Location: at, Size: int64(len(content)), ModTime: time.Now(), ETag: strconv.Itoa(m.writes)}
	m.objects[at.path] = memoryObject{object, content}
	return nil
}

// PutIfAbsent implements Store.
func (m *Memory) PutIfAbsent(ctx context.Context, at Location, data []byte) error {
	return m.put(ctx, at, bytes.Clone(data), false)
}

// Create implements Store.
func (m *Memory) Create(ctx context.Context, at Location) (Writer, error) {
	return &memoryWriter{ctx: ctx, store: m, target: at}, nil
}

type memoryWriter struct {
	bytes.Buffer
	ctx    context.Context
	store  *Memory
	target Location
}

func (w *memoryWriter) Commit() error { return w.store.put(w.ctx, w.target, w.Bytes(), true) }
func (w *memoryWriter) Abort()        {}

// Delete implements Store.
func (m *Memory) Delete(_ context.Context, objects ...Location) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, at := range objects {
		if _, found := m.objects[at.path]; found {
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
