package catalog

import (
	"encoding/json"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Type is an enum, a domain or a composite type. It is stored as a Delta schema with one column of it.
type Type struct {
	schema schema.Schema
	sql    *vector.Type
}

// TypeOf returns the type that a column has.
func TypeOf(column schema.Field) *Type { return &Type{schema.Schema{column}, column.Column().Type} }

// SQL is the type as statements see it.
func (t *Type) SQL() *vector.Type { return t.sql }

// Column returns a copy of the column, which may be changed.
func (t *Type) Column() schema.Field { return t.schema.Clone()[0] }

// MarshalJSON implements json.Marshaler.
func (t *Type) MarshalJSON() ([]byte, error) { return json.RawMessage(t.schema.JSON()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Type) UnmarshalJSON(text []byte) error {
	columns, err := schema.Parse(string(text))
	if err != nil {
		return err
	}
	if len(columns) != 1 || !columns[0].Column().Type.IsDefined() {
		return sqlerr.New(sqlerr.DataCorrupted, "a type lacks its definition")
	}
	*t = *TypeOf(columns[0])
	return nil
}

// TypeWithOID returns the defined type, or the array of one, that has an OID, or nil.
func (s *State) TypeWithOID(oid uint32) *vector.Type {
	for _, object := range s.objects {
		if object.Type == nil {
			continue
		}
		switch t := object.Type.SQL(); oid {
		case t.Definition().OID:
			return t
		case t.Definition().OID + 1:
			return vector.ListOf(t)
		}
	}
	return nil
}
