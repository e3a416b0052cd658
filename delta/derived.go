package delta

import (
	"sync"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
)

// derived is what has been worked out from one protocol and metadata, which all versions that have them share.
type derived struct {
	metadata *tabledef.Metadata
	schema   schema.Schema
	results  sync.Map
}

// isOf is false of a copy of a snapshot that was given another definition.
func (d *derived) isOf(s *Snapshot) bool {
	return d != nil && d.metadata == s.Metadata && len(d.schema) == len(s.Schema) && (len(s.Schema) == 0 || &d.schema[0] == &s.Schema[0])
}

// Derived returns what follows from a snapshot's definition alone, and works it out once for each name, unless that fails.
// Nobody may change the result, and it must not hold on to the snapshot.
func Derived[T any](s *Snapshot, name string, derive func() (T, error)) (T, error) {
	if !s.derived.isOf(s) {
		return derive()
	}
	if known, found := s.derived.results.Load(name); found {
		return known.(T), nil
	}
	result, err := derive()
	if err == nil {
		s.derived.results.Store(name, result)
	}
	return result, err
}
