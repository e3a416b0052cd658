package delta

import (
	"errors"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// ErrNoTable means that a location holds no Delta log.
var ErrNoTable = errors.New("there is no Delta table")

func corrupt(format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, format, args...)
}

func invalidDefinition(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
}
