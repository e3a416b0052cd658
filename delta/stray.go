package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/checkpoint"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/objectstore"
)

// A stray is a file that a stalled writer put in the log after its own table had left it. No
// store can refuse such a put, so each of our commits names the table that it follows, and no
// snapshot is built on a stray. Its author takes it back, or else whoever meets it.
const blankOperation = "WITHDRAWN"

// checkLineage refuses steps that do not all belong to the table with the ID, which may be empty.
func (t *Table) checkLineage(id string, steps []logfile.Content) error {
	for i, step := range steps {
		switch {
		case seals(step.Actions) && t.ignoresSeal:
			steps[i].Actions = action.Actions{}
		case seals(step.Actions):
			return t.noTable()
		case step.StraysFrom(id):
			return corrupt("the log of table %q has a commit of another table, whose ID is %s", t.Root, step.Follows)
		case step.Metadata != nil:
			id = step.Metadata.ID
		}
	}
	return nil
}

// HasBeginning reports whether the log has a version 0 or a checkpoint. Without either it is no table.
func (t *Table) HasBeginning(ctx context.Context) (bool, error) { return t.log().HasBeginning(ctx) }

// FirstID returns the table's ID where the log begins, or "" if it has no beginning.
func (t *Table) FirstID(ctx context.Context) (string, error) {
	l, err := t.log().List(ctx, 0, logfile.Newest)
	if err != nil {
		return "", err
	}
	return t.firstID(ctx, l)
}

func (t *Table) firstID(ctx context.Context, l *logfile.Listing) (string, error) {
	if first, ok := l.Commit(0); ok {
		return t.ownerOf(ctx, first)
	}
	if len(l.Checkpoints) == 0 {
		return "", nil
	}
	s, err := t.readCheckpoint(ctx, l.Checkpoints[0])
	if err != nil {
		return "", err
	}
	return s.Metadata.ID, nil
}

// ownerOf returns the ID in the metadata that a commit, checksum or checkpoint holds, if any.
func (t *Table) ownerOf(ctx context.Context, f logfile.File) (string, error) {
	if strings.HasSuffix(f.Location.Name(), ".crc") {
		content, err := objectstore.Get(ctx, t.Store, f.Location)
		return jsontext.Unquote(jsontext.Find(jsontext.Find(string(content), "metadata"), "id")), err
	}
	content, err := checkpoint.ReadFile(ctx, t.log(), f.Object)
	if err != nil || content.Metadata == nil {
		return "", err
	}
	return content.Metadata.ID, nil
}

// Strays is what other tables' writers left in a log.
type Strays struct {
	table *Table
	// commits are the stray versions, and gaps the free ones before the last of them.
	commits, gaps []int64
	others        []objectstore.Location
}

// Empty reports whether there is nothing to evict.
func (s Strays) Empty() bool { return len(s.commits)+len(s.gaps)+len(s.others) == 0 }

// FindStrays reads the whole log.
func (t *Table) FindStrays(ctx context.Context) (Strays, error) {
	strays := Strays{table: t}
	l, err := t.log().List(ctx, 0, logfile.Newest)
	if err != nil || l.Leaving {
		return strays, err
	}
	id, err := t.firstID(ctx, l)
	if err != nil || id == "" {
		return strays, err
	}
	commits, err := parallel.Map(l.Commits, parallel.Requests, func(f logfile.File) (logfile.Content, error) { return t.log().Read(ctx, f.Location) })
	if err != nil {
		return strays, err
	}
	own := []string{"", id}
	lastOwn, last := int64(-1), int64(-1)
	for i, commit := range commits {
		last = l.Commits[i].First
		switch operation, _ := commit.Info.Text("operation"); {
		case commit.StraysFrom(id):
			strays.commits = append(strays.commits, last)
		case seals(commit.Actions):
			return Strays{table: t}, nil
		case commit.Metadata != nil:
			id = commit.Metadata.ID
			own = append(own, id)
			lastOwn = last
		case operation != blankOperation:
			lastOwn = last
		}
	}
	for version := lastOwn + 1; lastOwn >= 0 && version < last; version++ {
		if _, taken := l.Commit(version); !taken {
			strays.gaps = append(strays.gaps, version)
		}
	}
	others := slices.DeleteFunc(slices.Clone(l.All), func(f logfile.File) bool { return t.log().IsCommit(f.Location) })
	owners, _ := parallel.Map(others, parallel.Requests, func(f logfile.File) (string, error) {
		owner, _ := t.ownerOf(ctx, f) // A file that cannot be read proves nothing.
		return owner, nil
	})
	for i, owner := range owners {
		if !slices.Contains(own, owner) {
			strays.others = append(strays.others, others[i].Location)
		}
	}
	return strays, nil
}

// Evict makes the stray commits blank. Deleting one could open a gap under a writer who builds on
// it, so the versions before it are filled instead. No new table may be put at the root meanwhile.
func (s Strays) Evict(ctx context.Context) error {
	t := s.table
	now := time.Now().UnixMilli()
	blank := func(version int64) []byte {
		const layout = `{"commitInfo":{"inCommitTimestamp":%d,"timestamp":%d,"operation":%q,"operationParameters":{},"isBlindAppend":true,"engineInfo":%q}}` + "\n"
		return fmt.Appendf(nil, layout, now+version, now, blankOperation, engineInfo)
	}
	if err := t.Store.Delete(ctx, s.others...); err != nil {
		return err
	}
	for _, version := range s.commits {
		if err := objectstore.Put(ctx, t.Store, t.log().CommitFile(version), blank(version)); err != nil {
			return err
		}
	}
	_, err := parallel.Map(s.gaps, parallel.Requests, func(version int64) (bool, error) { return t.claim(ctx, version, blank(version)) })
	return err
}

// Withdraw takes back a commit that was put after its table had left the log.
// No new table may be put at the root meanwhile.
func (t *Table) Withdraw(ctx context.Context, version int64) error {
	if t.withdrawOrphan(ctx, version) {
		return nil
	}
	strays, err := t.FindStrays(ctx)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return strays.Evict(ctx)
}
