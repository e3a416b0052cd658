package catalog

import (
	"encoding/json"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// formatVersion rises when an older release would misread the log.
const formatVersion = 1

// record is one file of the log. A checkpoint's steps start from nothing.
type record struct {
	Format int `json:"format"`
	// ID makes the bytes unique, so that a writer recognises its own commit.
	ID    string `json:"id"`
	Steps []step `json:"steps"`
}

type step struct {
	Drop       *Name     `json:"drop,omitempty"`
	Put        *Relation `json:"put,omitempty"`
	DropSchema string    `json:"dropSchema,omitempty"`
	PutSchema  *Schema   `json:"putSchema,omitempty"`
	Bury       string    `json:"bury,omitempty"`
	BuriedAt   time.Time `json:"buriedAt,omitzero"`
	Forget     string    `json:"forget,omitempty"`
	// Path or URI locates the table that is put or buried. Path is relative to
	// the warehouse, so that a warehouse can be moved or copied whole.
	Path string `json:"path,omitempty"`
	URI  string `json:"uri,omitempty"`
}

func (c *Catalog) encode(id string, changes []Change) ([]byte, error) {
	steps := make([]step, len(changes))
	for i, change := range changes {
		s := step{Put: change.after, PutSchema: change.schemaAfter, Forget: change.forget}
		var location objectstore.Location
		if change.before != nil {
			s.Drop = &change.before.Name
		}
		if change.after != nil {
			location = change.after.Location
		}
		if change.schemaBefore != nil {
			s.DropSchema = change.schemaBefore.Name
		}
		if change.bury != nil {
			s.Bury, s.BuriedAt, location = change.bury.tableID, change.bury.droppedAt, change.bury.location
		}
		if path, inside := c.warehouse.Relative(location); inside {
			s.Path = path
		} else if !location.IsZero() {
			s.URI = location.URI()
		}
		steps[i] = s
	}
	return json.Marshal(record{Format: formatVersion, ID: id, Steps: steps})
}

// replay applies one file of the log to a state that nobody else holds yet.
func (c *Catalog) replay(state *State, file objectstore.Location, content []byte) error {
	var r record
	err := json.Unmarshal(content, &r)
	if r.Format > formatVersion {
		return sqlerr.Unsupported("catalog format version %d, in %s,", r.Format, file).WithHint("Upgrade deltasql.")
	}
	if err != nil || r.Format == 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "catalog file %s is damaged", file)
	}
	for _, s := range r.Steps {
		change, err := c.decode(s)
		if err != nil {
			return err
		}
		state.apply(change)
	}
	return nil
}

func (c *Catalog) decode(s step) (change Change, err error) {
	var location objectstore.Location
	if s.Path != "" {
		location = c.warehouse.Join(s.Path)
	} else if s.URI != "" {
		location, err = c.warehouse.Resolve(s.URI)
	}
	change = Change{after: s.Put, schemaAfter: s.PutSchema, forget: s.Forget}
	if s.Put != nil {
		s.Put.Location = location
	}
	if s.Drop != nil {
		change.before = &Relation{Name: *s.Drop}
	}
	if s.DropSchema != "" {
		change.schemaBefore = &Schema{Name: s.DropSchema}
	}
	if s.Bury != "" {
		change.bury = &tombstone{location, s.Bury, s.BuriedAt}
	}
	return change, err
}
