package checkpoint

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/objectstore"
)

const sidecarFolder = "_sidecars"

// CleanSidecars deletes the sidecars from before the cutoff that no checkpoint names.
func CleanSidecars(ctx context.Context, log logfile.Log, cutoff time.Time) error {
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
	l, err := log.List(ctx, 0, logfile.Newest)
	if err != nil {
		return err
	}
	for _, c := range l.Checkpoints {
		content, err := ReadFile(ctx, log, c.Parts[0])
		if err != nil {
			return err
		}
		for _, s := range content.Sidecars {
			delete(unused, sidecarFile(log, s).Location)
		}
	}
	return log.Store.Delete(ctx, slices.Collect(maps.Keys(unused))...)
}

// sidecarFile finds a sidecar, which is in the table's own folder whatever its path says.
func sidecarFile(log logfile.Log, s *action.Sidecar) objectstore.Object {
	return objectstore.Object{Location: log.Folder.Join(sidecarFolder, path.Base(action.CanonicalPath(s.Path))), Size: s.SizeInBytes}
}
