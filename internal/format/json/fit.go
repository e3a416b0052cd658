package json

import (
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// CheckNested refuses what a nested type would drop or misread among the values of a key.
func (s *Shape) CheckNested(key string, t *vector.Type, ignoreOtherKeys bool) error {
	index, found := s.keys.find(key, 0)
	if !found || !t.IsNested() {
		return nil
	}
	return s.members[index].fit(key, t, ignoreOtherKeys)
}

func (s *Shape) fit(path string, t *vector.Type, ignoreOtherKeys bool) error {
	switch t.Kind {
	case vector.Date, vector.Timestamp, vector.TimestampTZ:
		if date := s.dates.DoubtfulDate(); date != "" {
			return sqlerr.New(sqlerr.InvalidDatetimeFormat, "%q in %.120q could be day-first or month-first", date, path).
				WithHint("A date inside an object or array must begin with its year.")
		}
	case vector.List:
		if s.element != nil {
			return s.element.fit(path, t.Element(), ignoreOtherKeys)
		}
	case vector.Struct, vector.Map:
		for i, key := range s.keys.names {
			var err error
			if field := s.fieldOf(key, t); field != nil {
				err = s.members[i].fit(path+"."+key, field, ignoreOtherKeys)
			} else if !ignoreOtherKeys {
				err = unplacedKey(path + "." + key)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// fieldOf returns nil for a key that has no field, or only one that another key spells exactly.
func (s *Shape) fieldOf(key string, t *vector.Type) *vector.Type {
	if t.Kind == vector.Map {
		return t.Fields[1].Type
	}
	i := vector.FieldIndex(t.Fields, key)
	if i < 0 {
		return nil
	}
	if _, taken := s.keys.indexes[t.Fields[i].Name]; taken && t.Fields[i].Name != key {
		return nil
	}
	return t.Fields[i].Type
}

func unplacedKey(path string) error {
	return sqlerr.New(sqlerr.UndefinedColumn, "the key %.120q matches no column or field", path).
		WithHint("IGNORE_EXTRA_COLUMNS passes over such keys.")
}
