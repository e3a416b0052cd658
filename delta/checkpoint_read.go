package delta

import (
	"context"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

func (t *Table) readParquetCheckpoint(context.Context, objectstore.Object) (logContent, error) {
	return logContent{}, sqlerr.Unsupported("reading a Parquet checkpoint")
}

// Checkpoint writes the state at this version.
func (s *Snapshot) Checkpoint(context.Context) error {
	return sqlerr.Unsupported("writing a checkpoint")
}
