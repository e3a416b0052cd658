package objectstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"syscall"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

var (
	// ErrNotFound means that there is no such object. A missing bucket is another error.
	ErrNotFound = errors.New("does not exist")
	// ErrExists means that PutIfAbsent met an object.
	ErrExists = errors.New("already exists")
	// ErrOutcomeUnknown means that PutIfAbsent may or may not have written its object.
	ErrOutcomeUnknown = errors.New("may or may not have been written")
)

// NotFound is the error for a missing object.
func NotFound(at Location) error {
	return sqlerr.New(sqlerr.UndefinedFile, "file %q %w", at, ErrNotFound)
}

// Exists is the error of a PutIfAbsent that lost.
func Exists(at Location) error {
	return sqlerr.New(sqlerr.DuplicateFile, "file %q %w", at, ErrExists)
}

// OutcomeUnknown is the error of a PutIfAbsent whose answer never came.
func OutcomeUnknown(at Location, cause error) error {
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "file %q %w: %s", at, ErrOutcomeUnknown, cause.Error())
}

// TooShort is the error for a range that ends past its object's end.
func TooShort(at Location, end int64) error {
	return sqlerr.New(sqlerr.DataCorrupted, "file %q ends before byte %d: %w", at, end, io.ErrUnexpectedEOF)
}

// Failure says which action failed where, with the SQLSTATE that fits the cause.
func Failure(action string, at Location, cause error) error {
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return sqlerr.From(cause)
	}
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(cause, syscall.ENOSPC):
		code = sqlerr.DiskFull
	case errors.Is(cause, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "could not %s %q: %w", action, at, cause)
}
