package catalog

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/objectstore"
)

const maxRememberedMoves = 256

// moveHistory says which of the log's last entries brought a table to a folder, or took one away.
type moveHistory struct {
	// After is the version after which Versions is complete.
	After    int64   `json:"after"`
	Versions []int64 `json:"versions"`
}

func (c Change) movesTable() bool {
	return c.arrival != nil || c.dropped != nil && c.dropped.Stage == leaving
}

func (h moveHistory) then(version int64, changes []Change) moveHistory {
	if !slices.ContainsFunc(changes, Change.movesTable) {
		return h
	}
	if len(h.Versions) >= maxRememberedMoves {
		h = moveHistory{h.Versions[0], h.Versions[1:]}
	}
	h.Versions = append(slices.Clip(h.Versions), version)
	return h
}

// rootsUsed returns the folders that a table came to, or left, after a version of the catalog and up to a state.
func (c *Catalog) rootsUsed(ctx context.Context, since int64, latest *State) (map[objectstore.Location]bool, error) {
	var versions []int64
	for version := since + 1; version <= latest.moves.After; version++ {
		versions = append(versions, version)
	}
	first, _ := slices.BinarySearch(latest.moves.Versions, since+1)
	versions = append(versions, latest.moves.Versions[first:]...)
	entries := make([]entry, len(versions))
	err := parallel.Each(ctx, len(versions), parallel.Requests, func(ctx context.Context, i int) (err error) {
		entries[i], err = c.read(ctx, c.commitFile(versions[i]))
		return err
	})
	used := map[objectstore.Location]bool{}
	for _, entry := range entries {
		for _, change := range entry.changes {
			if change.movesTable() {
				used[*change.location()] = true
			}
		}
	}
	return used, err
}
