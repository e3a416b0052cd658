package delta

import (
	"maps"

	"github.com/deltasql/deltasql/delta/action"
)

// replay returns the state after some commits, oldest first. Version and anchor are the caller's to set.
func (s *Snapshot) replay(commits []action.Actions) (*Snapshot, error) {
	next := *s
	next.appTransactions, next.domains = maps.Clone(s.appTransactions), maps.Clone(s.domains)
	redefined := s.Schema == nil
	for _, commit := range commits {
		next.applyTableActions(commit)
		redefined = redefined || commit.Protocol != nil || commit.Metadata != nil
	}
	if redefined {
		if err := next.interpret(); err != nil {
			return nil, err
		}
	}
	changes := action.Reconcile(commits)
	if changes.Empty() && !redefined {
		return &next, nil
	}
	adds, kept := changes.ApplyToFiles(s.Files.Adds)
	next.Files = next.FilesOf(adds)
	next.Tombstones = changes.ApplyToTombstones(s.Tombstones)
	next.totals = totals{}.plus(adds)
	if !redefined {
		next.Files.inherit(s.Files, kept)
	}
	return &next, nil
}

// applyTableActions applies all but the file actions, in place.
func (s *Snapshot) applyTableActions(a action.Actions) {
	if a.Protocol != nil {
		s.Protocol = *a.Protocol
	}
	if a.Metadata != nil {
		s.Metadata = a.Metadata
	}
	for _, t := range a.AppTransactions {
		s.appTransactions[t.AppID] = t
	}
	for _, d := range a.Domains {
		if d.Removed {
			delete(s.domains, d.Domain)
		} else {
			s.domains[d.Domain] = d.Configuration
		}
	}
}
