package objectstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Rename implements Store.
func (Local) Rename(ctx context.Context, from, to Location) error {
	if err := ctx.Err(); err != nil {
		return Failure("rename", from, err)
	}
	if _, err := os.Lstat(from.path); err != nil {
		return readFailure(from, err)
	}
	// Unlike os.Rename, this replaces a folder that is empty.
	err := inFolder(to.Parent(), func() error { return syscall.Rename(from.path, to.path) })
	switch {
	case errors.Is(err, fs.ErrExist):
		return Exists(to)
	case isMissing(err):
		return NotFound(from)
	case err != nil:
		return Failure("rename", from, err)
	}
	for _, folder := range []Location{to.Parent(), from.Parent()} {
		if err := syncFolder(folder); err != nil && !isMissing(err) {
			return Failure("rename", from, err)
		}
	}
	return nil
}
