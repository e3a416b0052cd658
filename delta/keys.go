package delta

import "github.com/deltasql/deltasql/delta/tabledef"

// Keys returns a copy of the table's keys and indexes.
func (s *Snapshot) Keys() (tabledef.Keys, error) {
	keys, err := s.Properties().Keys()
	return keys.Following(s.Schema, s.Mapping), err
}
