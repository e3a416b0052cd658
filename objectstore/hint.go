package objectstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

// PutHint implements Store. It neither waits for the disk nor makes a folder.
func (Local) PutHint(_ context.Context, at Location, data []byte) error {
	scratch, err := createScratch(at)
	if err != nil {
		return Failure("write", at, err)
	}
	defer func() { _ = os.Remove(scratch.Name()) }()
	_, err = scratch.Write(data)
	if err := errors.Join(err, scratch.Close()); err != nil {
		return Failure("write", at, err)
	}
	switch err := os.Link(scratch.Name(), at.path); {
	case errors.Is(err, fs.ErrExist):
		return Exists(at)
	case err != nil:
		return Failure("write", at, err)
	}
	return nil
}

// PutHint implements Store.
func (m *Memory) PutHint(ctx context.Context, at Location, data []byte) error {
	return m.PutIfAbsent(ctx, at, data)
}

// PutHint implements Store.
func (route Router) PutHint(ctx context.Context, at Location, data []byte) error {
	store, err := route(at, Write)
	if err != nil {
		return err
	}
	return store.PutHint(ctx, at, data)
}
