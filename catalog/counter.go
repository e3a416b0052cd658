package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	countersFolder = "sequences"
	trimmedFolder  = "trimmed"
	// countsPerBatch is how many of a counter's files are deleted together.
	countsPerBatch = 256
)

// Counter is the log of a sequence's positions: numbered files, each written by put-if-absent. The values
// between two positions belong to whoever wrote the later one.
//
// Old files are deleted in batches, which a stalled writer could take for free numbers. So a batch first gets a
// marker that stays, and a put counts only if its batch has no marker afterwards.
type Counter struct {
	store  objectstore.Store
	folder objectstore.Location
	origin Position
}

// Count is one entry of a Counter.
type Count struct {
	Position
	// Sets counts the calls of setval so far, each of which ends the use of what was reserved before.
	Sets int64 `json:"sets,omitempty"`
	// ID makes the bytes unique, so that a writer recognises its own.
	ID string `json:"id"`

	version int64
}

// Counter returns the log of a sequence that is not InTable.
func (c *Catalog) Counter(sequence *Sequence) Counter { return NewCounter(c.store, c.folder, sequence) }

// NewCounter returns a sequence's log under a folder.
func NewCounter(store objectstore.Store, folder objectstore.Location, sequence *Sequence) Counter {
	return Counter{store, folder.Join(countersFolder, sequence.Counter), sequence.Origin}
}

func (c Counter) file(version int64) objectstore.Location {
	return c.folder.Join(fileName(version, commitSuffix))
}

func (c Counter) marker(version int64) objectstore.Location {
	return c.folder.Join(trimmedFolder, strconv.FormatInt(version/countsPerBatch, 10))
}

// Latest returns the last entry. It looks no further back than one that is known, which may be the zero Count.
func (c Counter) Latest(ctx context.Context, known Count) (Count, error) {
	for attempt := 0; ; attempt++ {
		count, err := c.latest(ctx, known)
		// The entry that was listed may be trimmed before it is read.
		if !errors.Is(err, objectstore.ErrNotFound) || attempt == 3 {
			return count, err
		}
	}
}

func (c Counter) latest(ctx context.Context, known Count) (Count, error) {
	last := known.version
	for object, err := range c.store.List(ctx, c.folder, objectstore.ListOptions{From: fileName(known.version+1, "")}) {
		if err != nil {
			return Count{}, err
		}
		if version, err := strconv.ParseInt(strings.TrimSuffix(object.Location.Name(), commitSuffix), 10, 64); err == nil {
			last = max(last, version)
		}
	}
	switch last {
	case 0:
		return Count{Position: c.origin}, nil
	case known.version:
		return known, nil
	}
	content, err := objectstore.Get(ctx, c.store, c.file(last))
	if err != nil {
		return Count{}, err
	}
	count := Count{version: last}
	if json.Unmarshal(content, &count) != nil || count.ID == "" {
		return Count{}, sqlerr.New(sqlerr.DataCorrupted, "sequence file %s is damaged", c.file(last))
	}
	return count, nil
}

// Append writes the entry after one, unless somebody else has. After an error the log may have moved, which is a gap.
func (c Counter) Append(ctx context.Context, after Count, at Position, sets int64) (next Count, won bool, err error) {
	next = Count{Position: at, Sets: sets, ID: uuid.NewString(), version: after.version + 1}
	content, err := json.Marshal(next)
	if err != nil {
		return Count{}, false, err
	}
	if outcome, err := (commit.ByPut{Store: c.store, File: c.file}).Commit(ctx, next.version, content); outcome != commit.Won {
		return Count{}, false, err
	}
	if _, err := c.store.Stat(ctx, c.marker(next.version)); !errors.Is(err, objectstore.ErrNotFound) {
		return Count{}, false, err
	}
	if next.version%countsPerBatch == 0 && next.version >= 2*countsPerBatch {
		c.trim(ctx, next.version-2*countsPerBatch)
	}
	return next, true, nil
}

// trim deletes the batch that begins with a version. What a failure leaves behind only takes room.
func (c Counter) trim(ctx context.Context, first int64) {
	if c.store.PutIfAbsent(ctx, c.marker(first), nil) != nil {
		return
	}
	files := make([]objectstore.Location, countsPerBatch)
	for i := range files {
		files[i] = c.file(first + int64(i))
	}
	_ = c.store.Delete(ctx, files...)
}
