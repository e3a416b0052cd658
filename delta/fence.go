package delta

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	// fenceApp, with a catalog's ID after it, is the application of a fence's txn action. Its version
	// is odd while the fence is open, and then holds the fence's own version; after that, the epoch that closed it.
	fenceApp = "deltasql.fence."
	// fenceLifetime postdates that action, so that no engine's checkpoint drops it as expired.
	fenceLifetime = 10 * 365 * 24 * time.Hour
	// maxFenceBytes leaves room, within one action, for the escapes of the text that a fence holds.
	maxFenceBytes = logfile.MaxActionBytes / 2

	fenceOperation   = "PREPARE TRANSACTION"
	releaseOperation = "END TRANSACTION"
)

// Proposal names one attempt to commit a transaction over several tables.
type Proposal struct {
	ID string `json:"id"`
	// Since is the version of the catalog at which the attempt began.
	Since int64 `json:"since"`
	// Patience is how long others are asked to wait for its decision.
	Patience time.Duration `json:"patienceNanos"`
}

// fenceRecord is the member of a fence's commitInfo.
type fenceRecord struct {
	Proposal
	// Commit is the text of the commit that is to follow.
	Commit string `json:"commit"`
}

// Fence is a commit that changes nothing, and holds its table for a transaction until another commit closes it.
type Fence struct {
	Proposal
	Version int64
	Stamp   Stamp
	// Put is the time that its writer states.
	Put  time.Time
	held logfile.Content
}

// Actions are what the transaction does to the table if it commits.
func (f *Fence) Actions() action.Actions { return f.held.Actions }

func fenceAction(catalog string, version int64) action.AppTransaction {
	return action.AppTransaction{AppID: fenceApp + catalog, Version: version}
}

func closesFence(a action.Actions) bool {
	return slices.ContainsFunc(a.AppTransactions, func(t action.AppTransaction) bool { return IsFenceApp(t.AppID) && t.Version%2 == 0 })
}

// IsFenceApp reports whether an application ID is one that only fences may use.
func IsFenceApp(id string) bool { return strings.HasPrefix(id, fenceApp) }

// HasHadFences reports whether any catalog's transactions have fenced the table.
func (s *Snapshot) HasHadFences() bool {
	for id := range s.appTransactions {
		if IsFenceApp(id) {
			return true
		}
	}
	return false
}

// HasOpenFence reports whether any catalog's transaction has a fence on the table.
func (s *Snapshot) HasOpenFence() bool {
	for id, t := range s.appTransactions {
		if IsFenceApp(id) && t.Version%2 != 0 {
			return true
		}
	}
	return false
}

// FenceEpoch is the epoch of the last commit that opened or closed a fence of the catalog's, or 0.
func (s *Snapshot) FenceEpoch(ctx context.Context, catalog string) (int64, error) {
	mark := s.appTransactions[fenceApp+catalog].Version
	if mark%2 == 0 {
		return mark / 2, nil
	}
	info, err := s.fenceInfo(ctx, mark/2)
	stamp, _ := stampIn(info)
	return stamp.Epoch, err
}

func (s *Snapshot) fenceInfo(ctx context.Context, version int64) (action.CommitInfo, error) {
	if version < 0 || version > s.Version {
		return "", s.lostFence(version)
	}
	info, err := s.infoAt(ctx, version)
	if errors.Is(err, objectstore.ErrNotFound) {
		return "", s.lostFence(version)
	}
	return info, err
}

// ErrUnsettled marks a transaction that is committed, but cannot be applied to one of its tables.
var ErrUnsettled = errors.New("has a transaction that cannot be finished")

// Unsettled is the error of a table that stays out of use until its open fence is discarded.
func (s *Snapshot) Unsettled(version int64, reason string) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q %w: %s", s.Table.Root, ErrUnsettled, reason).
		WithDetail("The transaction was prepared here as version %d, which lists its files. Its other tables may have their part already.", version).
		WithHint("FSCK REPAIR TABLE … DISCARD TRANSACTION keeps this table as other engines see it. Then repeat what the transaction did to it.")
}

