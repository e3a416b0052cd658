package delta

import "github.com/deltasql/deltasql/delta/tabledef"

// Keys returns a copy of the table's keys and indexes.
func (s *Snapshot) Keys() (tabledef.Keys, error) { return s.Properties().Keys() }
