package catalog

import (
	"context"
	"math/bits"
	"strconv"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/objectstore"
)

const (
	checkpointSuffix   = ".checkpoint.json"
	checkpointInterval = 20
	// entriesPerInterval is the size of state from which checkpoints are spaced in proportion to it.
	entriesPerInterval = 500
	keptCheckpoints    = 2
	// hintFolder has an empty file for each checkpoint, so that none has to be looked for among the commits.
	hintFolder = "checkpoints"
)

func (c *Catalog) hintFile(version int64) objectstore.Location {
	return c.folder.Join(hintFolder, fileName(version, ""))
}

// checkpointHints returns the versions that should have a checkpoint, in ascending order.
func (c *Catalog) checkpointHints(ctx context.Context) ([]int64, error) {
	files, err := objectstore.ListAll(ctx, c.store, c.folder.Join(hintFolder), objectstore.ListOptions{})
	var versions []int64
	for _, file := range files {
		if version, err := strconv.ParseInt(file.Location.Name(), 10, 64); err == nil {
			versions = append(versions, version)
		}
	}
	return versions, err
}

// checkpoint only shortens later loads, so its failure is not the commit's.
func (c *Catalog) checkpoint(ctx context.Context, state *State) {
	entries := len(state.schemas) + len(state.relations) + len(state.objects) + len(state.dropped) + len(state.clones)
	interval := int64(checkpointInterval) << bits.Len(uint(entries/entriesPerInterval))
	if state.version%interval != 0 {
		return
	}
	content, err := c.encode(record{ID: uuid.NewString(), Moves: &state.moves}, state.rebuild())
	if err != nil || c.store.PutIfAbsent(ctx, c.file(state.version, checkpointSuffix), content) != nil {
		return
	}
	if c.store.PutIfAbsent(ctx, c.hintFile(state.version), nil) != nil {
		return
	}
	hints, _ := c.checkpointHints(ctx)
	var outdated []objectstore.Location
	for _, version := range hints[:max(len(hints)-keptCheckpoints, 0)] {
		outdated = append(outdated, c.file(version, checkpointSuffix), c.hintFile(version))
	}
	_ = c.store.Delete(ctx, outdated...)
}
