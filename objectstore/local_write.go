package objectstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

const writebackBytes = 8 << 20

// localWriter fills a hidden file beside the target, then gives it the target's name.
type localWriter struct {
	ctx       context.Context
	target    Location
	temporary *os.File
	// Of the bytes written, those up to flushing are on their way to the disk.
	written, flushing int64
}

func newLocalWriter(ctx context.Context, at Location) (*localWriter, error) {
	if err := ctx.Err(); err != nil {
		return nil, Failure("write", at, err)
	}
	name := ScratchBeside(at).path
	// DeleteEmptyFolders may take a folder away between its creation and its first file.
	const attempts = 5
	for attempt := 1; ; attempt++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return &localWriter{ctx: ctx, target: at, temporary: file}, nil
		}
		if errors.Is(err, fs.ErrNotExist) && attempt < attempts {
			err = makeFolder(at.Parent())
		}
		if err != nil {
			return nil, Failure("write", at, err)
		}
	}
}

// makeFolder is os.MkdirAll that also makes each new entry durable.
func makeFolder(folder Location) error {
	err := os.Mkdir(folder.path, 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeFolder(folder.Parent()); err == nil {
			err = os.Mkdir(folder.path, 0o777)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(folder.Parent())
}

func syncFolder(folder Location) error {
	directory, err := os.Open(folder.path)
	if err != nil {
		return err
	}
	defer directory.Close()
	return directory.Sync()
}

func (w *localWriter) Write(p []byte) (int, error) {
	n, err := w.temporary.Write(p)
	if err != nil {
		return n, Failure("write", w.target, err)
	}
	if w.written += int64(n); w.written-w.flushing >= writebackBytes {
		startWriteback(w.temporary, w.flushing, w.written-w.flushing)
		w.flushing = w.written
	}
	return n, nil
}

// publish makes the content durable, then names it by rename or link.
func (w *localWriter) publish(name func(from, to string) error) error {
	defer w.Abort()
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if err := w.temporary.Sync(); err != nil {
		return err
	}
	if err := w.temporary.Close(); err != nil {
		return err
	}
	return name(w.temporary.Name(), w.target.path)
}

func (w *localWriter) Commit() error {
	err := w.publish(os.Rename)
	if err == nil {
		err = syncFolder(w.target.Parent())
	}
	if err != nil {
		return Failure("write", w.target, err)
	}
	return nil
}

func (w *localWriter) Abort() {
	_ = w.temporary.Close()
	_ = os.Remove(w.temporary.Name())
}

// Create implements Store.
func (Local) Create(ctx context.Context, at Location) (Writer, error) {
	writer, err := newLocalWriter(ctx, at)
	if err != nil {
		return nil, err
	}
	return writer, nil
}

// PutIfAbsent implements Store with a hard link, which fails if its name is taken.
func (Local) PutIfAbsent(ctx context.Context, at Location, data []byte) error {
	writer, err := newLocalWriter(ctx, at)
	if err != nil {
		return err
	}
	if _, err := writer.Write(data); err != nil {
		writer.Abort()
		return err
	}
	switch err := writer.publish(os.Link); {
	case errors.Is(err, fs.ErrExist):
		return Exists(at)
	case err != nil:
		return Failure("write", at, err)
	}
	if err := syncFolder(at.Parent()); err != nil {
		return OutcomeUnknown(at, err)
	}
	return nil
}

// Delete implements Store.
func (Local) Delete(ctx context.Context, objects ...Location) error {
	for _, at := range objects {
		err := ctx.Err()
		if err == nil {
			err = os.Remove(at.path)
		}
		if err != nil && !isMissing(err) {
			return Failure("delete", at, err)
		}
	}
	return nil
}

// DeleteEmptyFolders implements Store.
func (l Local) DeleteEmptyFolders(ctx context.Context, folder Location) error {
	entries, err := os.ReadDir(folder.path)
	if err != nil && !isMissing(err) {
		return Failure("list", folder, err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := l.DeleteEmptyFolders(ctx, folder.Join(entry.Name())); err != nil {
				return err
			}
		}
	}
	if err := syscall.Rmdir(folder.path); err != nil && !isMissing(err) && !errors.Is(err, fs.ErrExist) {
		return Failure("delete", folder, err)
	}
	return nil
}
