package delta

import (
	"maps"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
)

// replay returns the state after some commits, oldest first. Version and anchor are the caller's to set.
func (s *Snapshot) replay(commits []action.Actions) (*Snapshot, error) {
	next := *s
	if slices.ContainsFunc(commits, func(a action.Actions) bool { return len(a.AppTransactions) > 0 }) {
		next.appTransactions = maps.Clone(s.appTransactions)
	}
	if slices.ContainsFunc(commits, func(a action.Actions) bool { return len(a.Domains) > 0 }) {
		next.domains = maps.Clone(s.domains)
	}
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
	step := s.Files.stepOf(changes)
	next.fileActions += int64(len(step.added) + len(step.removes))
	next.totals = s.totals.after(step)
	next.Files = next.FilesOf(nil)
	next.Files.succeed(s.Files, step)
	if !redefined || s.Marks() != nil && s.Mapping == next.Mapping && s.hasColumns(next.Schema) {
		next.Files.inherit(s.Files, step.dropped)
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
