package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// parking is a hidden folder under a table's root, with the log of a table that is not
// in place there, and the inventory that tells its data files from the other tables'.
type parking struct {
	root objectstore.Location
	id   string
}

func (p parking) folder() objectstore.Location    { return p.root.Join(LogFolder, p.id) }
func (p parking) log() objectstore.Location       { return p.folder().Join("log") }
func (p parking) inventory() objectstore.Location { return p.folder().Join("files.json") }

// parkingsAt lists those of the dropped and arriving tables of a root.
func (s *State) parkingsAt(root objectstore.Location) []parking {
	var parkings []parking
	for _, d := range s.droppedAt(root) {
		parkings = append(parkings, d.parking())
	}
	if a := s.arrivalAt(root); a != nil {
		parkings = append(parkings, a.parking())
	}
	return parkings
}

func (p parking) writeInventory(ctx context.Context, store objectstore.Store, files []objectstore.Location) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i], _ = p.root.Relative(file)
	}
	content, err := json.Marshal(paths)
	if err != nil {
		return err
	}
	if err := store.PutIfAbsent(ctx, p.inventory(), content); !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	return nil
}

// readInventory returns no files if there is no inventory.
func (p parking) readInventory(ctx context.Context, store objectstore.Store) ([]objectstore.Location, error) {
	content, err := objectstore.Get(ctx, store, p.inventory())
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var paths []string
	damage := json.Unmarshal(content, &paths)
	files := make([]objectstore.Location, len(paths))
	for i, path := range paths {
		files[i] = p.root.Join(path)
	}
	if damage != nil || slices.ContainsFunc(files, func(file objectstore.Location) bool { return !p.root.Contains(file) }) {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the list of files %s is damaged", p.inventory())
	}
	return files, nil
}

// remove deletes the parking itself, and none of the table's data.
func (p parking) remove(ctx context.Context, store objectstore.Store) error {
	files, err := listFiles(ctx, store, p.folder())
	if err != nil {
		return err
	}
	if err := store.Delete(ctx, files...); err != nil {
		return err
	}
	return store.DeleteEmptyFolders(ctx, p.folder().Parent())
}

func listFiles(ctx context.Context, store objectstore.Store, folder objectstore.Location) ([]objectstore.Location, error) {
	var files []objectstore.Location
	for object, err := range store.List(ctx, folder, objectstore.ListOptions{Recursive: true}) {
		if err != nil {
			return nil, err
		}
		files = append(files, object.Location)
	}
	return files, nil
}

// inventories returns the data files of some parked tables.
func (c *Catalog) inventories(ctx context.Context, parkings []parking) (map[objectstore.Location]bool, error) {
	lists := make([][]objectstore.Location, len(parkings))
	err := inParallel(ctx, len(parkings), func(ctx context.Context, i int) (err error) {
		lists[i], err = parkings[i].readInventory(ctx, c.store)
		return err
	})
	files := map[objectstore.Location]bool{}
	for _, file := range slices.Concat(lists...) {
		files[file] = true
	}
	return files, err
}

// FilesKeptAt returns the relative paths, under a root, of the data files of its dropped or arriving tables.
func (c *Catalog) FilesKeptAt(ctx context.Context, root objectstore.Location) ([]string, error) {
	state, err := c.Load(ctx)
	if err != nil {
		return nil, err
	}
	if path, inside := c.warehouse.Real().Relative(root.Real()); inside {
		root = c.warehouse.Join(path)
	}
	files, err := c.inventories(ctx, state.parkingsAt(root))
	var paths []string
	for file := range files {
		path, _ := root.Relative(file)
		paths = append(paths, path)
	}
	return paths, err
}

// filesOf lists what is under the root of a table whose log has just left, and is no other table's.
func (c *Catalog) filesOf(ctx context.Context, state *State, own parking) ([]objectstore.Location, error) {
	files, err := listFiles(ctx, c.store, own.root)
	if err != nil {
		return nil, err
	}
	parkings := state.parkingsAt(own.root)
	others, err := c.inventories(ctx, slices.DeleteFunc(slices.Clone(parkings), func(p parking) bool { return p == own }))
	return slices.DeleteFunc(files, func(file objectstore.Location) bool {
		return others[file] || own.root.Join(delta.LogFolder).Contains(file) ||
			slices.ContainsFunc(parkings, func(p parking) bool { return p.folder().Contains(file) })
	}), err
}
