package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// totals sums up a table's live files.
type totals struct{ files, bytes, deletionVectors, deletedRows int64 }

func (t totals) plus(adds []*action.Add) totals {
	t.files += int64(len(adds))
	for _, add := range adds {
		t.bytes += add.Size
		if add.DeletionVector != nil {
			t.deletionVectors++
			t.deletedRows += add.DeletionVector.Cardinality
		}
	}
	return t
}

func (t totals) after(step fileStep) totals {
	gone := totals{}.plus(step.gone)
	t.files -= gone.files
	t.bytes -= gone.bytes
	t.deletionVectors -= gone.deletionVectors
	t.deletedRows -= gone.deletedRows
	return t.plus(step.added)
}

// checksum is the content of <version>.crc: the state that the log must lead to.
// It is written after its commit, so a version may lack one.
type checksum struct {
	TxnID              string             `json:"txnId,omitempty"`
	TableSizeBytes     *int64             `json:"tableSizeBytes"`
	NumFiles           *int64             `json:"numFiles"`
	NumDeletedRecords  *int64             `json:"numDeletedRecordsOpt,omitempty"`
	NumDeletionVectors *int64             `json:"numDeletionVectorsOpt,omitempty"`
	NumMetadata        int64              `json:"numMetadata"`
	NumProtocol        int64              `json:"numProtocol"`
	InCommitTimestamp  int64              `json:"inCommitTimestampOpt,omitempty"`
	Metadata           *tabledef.Metadata `json:"metadata"`
	Protocol           *tabledef.Protocol `json:"protocol"`
}

// readChecksum returns nil for a file that is gone or is no checksum, as a power cut can leave it.
func (t *Table) readChecksum(ctx context.Context, version int64) (*checksum, error) {
	at := t.log().ChecksumFile(version)
	reader, err := t.Store.Open(ctx, at)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(io.LimitReader(reader, logfile.MaxActionBytes))
	if err != nil {
		return nil, objectstore.Failure("read", at, err)
	}
	var sum checksum
	if json.Unmarshal(content, &sum) != nil || !sum.valid() {
		return nil, nil
	}
	return &sum, nil
}

// valid reports whether a checksum keeps the protocol's rules, without which it proves nothing:
// it has its counts, and a timestamp only if its own metadata enables in-commit timestamps.
func (c *checksum) valid() bool {
	strayTimestamp := c.InCommitTimestamp != 0 && c.Metadata != nil && !c.Metadata.Configuration.Bool(tabledef.PropInCommitTimestamps)
	return c.NumFiles != nil && c.TableSizeBytes != nil && !strayTimestamp
}

// isOf is false of what a dropped table left in the folder.
func (c *checksum) isOf(table *tabledef.Metadata) bool {
	return c != nil && (c.Metadata == nil || c.Metadata.ID == table.ID)
}

// verify compares the state at a version with its checksum.
// The protocol and metadata are in doubt if a checkpoint gave them, or a commit that may be cut could have.
func (c *checksum) verify(s *Snapshot, version int64, definitionInDoubt bool) error {
	mismatch := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.DataCorrupted, "the log of table %q is damaged: version %d does not match its checksum file", s.Table.Root, version).
			WithDetail(format, args...).
			WithHint("Restore the log from a copy. To accept it as it is, delete %q.", s.Table.log().ChecksumFile(version))
	}
	switch {
	case !c.isOf(s.Metadata):
	case *c.NumFiles != s.totals.files || *c.TableSizeBytes != s.totals.bytes:
		return mismatch("The log gives %d files of %d bytes, and the checksum %d of %d.", s.totals.files, s.totals.bytes, *c.NumFiles, *c.TableSizeBytes)
	case c.NumDeletedRecords != nil && *c.NumDeletedRecords != s.totals.deletedRows:
		return mismatch("The log gives %d deleted rows, and the checksum %d.", s.totals.deletedRows, *c.NumDeletedRecords)
	case !definitionInDoubt:
	case c.Protocol != nil && !c.Protocol.Equal(s.Protocol):
		return mismatch("The protocols differ.")
	case c.Metadata != nil && !c.Metadata.DefinesSame(s.Metadata):
		return mismatch("The schemas, partition columns or properties differ.")
	}
	return nil
}

// checkNoneLost refuses a log in which a checksum has outlived its commit.
func (s *Snapshot) checkNoneLost(ctx context.Context, l *logfile.Listing) error {
	next := s.Version + 1
	if !l.HasChecksum(next) {
		return nil
	}
	sum, err := s.Table.readChecksum(ctx, next)
	if err != nil || !sum.isOf(s.Metadata) {
		return err
	}
	// A listing may miss a file that is written meanwhile, and see the one after it.
	if _, err := s.Table.Store.Stat(ctx, s.Table.log().CommitFile(next)); !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	return sqlerr.New(sqlerr.DataCorrupted, "the log of table %q %w: commit %d is missing, although it has a checksum file", s.Table.Root, errGap, next).
		WithHint("Restore the log from a copy. To accept it as it is, delete %q.", s.Table.log().ChecksumFile(next))
}

// totalsAfter sums up the files after the transaction.
func (c *pendingCommit) totalsAfter() totals {
	changes := action.Reconcile([]action.Actions{c.Actions})
	return c.previous.totals.after(c.previous.Files.stepOf(changes))
}

// checksumOf describes the table after the actions, as they are encoded.
func (c *pendingCommit) checksumOf(actions action.Actions, info commitInfo) *checksum {
	sum := c.totalsAfter()
	after := &checksum{
		TxnID: info.TxnID, TableSizeBytes: &sum.bytes, NumFiles: &sum.files, NumMetadata: 1, NumProtocol: 1, InCommitTimestamp: info.InCommitTimestamp,
		Metadata: cmp.Or(actions.Metadata, c.target.Metadata).Clone(), Protocol: new(c.target.Protocol.Normalized()),
	}
	if c.target.Protocol.Has(tabledef.FeatureDeletionVectors) {
		after.NumDeletionVectors, after.NumDeletedRecords = &sum.deletionVectors, &sum.deletedRows
	}
	return after
}

// confirm checks the commit that was just put, and writes its checksum during the same round trip.
func (c *pendingCommit) confirm(ctx context.Context, content []byte) error {
	var writing sync.WaitGroup
	defer writing.Wait()
	if c.checksum != nil {
		writing.Go(func() {
			_ = c.previous.Table.writeChecksum(context.WithoutCancel(ctx), c.previous.Version+1, c.checksum)
		})
	}
	anchor, err := c.previous.checkSuccessor(ctx, content, &writing)
	if err == nil && anchor != nil {
		c.previous.cacheSuccessor(c.written, *anchor)
	}
	return err
}

// writeChecksum replaces only another table's, whose metadata Spark would take for this one's.
func (t *Table) writeChecksum(ctx context.Context, version int64, sum *checksum) (err error) {
	defer sqlerr.Recover(&err)
	content, err := logjson.MarshalLine(sum)
	if err != nil {
		return err
	}
	at := t.log().ChecksumFile(version)
	if err := t.Store.PutHint(ctx, at, content); !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	existing, err := t.readChecksum(ctx, version)
	if existing == nil || existing.isOf(sum.Metadata) {
		return err
	}
	if err := t.Store.Delete(ctx, at); err != nil {
		return err
	}
	return t.Store.PutHint(ctx, at, content)
}
