package objectstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Local is the file system. Its zero value is ready.
type Local struct{}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func readFailure(at Location, err error) error {
	if isMissing(err) {
		return NotFound(at)
	}
	return Failure("read", at, err)
}

func openFile(ctx context.Context, at Location) (*os.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, Failure("read", at, err)
	}
	file, err := openPath(at.path, os.O_RDONLY)
	if err != nil {
		return nil, readFailure(at, err)
	}
	return file, nil
}

// ReadAt implements Store.
func (Local) ReadAt(ctx context.Context, at Location, p []byte, offset int64) error {
	handle, ok := ctx.Value(handleKey{}).(*Handle)
	if !ok {
		handle = &Handle{}
		defer handle.Close()
	}
	file, err := handle.open(ctx, at)
	if err != nil {
		return err
	}
	switch _, err := file.ReadAt(p, offset); {
	case errors.Is(err, io.EOF):
		return TooShort(at, offset+int64(len(p)))
	case err != nil:
		return Failure("read", at, err)
	}
	return nil
}

// Open implements Store.
func (Local) Open(ctx context.Context, at Location) (io.ReadCloser, error) {
	file, err := openFile(ctx, at)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat implements Store.
func (Local) Stat(_ context.Context, at Location) (Object, error) {
	info, err := os.Stat(at.path)
	if err != nil {
		return Object{}, readFailure(at, err)
	}
	if info.IsDir() {
		return Object{}, NotFound(at)
	}
	return factsOf(info).describe(at), nil
}

type fileFacts struct {
	size    int64
	changed time.Time
	regular bool
}

func factsOf(info fs.FileInfo) fileFacts {
	return fileFacts{info.Size(), info.ModTime(), info.Mode().IsRegular()}
}

func (f fileFacts) describe(at Location) Object {
	tag := strconv.AppendInt(make([]byte, 0, 32), f.changed.UnixNano(), 36)
	tag = strconv.AppendInt(append(tag, '-'), f.size, 36)
	return Object{Location: at, Size: f.size, ModTime: f.changed, ETag: string(tag)}
}

// List implements Store.
func (Local) List(ctx context.Context, folder Location, options ListOptions) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		if found, accepted := probeFolder(ctx, folder, options); accepted {
			for _, object := range found {
				if !yield(object, nil) {
					return
				}
			}
			return
		}
		walk := folderWalk{ctx: ctx, options: options, yield: yield}
		walk.visit(folder, "")
	}
}

type folderWalk struct {
	ctx     context.Context
	options ListOptions
	yield   func(Object, error) bool
}

// visit lists a folder whose entries' relative paths start with prefix, and reports whether to go on.
func (w folderWalk) visit(folder Location, prefix string) bool {
	names, listed, err := w.sortedNames(folder, prefix)
	if err != nil && !isMissing(err) {
		return w.fail(folder, err)
	}
	for _, name := range names {
		if !w.visitEntry(listed, folder.Join(name), prefix+name) {
			return false
		}
	}
	return true
}

func (w folderWalk) visitEntry(folder fs.FileInfo, at Location, relative string) bool {
	if strings.HasSuffix(relative, "/") {
		if w.options.Recursive {
			return w.visit(at, relative)
		}
		return w.yield(Object{Location: at, IsFolder: true}, nil)
	}
	switch info, err := os.Stat(at.path); {
	case isMissing(err) && !w.options.Recursive && !isAt(folder, at.Parent()):
		// The first part of a log that was renamed would pass for the whole.
		w.yield(Object{}, NotFound(at.Parent()))
		return false
	case isMissing(err):
		return true
	case err != nil:
		return w.fail(at, err)
	case info.Mode().IsRegular():
		return w.yield(factsOf(info).describe(at), nil)
	}
	return true
}

func isAt(folder fs.FileInfo, at Location) bool {
	current, err := os.Stat(at.path)
	return err == nil && os.SameFile(folder, current)
}

func (w folderWalk) fail(at Location, err error) bool {
	w.yield(Object{}, Failure("list", at, err))
	return false
}

// sortedNames returns the entries that From admits, folders with a final slash, and the folder that had them.
func (w folderWalk) sortedNames(folder Location, prefix string) ([]string, fs.FileInfo, error) {
	if err := w.ctx.Err(); err != nil {
		return nil, nil, err
	}
	directory, err := openPath(folder.path, os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	defer directory.Close()
	entries, err := directory.ReadDir(-1)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		isFolder := entry.IsDir() || !w.options.Recursive && linksToFolder(folder, entry)
		if isFolder {
			name += "/"
		}
		if relative := prefix + name; relative >= w.options.From || isFolder && strings.HasPrefix(w.options.From, relative) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	listed, err := directory.Stat()
	return names, listed, err
}

func linksToFolder(folder Location, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	info, err := os.Stat(folder.Join(entry.Name()).path)
	return err == nil && info.IsDir()
}

// CacheKey implements Store.
func (Local) CacheKey(at Location) (string, error) { return at.path, nil }
