package delta

import "github.com/deltasql/deltasql/delta/tabledef"

// Keys returns a copy of the table's keys and indexes.
func (s *Snapshot) Keys() (tabledef.Keys, error) {
	keys, err := s.Properties().Keys()
	return keys.Following(s.Schema, s.Mapping), err
}

// SharedKeys is Keys for a caller that changes nothing in them, and spares it the parsing.
func (s *Snapshot) SharedKeys() (tabledef.Keys, error) { return Derived(s, "keys", s.Keys) }

// KeyColumns lists the columns that get statistics and Bloom filters for the sake of the keys.
func (s *Snapshot) KeyColumns() []string {
	// A statement that needs the keys reports their damage.
	keys, _ := s.SharedKeys()
	return keys.Columns()
}
