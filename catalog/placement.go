package catalog

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// maxFolderBytes leaves room for a UUID within the 255 bytes that stores allow a segment.
const maxFolderBytes = 200

// escapeName makes one visible path segment of any name.
func escapeName(name string) string {
	var segment strings.Builder
	for i, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' && i > 0 {
			segment.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&segment, "%%%02X", b)
		}
	}
	return segment.String()
}

func unescapeName(segment string) string {
	if name, err := url.PathUnescape(segment); err == nil {
		return name
	}
	return segment
}

// freeFolder returns the name's own folder under parent, or a unique one if that is taken.
func (c *Catalog) freeFolder(state *State, parent objectstore.Location, name string, occupied func(objectstore.Location) (bool, error)) (objectstore.Location, error) {
	segment := escapeName(name)
	if len(segment) > maxFolderBytes {
		return parent.Join(strings.ToValidUTF8(segment[:maxFolderBytes], "") + "-" + uuid.NewString()), nil
	}
	folder := parent.Join(segment)
	taken, err := occupied(folder)
	if taken || state.claims()[folder] || parent == c.warehouse && state.schemaInFolder(segment) != nil {
		folder = parent.Join(segment + "-" + uuid.NewString())
	}
	return folder, err
}

// NewTableLocation chooses the folder of a managed table.
func (c *Catalog) NewTableLocation(ctx context.Context, state *State, schema *Schema, name string) (objectstore.Location, error) {
	return c.freeFolder(state, c.warehouse.Join(schema.Folder), name, func(folder objectstore.Location) (bool, error) {
		return holdsAnything(ctx, c.store, folder)
	})
}

// NewSchema returns a schema whose folder is no table's root.
func (c *Catalog) NewSchema(ctx context.Context, state *State, name string) (Schema, error) {
	folder, err := c.freeFolder(state, c.warehouse, name, func(folder objectstore.Location) (bool, error) {
		return isTable(ctx, c.store, folder)
	})
	return Schema{Name: name, Folder: folder.Name()}, err
}

// CheckTableLocation refuses a user's location for a table that would nest with
// another, or take a folder of the catalog's. A table right there is no obstacle.
// The store is the user's, since the location may be outside the warehouse.
func (c *Catalog) CheckTableLocation(ctx context.Context, store objectstore.Store, state *State, at objectstore.Location) error {
	if at.Parent() == c.warehouse && state.schemaInFolder(at.Name()) != nil {
		return misplaced(at, "it is a schema's folder")
	}
	for _, buried := range state.tombstones {
		if buried.location == at {
			return misplaced(at, "the files of a dropped table are being deleted there")
		}
	}
	if table, err := isTable(ctx, store, at); table || err != nil {
		return err
	}
	return c.CheckClearOfTables(ctx, store, state, at)
}

// CheckClearOfTables refuses a location that is at, inside or above a table or the catalog's log.
func (c *Catalog) CheckClearOfTables(ctx context.Context, store objectstore.Store, state *State, at objectstore.Location) error {
	real := at.Real()
	overlaps := func(root objectstore.Location) bool { return root.Contains(real) || real.Contains(root) }
	if overlaps(c.warehouse.Real().Join(LogFolder)) {
		return misplaced(at, "it overlaps the catalog's own folder")
	}
	for root := range state.claims() {
		if overlaps(root.Real()) {
			return misplaced(at, "it overlaps the table in "+root.String())
		}
	}
	for above := real; above != above.Parent(); {
		above = above.Parent()
		table, err := isTable(ctx, store, above)
		if sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
			break
		}
		if err != nil {
			return err
		}
		if table {
			return misplaced(at, "it is inside the table in "+above.String())
		}
	}
	for object, err := range store.List(ctx, at, objectstore.ListOptions{Recursive: true}) {
		if err != nil {
			return err
		}
		if folder := object.Location.Parent(); folder.Name() == deltaLogFolder {
			return misplaced(at, "it holds the Delta table in "+folder.Parent().String())
		}
	}
	return nil
}

func misplaced(at objectstore.Location, reason string) error {
	return sqlerr.New(sqlerr.InvalidObjectDefinition, "cannot use location %s: %s", at, reason)
}
