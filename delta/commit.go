package delta

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const maxCommitAttempts = 1000

// Committed is the outcome of a commit that is durable.
type Committed struct {
	Version int64
	// Warning is a failure to write the checkpoint or clean the log, which a later commit makes good.
	Warning error
}

// Commit makes a transaction the table's next version. The receiver is the snapshot that it
// read, without uncommitted actions.
//
// An error with SQLSTATE 40001 wraps a Conflict. After 08007 the commit may or may not have
// happened, so its files must stay. After any other error it has not.
func (s *Snapshot) Commit(ctx context.Context, t Transaction) (Committed, error) {
	target, err := s.checkCommit(t.Actions)
	if err != nil {
		return Committed{}, err
	}
	c := pendingCommit{Transaction: t, previous: s, target: target, info: t.describe(s, uuid.NewString())}
	for attempt := range maxCommitAttempts {
		listed := time.Now()
		if err := c.catchUp(ctx); err != nil {
			return Committed{}, err
		}
		content, err := c.encode(ctx)
		if err != nil {
			return Committed{}, c.unlessGone(err)
		}
		version := c.previous.Version + 1
		won, err := s.Table.claim(ctx, version, content)
		if err != nil {
			return Committed{}, c.unlessGone(err)
		}
		if won {
			if err := c.confirm(ctx, content, time.Since(listed)); err != nil {
				return Committed{}, err
			}
			warning := s.afterCommit(ctx, version, c.target.Properties())
			if errors.Is(warning, objectstore.ErrNotFound) || errors.Is(warning, ErrNoTable) {
				// The table has been dropped, and needs no checkpoint.
				warning = nil
			}
			return Committed{version, warning}, nil
		}
		if err := commit.BackOff(ctx, attempt); err != nil {
			return Committed{}, err
		}
	}
	return Committed{}, s.Table.conflict(TooManyWriters, c.previous.Version)
}

// checkCommit returns the definition that the table has after the actions, if they may be written.
func (s *Snapshot) checkCommit(a action.Actions) (*Snapshot, error) {
	if err := s.CheckWritable(); err != nil {
		return nil, err
	}
	target := s
	if a.Protocol != nil || a.Metadata != nil || !s.Exists() {
		target = s.Table.Empty()
		target.Protocol, target.Metadata = s.Protocol, s.Metadata
		target.applyTableActions(action.Actions{Protocol: a.Protocol, Metadata: a.Metadata})
		if err := target.interpret(); err != nil {
			return nil, err
		}
	}
	if a.RemovesData() && s.AppendOnly() && target.AppendOnly() {
		return nil, s.CheckRemovable()
	}
	return target, cmp.Or(target.CheckWritable(), target.checkMirrors(a), s.checkLayoutChange(target.Protocol, target.Metadata.PartitionColumns))
}

// pendingCommit holds a transaction while it looks for a free version.
type pendingCommit struct {
	Transaction
	// previous is the latest version that is known not to conflict. Its files are not kept up.
	previous *Snapshot
	// target has the protocol and metadata of the version being written.
	target *Snapshot
	info   commitInfo
	// winners are the commits since the version that was read.
	winners []logfile.Content
	// checksum goes with the content that was last encoded.
	checksum *checksum
}

// catchUp checks the commits of others. It runs before the first attempt too: in a log that
// was cleaned or replaced, the version after the one that was read is free but wrong.
func (c *pendingCommit) catchUp(ctx context.Context) error {
	table := c.previous.Table
	l, err := table.log().List(ctx, c.previous.Version, logfile.Newest)
	switch {
	case err != nil:
		return c.unlessGone(err)
	case c.previous.Version < 0 && l.LastVersion() >= 0:
		return table.conflict(TableCreated, 0)
	case c.previous.Version >= 0 && !c.previous.endsIn(l):
		return table.conflict(TableReplaced, c.previous.Version)
	case l.LastVersion() == c.previous.Version:
		return nil
	}
	winners, err := table.log().ReadCommits(ctx, c.previous.Version+1, l.LastVersion())
	if err != nil {
		return c.unlessGone(err)
	}
	return c.rebase(winners, l)
}

// unlessGone makes a conflict of the error for a part of the log that has vanished.
func (c *pendingCommit) unlessGone(err error) error {
	if errors.Is(err, objectstore.ErrNotFound) {
		return c.previous.Table.conflict(TableReplaced, c.previous.Version)
	}
	return err
}

