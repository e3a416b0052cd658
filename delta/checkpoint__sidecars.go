package delta

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

const sidecarFolder = "_sidecars"

// cleanSidecars deletes the sidecars from before the cutoff that no checkpoint names.
func cleanSidecars(ctx context.Context, log tableLog, cutoff time.Time) error {
	files, err := objectstore.ListAll(ctx, log.Store, log.Folder.Join(sidecarFolder), objectstore.ListOptions{})
	if err != nil {
		return err
	}
	unused := map[objectstore.Location]bool{}
	for _, f := range files {
		if !f.IsFolder && f.ModTime.Before(cutoff) {
			unused[f.Location] = true
		}
	}
	if len(unused) == 0 {
		return nil
	}
	l, err := log.list(ctx, 0, newest)
	if err != nil {
		return err
	}
	for _, c := range l.checkpoints {
		content, err := readCheckpointFile(ctx, log, c.parts[0])
		if err != nil {
			return err
		}
		for _, s := range content.sidecars {
			delete(unused, sidecarFile(log, s).Location)
		}
	}
	return log.Store.Delete(ctx, slices.Collect(maps.Keys(unused))...)
}

// sidecarFile finds a sidecar, which is in the table's own folder whatever its path says.
func sidecarFile(log tableLog, s *sidecar) objectstore.Object {
	return objectstore.Object{Location: log.Folder.Join(sidecarFolder, path.Base(canonicalPath(s.Path))), Size: s.SizeInBytes}
}
