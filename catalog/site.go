package catalog

import (
	"context"

	"github.com/deltasql/deltasql/objectstore"
)

// Site says what a place belongs to.
type Site struct {
	// Schema is as SchemaAt gives it, and Warehouse has its links resolved.
	Schema    string
	Warehouse objectstore.Location
	// Table is the entry that owns the folder, unless the file is of a Dropped table that had it before.
	Table   *Relation
	Dropped bool
	// NearTable says that the place is in or around the folder of an entry, dropped or not.
	NearTable bool
}

// SiteOf tells of a place whose links are resolved.
func (c *Catalog) SiteOf(ctx context.Context, state *State, at objectstore.Location) (Site, error) {
	schema, err := c.SchemaAt(ctx, state, at)
	site := Site{Schema: schema, Warehouse: c.warehouse.Real()}
	path, inside := site.Warehouse.Relative(at)
	if !inside || err != nil {
		// Listing a folder around the warehouse would list the warehouse.
		site.NearTable = at.Contains(site.Warehouse)
		return site, err
	}
	at = c.warehouse.Join(path)
	for _, entry := range state.relations {
		if entry.View == nil && entry.Origin != External {
			site.NearTable = site.NearTable || at.Contains(entry.Location)
			if entry.Location.Contains(at) {
				site.Table = entry
			}
		}
	}
	for _, d := range state.dropped {
		if !d.ownsFiles() || site.Table != nil && site.Table.TableID == d.Table.TableID {
			continue
		}
		site.NearTable = site.NearTable || at.Contains(d.root()) || d.root().Contains(at)
		if !d.root().Contains(at) {
			continue
		}
		if owns, err := c.owns(ctx, d, at); owns || err != nil {
			site.Table = d.Table
			site.Dropped = true
			return site, err
		}
	}
	return site, nil
}

// TablesAt lists the entries whose root is a place, once the links of both are resolved.
func (s *State) TablesAt(root objectstore.Location) (tables []*Relation) {
	root = root.Real()
	for _, entry := range s.relations {
		if entry.View == nil && entry.Location.Real() == root {
			tables = append(tables, entry)
		}
	}
	return tables
}

// ReadsFilesOf reports whether a table is a shallow clone of another, or of a clone of it.
func (s *State) ReadsFilesOf(clone, source *Relation) bool {
	sources := map[string]string{}
	for _, entry := range s.relations {
		if entry.Origin == Managed {
			sources[entry.TableID] = entry.CloneOf
		}
	}
	for id := clone.CloneOf; id != ""; {
		if id == source.TableID {
			return true
		}
		next := sources[id]
		delete(sources, id)
		id = next
	}
	return false
}
