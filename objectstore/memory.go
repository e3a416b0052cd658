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
	objects map[Location]memoryObject
	writes  int
}

type memoryObject struct {
	Object
	content []byte
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{objects: map[Location]memoryObject{}} }

// MemoryRoot is the location memory://.
func MemoryRoot() Location { return Location{scheme: SchemeMemory, path: "/"} }

func (m *Memory) find(ctx context.Context, at Location) (memoryObject, error) {
	if err := ctx.Err(); err != nil {
		return memoryObject{}, Failure("read", at, err)
	}
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	object, ok := m.objects[at]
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
		entries := m.entries(folder, options)
		paths := make([]string, 0, len(entries))
		for relative := range entries {
			paths = append(paths, relative)
		}
		slices.Sort(paths)
		for _, relative := range paths {
			if !yield(entries[relative], nil) {
				return
			}
		}
	}
}

// entries maps relative paths, folders' with a final slash, to what List yields.
func (m *Memory) entries(folder Location, options ListOptions) map[string]Object {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	entries := map[string]Object{}
	for at, object := range m.objects {
		relative, ok := folder.Relative(at)
		if !ok || relative == "" || relative < options.From {
			continue
		}
		if name, _, nested := strings.Cut(relative, "/"); nested && !options.Recursive {
			entries[name+"/"] = Object{Location: folder.Join(name), IsFolder: true}
		} else {
			entries[relative] = object.Object
		}
	}
	return entries
}

func (m *Memory) put(ctx context.Context, at Location, content []byte, replace bool) error {
	if err := ctx.Err(); err != nil {
		return Failure("write", at, err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, taken := m.objects[at]; taken && !replace {
		return Exists(at)
	}
	m.writes++
	object := Object{Location: at, Size: int64(len(content)), ModTime: time.Now(), ETag: strconv.Itoa(m.writes)}
	m.objects[at] = memoryObject{object, content}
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
		delete(m.objects, at)
	}
	return nil
}

// DeleteEmptyFolders implements Store. Folders exist here only through their objects.
func (m *Memory) DeleteEmptyFolders(context.Context, Location) error { return nil }

// Rename is unsupported, as on S3.
func (m *Memory) Rename(context.Context, Location, Location) error { return errors.ErrUnsupported }

// CacheKey implements Store. A cache must not span two Memory stores.
func (m *Memory) CacheKey(at Location) (string, error) { return at.String(), nil }