func (c *pendingCommit) rebase(winners []logfile.Content, l *logfile.Listing) error {
	next := *c.previous
	next.appTransactions = map[string]action.AppTransaction{}
	next.domains = next.Domains()
	checker := newConflictChecker(c.Transaction, c.previous, c.info.IsolationLevel)
	for _, winner := range winners {
		next.Version++
		conflict, err := checker.check(winner)
		if err != nil {
			return err
		}
		if conflict != "" {
			return next.Table.conflict(conflict, next.Version)
		}
		next.applyTableActions(winner.Actions)
	}
	next.anchor = l.Anchor()
	c.winners = append(c.winners, winners...)
	if err := next.Protocol.CheckReadable(); err != nil {
		return err
	}
	target, err := next.checkCommit(c.Actions)
	c.previous, c.target = &next, target
	return err
}

// encode fills in what depends on the version, and returns the commit file.
func (c *pendingCommit) encode(ctx context.Context) ([]byte, error) {
	actions, info := c.Actions, c.info
	info.Timestamp = time.Now().UnixMilli()
	info.Tags = map[string]string{}
	if c.target.inCommitTimestamps() {
		floor, err := c.previous.commitMillis(ctx)
		if err != nil {
			return nil, err
		}
		info.Timestamp = max(info.Timestamp, floor+1)
		info.InCommitTimestamp = info.Timestamp
	}
	if actions.Metadata != nil {
		actions.Metadata = c.stampMetadata(info.InCommitTimestamp)
	}
	if c.target.Protocol.Has(tabledef.FeatureRowTracking) && !c.target.Properties().Bool(tabledef.PropRowTrackingSuspended) {
		var err error
		if actions, err = assignRowIDs(actions, c.previous); err != nil {
			return nil, err
		}
		if _, _, preserved := c.target.RowTrackingColumns(); preserved {
			info.Tags["delta.rowTracking.preserved"] = "true"
		}
	}
	actions.AppTransactions = slices.Clone(actions.AppTransactions)
	for i := range actions.AppTransactions {
		actions.AppTransactions[i].LastUpdated = info.Timestamp
	}
	info.Tags[logfile.TagActionCount] = strconv.Itoa(actions.Count())
	c.checksum = c.checksumOf(actions, info)
	description, err := json.Marshal(info)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = action.WriteCommit(&content, description, actions)
	return content.Bytes(), err
}

// stampMetadata keeps the properties that say since when commits state their time true of this log.
func (c *pendingCommit) stampMetadata(timestamp int64) *tabledef.Metadata {
	metadata := c.Actions.Metadata.Clone()
	since := map[string]int64{tabledef.PropTimestampsFromVersion: c.previous.Version + 1, tabledef.PropTimestampsFromTime: timestamp}
	for key, now := range since {
		delete(metadata.Configuration, key)
		switch earlier, recorded := c.previous.Properties()[key]; {
		case !c.target.inCommitTimestamps() || c.previous.Version < 0:
		case !c.previous.inCommitTimestamps():
			metadata.Configuration[key] = strconv.FormatInt(now, 10)
		case recorded:
			metadata.Configuration[key] = earlier
		}
	}
	return metadata
}

// commitMillis is the time of the snapshot's own commit.
func (s *Snapshot) commitMillis(ctx context.Context) (int64, error) {
	if s.inCommitTimestamps() {
		info, err := s.Table.log().ReadCommitInfo(ctx, s.Table.log().CommitFile(s.Version))
		if stamp, ok := info.InCommitTimestamp(); ok || err != nil {
			return stamp.UnixMilli(), err
		}
	}
	return s.anchor.ModTime.UnixMilli(), nil
}

// committer is what decides who gets each version of the table.
func (t *Table) committer() commit.Committer {
	return commit.ByPut{Store: t.Store, File: t.log().CommitFile}
}

// claim tries to make content a version.
func (t *Table) claim(ctx context.Context, version int64, content []byte) (won bool, err error) {
	outcome, err := t.committer().Commit(ctx, version, content)
	if outcome == commit.Unknown {
		return false, t.unknownOutcome(version, err.Error())
	}
	return outcome == commit.Won, err
}

func (t *Table) unknownOutcome(version int64, reason string) error {
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "it is not known whether version %d of table %q was committed: %s", version, t.Root, reason).
		WithHint("Look for the commit in DESCRIBE HISTORY before running the statement again.")
}

// afterCommit writes a checkpoint and cleans the log when a version after s calls for it.
func (s *Snapshot) afterCommit(ctx context.Context, version int64, properties tabledef.Properties) error {
	interval := properties.Integer(tabledef.PropCheckpointInterval, defaultCheckpointInterval)
	if version == 0 || version%max(interval, 1) != 0 {
		return nil
	}
	l, err := s.Table.log().List(ctx, s.Version, version)
	if err != nil || !s.endsIn(l) {
		return err
	}
	committed, err := s.Table.advance(ctx, s, l)
	if err != nil {
		return err
	}
	written := committed.Checkpoint(ctx)
	if kept, err := committed.keepsCheckpoint(ctx); !kept {
		return err
	}
	if written != nil {
		return written
	}
	return committed.CleanLog(ctx, time.Now())
}
