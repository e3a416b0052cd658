package catalog

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// formatVersion rises when an older release would misread the log.
const formatVersion = 2

// record is one file of the log. A checkpoint's steps start from nothing.
type record struct {
	Format int `json:"format"`
	// ID makes the bytes unique, so that a writer recognises its own commit.
	ID    string `json:"id"`
	Steps []step `json:"steps"`
	// Moves is a checkpoint's.
	Moves *moveHistory `json:"moves,omitempty"`
}

// entry is a record as it was read.
type entry struct {
	changes []Change
	moves   *moveHistory
}

type step struct {
	Drop       *Name         `json:"drop,omitempty"`
	Put        *Relation     `json:"put,omitempty"`
	DropSchema string        `json:"dropSchema,omitempty"`
	PutSchema  *Schema       `json:"putSchema,omitempty"`
	DropObject string        `json:"dropObject,omitempty"`
	PutObject  *Object       `json:"putObject,omitempty"`
	Forget     string        `json:"forget,omitempty"`
	Dropped    *Dropped      `json:"dropped,omitempty"`
	Arrival    *Arrival      `json:"arrival,omitempty"`
	Hold       *hold         `json:"hold,omitempty"`
	Clone      *Clone        `json:"clone,omitempty"`
	Marks      *marks        `json:"marks,omitempty"`
	Part       *Part         `json:"part,omitempty"`
	Claim      *Claim        `json:"claim,omitempty"`
	Access     *accessChange `json:"access,omitempty"`
	// Bury is how format 1 names, by its ID, a table that is purged.
	Bury     string    `json:"bury,omitempty"`
	BuriedAt time.Time `json:"buriedAt,omitzero"`
	// Path or URI locates the table that the step is about. Path is relative to
	// the warehouse, so that a warehouse can be moved or copied whole.
	Path string `json:"path,omitempty"`
	URI  string `json:"uri,omitempty"`
}

// location returns the field in which a change has its one location, or nil.
func (c Change) location() *objectstore.Location {
	switch {
	case c.after != nil:
		return &c.after.Location
	case c.dropped != nil:
		return &c.dropped.Table.Location
	case c.arrival != nil:
		return &c.arrival.root
	case c.hold != nil:
		return &c.hold.root
	case c.clone != nil:
		return &c.clone.root
	case c.part != nil:
		return &c.part.Root
	case c.claim != nil:
		return &c.claim.root
	}
	return nil
}

func (c *Catalog) encode(r record, changes []Change) ([]byte, error) {
	steps := make([]step, len(changes))
	for i, change := range changes {
		s := step{
			Put: change.after, PutSchema: change.schemaAfter, PutObject: change.objectAfter, Forget: change.forget,
			Dropped: change.dropped, Arrival: change.arrival, Hold: change.hold, Clone: change.clone,
			Marks: change.marks, Part: change.part, Claim: change.claim, Access: change.access,
		}
		if change.before != nil {
			s.Drop = &change.before.Name
		}
		if change.schemaBefore != nil {
			s.DropSchema = change.schemaBefore.Name
		}
		if change.objectBefore != nil {
			s.DropObject = change.objectBefore.ID
		}
		if location := change.location(); location != nil && !location.IsZero() {
			if path, inside := c.warehouse.Relative(*location); inside {
				s.Path = path
			} else {
				s.URI = location.URI()
			}
		}
		steps[i] = s
	}
	r.Format = formatVersion
	r.Steps = steps
	return json.Marshal(r)
}

// read returns one file of the log.
func (c *Catalog) read(ctx context.Context, file objectstore.Location) (entry, error) {
	content, err := objectstore.Get(ctx, c.store, file)
	if err != nil {
		return entry{}, err
	}
	var r record
	err = json.Unmarshal(content, &r)
	if r.Format > formatVersion {
		return entry{}, sqlerr.Unsupported("catalog format version %d, in %s,", r.Format, file).WithHint("Upgrade deltasql.")
	}
	if err != nil || r.Format == 0 || slices.ContainsFunc(r.Steps, func(s step) bool { return s.Dropped != nil && s.Dropped.Table == nil }) {
		return entry{}, sqlerr.New(sqlerr.DataCorrupted, "catalog file %s is damaged", file)
	}
	changes := make([]Change, len(r.Steps))
	for i, s := range r.Steps {
		if changes[i], err = c.decode(s); err != nil {
			return entry{}, err
		}
	}
	return entry{changes, r.Moves}, nil
}

func (c *Catalog) decode(s step) (Change, error) {
	change := Change{
		after: s.Put, schemaAfter: s.PutSchema, objectAfter: s.PutObject, forget: s.Forget,
		dropped: s.Dropped, arrival: s.Arrival, hold: s.Hold, clone: s.Clone,
		marks: s.Marks, part: s.Part, claim: s.Claim, access: s.Access,
	}
	if s.Drop != nil {
		change.before = &Relation{Name: *s.Drop}
	}
	if s.DropSchema != "" {
		change.schemaBefore = &Schema{Name: s.DropSchema}
	}
	if s.DropObject != "" {
		change.objectBefore = &Object{ID: s.DropObject}
	}
	if s.Bury != "" {
		table := &Relation{Origin: Managed, TableID: s.Bury}
		change.dropped = &Dropped{ID: s.Bury, Table: table, At: s.BuriedAt, Until: s.BuriedAt, Stage: leaving}
	}
	var err error
	switch location := change.location(); {
	case location == nil:
	case s.Path != "":
		*location = c.warehouse.Join(s.Path)
	case s.URI != "":
		*location, err = c.warehouse.Resolve(s.URI)
	}
	return change, err
}
