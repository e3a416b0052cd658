package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

const cleanupTimeout = 30 * time.Second

// Tracker is told of a file before it is written, so that it is deleted unless it is committed.
// Workers may call it concurrently.
type Tracker func(objectstore.Location)

// fileList holds the files that a transaction has written, oldest first.
type fileList struct {
	mu    sync.Mutex
	files []file
}

type file struct {
	store    objectstore.Store
	root, at objectstore.Location
	// committed says that a commit refers to the file, or may.
	committed bool
}

// Tracker returns the tracker for files of a table.
func (s *Session) Tracker(table *Table) Tracker { return s.files.tracker(table.Snapshot.Table) }

func (l *fileList) tracker(table *delta.Table) Tracker {
	return func(at objectstore.Location) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.files = append(l.files, file{store: table.Store, root: table.Root, at: at})
	}
}

func (l *fileList) count() int { return len(l.files) }

// keep spares the files that a commit refers to.
func (l *fileList) keep(root objectstore.Location, actions delta.Actions) {
	referenced := map[objectstore.Location]bool{}
	resolved := true
	note := func(at objectstore.Location, err error) {
		referenced[at], resolved = true, resolved && err == nil
	}
	for _, add := range actions.Adds {
		note(root.Resolve(add.Path))
		note(add.DeletionVector.Location(root))
	}
	for _, change := range actions.CDC {
		note(root.Resolve(change.Path))
	}
	l.mark(root, func(at objectstore.Location) bool { return referenced[at] || !resolved })
}

func (l *fileList) mark(root objectstore.Location, committed func(objectstore.Location) bool) {
	for i, f := range l.files {
		if f.root == root {
			l.files[i].committed = committed(f.at)
		}
	}
}

// discardFrom deletes the uncommitted files from a position on. What it cannot delete is left to VACUUM.
func (l *fileList) discardFrom(ctx context.Context, position int) {
	doomed := l.files[position:]
	if len(doomed) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	locations, stores := map[objectstore.Location][]objectstore.Location{}, map[objectstore.Location]objectstore.Store{}
	for _, f := range doomed {
		if !f.committed {
			locations[f.root], stores[f.root] = append(locations[f.root], f.at), f.store
		}
	}
	for root, store := range stores {
		_ = store.Delete(ctx, locations[root]...)
	}
	l.files = slices.Delete(l.files, position, len(l.files))
}
