package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

// Clone records a shallow clone that outlives any name, since it was made at a path or a LOCATION.
type Clone struct {
	ID      string `json:"id"`
	TableID string `json:"tableId"`
	CloneOf string `json:"cloneOf"`
	root    objectstore.Location
}

// NoteClone records, at once, that a table which is about to be created will read another's files.
func (c *Catalog) NoteClone(ctx context.Context, root objectstore.Location, tableID, sourceID string) error {
	_, err := c.record(ctx, Change{clone: &Clone{uuid.NewString(), tableID, sourceID, root}})
	return err
}

// Reader is a shallow clone, or a clone of one.
type Reader struct {
	// Table has no schema if it has no name.
	Table    *Relation
	Snapshot *delta.Snapshot
}

// ReadersOf opens the clones that may read the files of a table, those that can be restored among them.
func (c *Catalog) ReadersOf(ctx context.Context, storeFor func(*Relation) objectstore.Store, state *State, tableID string) ([]Reader, error) {
	if tableID == "" {
		return nil, nil
	}
	var candidates []Reader
	for _, entry := range state.Entries() {
		candidates = append(candidates, Reader{Table: entry})
	}
	for _, d := range state.Dropped() {
		if d.ownsFiles() && !d.Staged() {
			candidates = append(candidates, Reader{Table: d.Table})
		}
	}
	for _, clone := range state.clones {
		table := &Relation{Name: Name{Name: clone.root.String()}, Location: clone.root, Origin: External, TableID: clone.TableID, CloneOf: clone.CloneOf}
		candidates = append(candidates, Reader{Table: table})
	}
	var readers []Reader
	// The list grows while it is read.
	for sources, i := []string{tableID}, 0; i < len(sources); i++ {
		for _, reader := range candidates {
			if reader.Table.CloneOf != sources[i] || reader.Table.TableID == tableID {
				continue
			}
			if !slices.Contains(sources, reader.Table.TableID) {
				sources = append(sources, reader.Table.TableID)
			}
			var err error
			reader.Snapshot, err = c.At(state).Open(ctx, storeFor(reader.Table), reader.Table, Latest)
			if errors.Is(err, delta.ErrNoTable) {
				continue
			}
			if err != nil {
				return nil, err
			}
			readers = append(readers, reader)
		}
	}
	return readers, nil
}
