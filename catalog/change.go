package catalog

import (
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/objectstore"
)

// Change is one step of a DDL transaction. It applies only while what it replaces is unchanged.
type Change struct {
	before, after             *Relation
	schemaBefore, schemaAfter *Schema
	bury                      *tombstone
	forget                    string
}

// tombstone claims the folder of a dropped table until its files are gone.
type tombstone struct {
	location  objectstore.Location
	tableID   string
	droppedAt time.Time
}

// Create adds a relation. In any schema but public, stage EnsureSchema before it.
func Create(relation Relation) Change { return Replace(nil, relation) }

// Replace alters or renames a relation, and gives a discovered table an entry.
func Replace(before *Relation, after Relation) Change {
	after.Revision = uuid.NewString()
	return Change{before: before, after: &after}
}

// Drop forgets a relation and leaves any files alone.
func Drop(relation *Relation) Change { return Change{before: relation} }

// DropWithFiles forgets a table, and has Commit delete its files if it still has that Delta ID.
func DropWithFiles(table *Relation, tableID string) Change {
	return Change{before: table, bury: &tombstone{table.Location, tableID, time.Now().UTC()}}
}

// CreateSchema adds a schema from NewSchema.
func CreateSchema(schema Schema) Change { return ReplaceSchema(nil, schema) }

// ReplaceSchema alters a schema, and gives a discovered one an entry.
func ReplaceSchema(before *Schema, after Schema) Change {
	after.Revision = uuid.NewString()
	return Change{schemaBefore: before, schemaAfter: &after}
}

// EnsureSchema returns the changes, if any, that give a discovered schema an
// entry, so that a relation can be created in it.
func EnsureSchema(schema *Schema) []Change {
	if schema.Revision != "" || schema.Name == DefaultSchema {
		return nil
	}
	return []Change{ReplaceSchema(schema, *schema)}
}

// DropSchema forgets a schema that has no relations left.
func DropSchema(schema *Schema) Change { return Change{schemaBefore: schema} }
