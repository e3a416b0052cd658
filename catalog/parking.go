package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/parallel"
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
	if err := store.DeleteEmptyFolders(ctx, p.folder()); err != nil {
		return err
	}
	for _, err := range store.List(ctx, p.folder().Parent(), objectstore.ListOptions{}) {
		// Walking through the other parkings would take as long as there are.
		return ignoreAbsence(err)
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
	err := parallel.Each(ctx, len(parkings), parallel.Requests, func(ctx context.Context, i int) (err error) {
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
	files, err := c.listBesideParkings(ctx, own.root)
	if err != nil {
		return nil, err
	}
	parkings := state.parkingsAt(own.root)
	litter, err := c.listUnknownParkings(ctx, own.root, parkings)
	if err != nil {
		return nil, err
	}
	others, err := c.inventories(ctx, slices.DeleteFunc(parkings, func(p parking) bool { return p == own }))
	inLog := own.root.Join(delta.LogFolder).Contains
	return slices.DeleteFunc(append(files, litter...), func(file objectstore.Location) bool { return others[file] || inLog(file) }), err
}

// listBesideParkings skips the parked logs, which can be many times the rest.
func (c *Catalog) listBesideParkings(ctx context.Context, root objectstore.Location) ([]objectstore.Location, error) {
	var files []objectstore.Location
	past := objectstore.PastFolder(LogFolder)
	for _, from := range []string{"", past} {
		for object, err := range c.store.List(ctx, root, objectstore.ListOptions{From: from, Recursive: true}) {
			if err != nil {
				return nil, err
			}
			if path, _ := root.Relative(object.Location); from == "" && path >= LogFolder+"/" {
				break
			}
			files = append(files, object.Location)
		}
	}
	return files, nil
}

// listUnknownParkings returns the files of creations that never committed.
func (c *Catalog) listUnknownParkings(ctx context.Context, root objectstore.Location, known []parking) ([]objectstore.Location, error) {
	folders, err := objectstore.ListAll(ctx, c.store, root.Join(LogFolder), objectstore.ListOptions{})
	if err != nil {
		return nil, ignoreAbsence(err)
	}
	isKnown := map[string]bool{}
	for _, p := range known {
		isKnown[p.id] = true
	}
	var files []objectstore.Location
	for _, folder := range folders {
		if isKnown[folder.Location.Name()] {
			continue
		}
		more, err := listFiles(ctx, c.store, folder.Location)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}