func (s *Snapshot) lostFence(version int64) error {
	return s.Unsettled(version, "its commit is no longer in the log")
}

// OpenFence returns the fence that a transaction of the catalog has on the table, or nil.
func (s *Snapshot) OpenFence(ctx context.Context, catalog string) (*Fence, error) {
	mark := s.appTransactions[fenceApp+catalog].Version
	if mark%2 == 0 {
		return nil, nil
	}
	fence := &Fence{Version: mark / 2}
	info, err := s.fenceInfo(ctx, fence.Version)
	if err != nil {
		return nil, err
	}
	var record fenceRecord
	if json.Unmarshal([]byte(jsontext.Find(string(info), "deltasqlFence")), &record) != nil {
		return nil, s.lostFence(fence.Version)
	}
	fence.Proposal = record.Proposal
	fence.Stamp, fence.Put = stampIn(info)
	fence.held, err = logfile.Parse(ctx, strings.NewReader(record.Commit), s.Table.log().CommitFile(fence.Version))
	return fence, err
}

// PutFence is PutNext for a fence that holds the transaction, which must have a stamp.
func (s *Snapshot) PutFence(ctx context.Context, proposal Proposal, t Transaction) (Committed, error) {
	if _, err := s.checkCommit(t.Actions); err != nil {
		return Committed{}, err
	}
	description, err := json.Marshal(t.describe(s))
	if err != nil {
		return Committed{}, err
	}
	var held strings.Builder
	if err := action.WriteCommit(&held, description, t.Actions); err != nil {
		return Committed{}, err
	}
	if held.Len() > maxFenceBytes {
		return Committed{}, sqlerr.New(sqlerr.ProgramLimitExceeded,
			"a transaction over several tables may write %d MiB of log to each, and has more for table %q", maxFenceBytes>>20, s.Table.Root).
			WithHint("Change that table in a transaction of its own.")
	}
	fence := Transaction{Stamp: t.Stamp, Operation: Operation{Name: fenceOperation, User: t.Operation.User}}
	fence.Actions.AppTransactions = []action.AppTransaction{fenceAction(t.Stamp.Catalog, 2*(s.Version+1)+1)}
	info := fence.describe(s)
	info.Fence = &fenceRecord{proposal, held.String()}
	return s.putNext(ctx, fence, info)
}

// Publish is PutNext for the transaction of the open fence, with its actions as they apply to this version.
func (s *Snapshot) Publish(ctx context.Context, fence *Fence, actions action.Actions, stamp Stamp) (Committed, error) {
	if actions.Empty() {
		return s.Release(ctx, stamp)
	}
	var info commitInfo
	if err := json.Unmarshal([]byte(fence.held.Info), &info); err != nil {
		return Committed{}, s.Unsettled(fence.Version, err.Error())
	}
	t := closing(stamp)
	t.Actions = actions.Then(t.Actions)
	// Each publisher's bytes differ, so that only one of them thinks that it won.
	info.TxnID = t.describe(s).TxnID
	info.stamp = stamp
	return s.putNext(ctx, t, info)
}

// Release is PutNext for a commit that closes the open fence and changes nothing.
func (s *Snapshot) Release(ctx context.Context, stamp Stamp) (Committed, error) {
	return s.PutNext(ctx, closing(stamp))
}

func closing(stamp Stamp) Transaction {
	t := Transaction{Stamp: stamp, Operation: Operation{Name: releaseOperation}}
	t.Actions.AppTransactions = []action.AppTransaction{fenceAction(stamp.Catalog, 2*stamp.Epoch)}
	return t
}

// Overlaid returns the table as it is once the open fence's transaction is published with these actions.
func (s *Snapshot) Overlaid(fence *Fence, actions action.Actions) (*Snapshot, error) {
	overlaid, err := s.replay([]action.Actions{actions})
	if err != nil {
		return nil, err
	}
	applied := *fence
	applied.held.Actions = actions
	overlaid.overlay = &applied
	return overlaid, nil
}

// IsOverlaid reports whether the snapshot has actions that its version lacks.
func (s *Snapshot) IsOverlaid() bool { return s.overlay != nil }
