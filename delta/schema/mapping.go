package schema

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// ColumnMapping says how columns are found in data files.
type ColumnMapping string

// The modes of column mapping.
const (
	MappingNone ColumnMapping = "none"
	MappingName ColumnMapping = "name"
	MappingID   ColumnMapping = "id"
)

// PhysicalName is a field's name in data files, statistics and partition values.
func (m ColumnMapping) PhysicalName(f Field) string {
	if m != MappingNone && f.Metadata.Has(KeyPhysicalName) {
		return f.Metadata.Text(KeyPhysicalName)
	}
	return f.Name
}

// PhysicalPath gives the physical name of each step that Schema.Resolve returned.
func (m ColumnMapping) PhysicalPath(steps []Field) []string {
	path := make([]string, len(steps))
	for i, f := range steps {
		path[i] = m.PhysicalName(f)
	}
	return path
}

// FieldID is the Parquet field ID that a field is written with, or 0.
func (m ColumnMapping) FieldID(f Field) int32 {
	if m == MappingNone {
		return 0
	}
	id, _ := f.Metadata.Int(KeyColumnID)
	return int32(id)
}

// LogicalPath is the inverse of PhysicalPath. It is nil for a column that the schema lacks.
func (m ColumnMapping) LogicalPath(schema Schema, physical []string) []string {
	if len(physical) == 0 {
		return []string{}
	}
	stored := make(Schema, len(schema))
	for i, f := range schema {
		stored[i].Name = m.PhysicalName(f)
	}
	i := stored.Index(physical[0])
	if i < 0 {
		return nil
	}
	if rest := m.LogicalPath(schema[i].members(), physical[1:]); rest != nil {
		return append([]string{schema[i].Name}, rest...)
	}
	return nil
}

// AssignColumnIDs gives each field that lacks them an ID above lastID and a physical name, in place,
// and returns the highest ID. A table that has data under its logical names keeps those.
func (s Schema) AssignColumnIDs(lastID int64, keepNames bool) int64 {
	for f := range s.Named() {
		id, _ := f.Metadata.Int(KeyColumnID)
		lastID = max(lastID, id)
	}
	for f := range s.Named() {
		if !f.Metadata.Has(KeyColumnID) {
			lastID++
			f.Metadata = f.Metadata.WithInt(KeyColumnID, lastID)
		}
		switch {
		case keepNames:
			f.Metadata = f.Metadata.WithText(KeyPhysicalName, f.Name)
		case !f.Metadata.Has(KeyPhysicalName):
			f.Metadata = f.Metadata.WithText(KeyPhysicalName, "col-"+uuid.NewString())
		}
	}
	return lastID
}

// Check refuses an unknown mode, and a schema that lacks what the mode needs.
func (m ColumnMapping) Check(schema Schema) error {
	if m == MappingNone {
		return nil
	}
	if m != MappingName && m != MappingID {
		return sqlerr.New(sqlerr.DataCorrupted, "column mapping mode %q is unknown", m)
	}
	for f := range schema.Named() {
		if !f.Metadata.Has(KeyPhysicalName) || m == MappingID && !f.Metadata.Has(KeyColumnID) {
			return sqlerr.New(sqlerr.DataCorrupted, "column %q lacks the physical name or ID that column mapping needs", f.Name)
		}
	}
	return nil
}

// Successor returns a field whose values the files of an earlier schema cannot give, or "": one that
// has the name of an earlier one and is stored under another, or one that has been made anew since.
func Successor(before Schema, mappingBefore ColumnMapping, now Schema, mapping ColumnMapping) string {
	stored := make(map[string]Field, len(now))
	for _, f := range now {
		stored[strings.ToLower(mapping.PhysicalName(f))] = f
		made := f.Metadata.Text(keyMadeAnew)
		if made != "" && !slices.ContainsFunc(before, func(old Field) bool { return old.Metadata.Text(keyMadeAnew) == made }) {
			return f.Name
		}
	}
	for _, old := range before {
		same, kept := stored[strings.ToLower(mappingBefore.PhysicalName(old))]
		if !kept && now.Index(old.Name) >= 0 {
			return old.Name
		}
		if name := Successor(old.Type.Fields, mappingBefore, same.Type.Fields, mapping); name != "" {
			return same.Name + "." + name
		}
	}
	return ""
}

// keyMadeAnew tells a field from the one of earlier files that has its name, or had its values.
const keyMadeAnew = "deltasql.madeAnew"

// MadeAnew returns the field as one that earlier files say nothing of.
func (f Field) MadeAnew() Field {
	f.Metadata = f.Metadata.WithText(keyMadeAnew, uuid.NewString())
	return f
}

// Revived returns a field that is in both before and now by name, but not in a schema between them, or "".
func Revived(before, between, now Schema) string {
	for _, old := range before {
		then, again := between.Index(old.Name), now.Index(old.Name)
		switch {
		case again < 0:
		case then < 0:
			return old.Name
		default:
			if name := Revived(old.Type.Fields, between[then].Type.Fields, now[again].Type.Fields); name != "" {
				return old.Name + "." + name
			}
		}
	}
	return ""
}
