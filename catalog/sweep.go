package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// abandonedAfter is how long a tombstone is left to whoever wrote it. Two
// sweepers at once could outlast each other, and delete a successor's log.
const abandonedAfter = time.Hour

// sweep deletes the files of the tables just dropped, and of drops that were
// interrupted. A failure leaves the tombstone for a later commit to resume.
func (c *Catalog) sweep(ctx context.Context, state *State, committed []Change) {
	var finished []Change
	for id, buried := range state.tombstones {
		ours := slices.ContainsFunc(committed, func(change Change) bool { return change.bury == buried })
		if (ours || time.Since(buried.droppedAt) > abandonedAfter) && c.deleteTable(ctx, buried) == nil {
			finished = append(finished, Change{forget: id})
		}
	}
	if len(finished) > 0 {
		_, _ = c.append(ctx, finished)
	}
}

const firstCommit = "00000000000000000000.json"

// DamagedID stands for the ID of a table whose log cannot be read, so that it can still be purged.
func DamagedID(root objectstore.Location) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(root.String())).String()
}

func (c *Catalog) deleteTable(ctx context.Context, buried *tombstone) error {
	id, err := c.identify(ctx, buried.location)
	if sqlerr.Is(err, sqlerr.DataCorrupted) {
		id, err = DamagedID(buried.location), nil
	}
	if err != nil || id != buried.tableID {
		return err
	}
	// The second pass takes what writers added during the first. Any later one finds the log gone, and withdraws.
	for pass := range 2 {
		objects, err := objectstore.ListAll(ctx, c.store, buried.location, objectstore.ListOptions{Recursive: true})
		if err != nil {
			return err
		}
		startsLog := func(o objectstore.Object) bool {
			return o.Location == buried.location.Join(deltaLogFolder, firstCommit)
		}
		if len(objects) == 0 || pass > 0 && slices.ContainsFunc(objects, startsLog) {
			break
		}
		if err := c.deleteObjects(ctx, buried.location, objects); err != nil {
			return err
		}
	}
	return c.store.DeleteEmptyFolders(ctx, buried.location)
}

// deleteObjects removes the data and then the log from its newest end, so that
// whatever an interruption leaves still shows the table's ID.
func (c *Catalog) deleteObjects(ctx context.Context, root objectstore.Location, objects []objectstore.Object) error {
	logFolder := root.Join(deltaLogFolder)
	var data, log, sidecars []objectstore.Location
	for _, object := range slices.Backward(objects) {
		switch at := object.Location; {
		case at.Parent() == logFolder:
			log = append(log, at)
		case logFolder.Contains(at):
			sidecars = append(sidecars, at)
		default:
			data = append(data, at)
		}
	}
	if err := c.store.Delete(ctx, data...); err != nil {
		return err
	}
	return c.store.Delete(ctx, append(log, sidecars...)...)
}
