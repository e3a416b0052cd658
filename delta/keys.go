package delta

import "github.com/deltasql/deltasql/delta/tabledef"

// Keys returns a copy of the table's keys and indexes.
func (s *Snapshot) Keys() (tabledef.Keys, error) {
	keys, err := s.Properties().Keys()
	return keys.Following(s.Schema, s.Mapping), err
}

// parsedKeys are the keys of one definition, which all versions that have it share.
type parsedKeys struct {
	of   *tabledef.Metadata
	keys tabledef.Keys
	err  error
}

func (s *Snapshot) parseKeys() *parsedKeys {
	keys, err := s.Keys()
	return &parsedKeys{s.Metadata, keys, err}
}

// SharedKeys is Keys for a caller that changes nothing in them, and spares it the parsing.
func (s *Snapshot) SharedKeys() (tabledef.Keys, error) {
	if s.keys == nil || s.keys.of != s.Metadata {
		return s.Keys()
	}
	return s.keys.keys, s.keys.err
}

// KeyColumns lists the columns that get statistics and Bloom filters for the sake of the keys.
func (s *Snapshot) KeyColumns() []string {
	// A statement that needs the keys reports their damage.
	keys, _ := s.SharedKeys()
	return keys.Columns()
}
