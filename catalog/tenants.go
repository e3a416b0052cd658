package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// schemaOfTableAt names the schema of the table, dropped or not, that a place in the warehouse belongs to, or "".
// A table that was moved to another schema keeps its folder, so one folder may have the files of several schemas.
func (c *Catalog) schemaOfTableAt(ctx context.Context, state *State, at objectstore.Location) (string, error) {
	var dropped []*Dropped
	for _, d := range state.dropped {
		if d.ownsFiles() && d.root().Contains(at) && d.Table.Schema != "" {
			dropped = append(dropped, d)
		}
	}
	schema := ""
	if len(dropped) > 0 {
		schema = slices.MaxFunc(dropped, func(a, b *Dropped) int { return cmp.Compare(a.Order, b.Order) }).Table.Schema
	}
	for _, relation := range state.relations {
		if relation.View == nil && relation.Origin != External && relation.Location.Contains(at) {
			schema = relation.Schema
			break
		}
	}
	for _, d := range dropped {
		if d.Table.Schema == schema {
			continue
		}
		if owns, err := c.owns(ctx, d, at); owns || err != nil {
			return d.Table.Schema, err
		}
	}
	return schema, nil
}

// owns reports whether a file is a dropped table's.
func (c *Catalog) owns(ctx context.Context, d *Dropped, file objectstore.Location) (bool, error) {
	if d.parking().folder().Contains(file) {
		return true, nil
	}
	if known, ok := c.knownInventories.Load(d.ID); ok {
		return known.(map[objectstore.Location]bool)[file], nil
	}
	files, err := c.inventories(ctx, []parking{d.parking()})
	if err == nil && d.Stage != leaving {
		c.knownInventories.Store(d.ID, files)
	}
	return files[file], err
}

// withoutAdopted leaves out the files of a dropped table that another engine has made a table of, in the same folder.
func (c *Catalog) withoutAdopted(ctx context.Context, root objectstore.Location, files []objectstore.Location) ([]objectstore.Location, error) {
	if table := c.Cached().TableAt(root); table != nil && table.Origin == Managed {
		return files, nil
	}
	snapshot, err := c.OwnLog(root).Latest(ctx)
	if isAbsence(err) || sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		return files, nil
	}
	if err != nil {
		return nil, err
	}
	adopted := map[objectstore.Location]bool{}
	for _, add := range snapshot.Files.Adds {
		// A path that does not resolve is none of the files.
		data, _ := root.Resolve(add.Path)
		deletions, _ := add.DeletionVector.Location(root)
		adopted[data] = true
		adopted[deletions] = true
	}
	return slices.DeleteFunc(files, func(file objectstore.Location) bool { return adopted[file] }), nil
}
