package delta

import (
	"context"

	"github.com/deltasql/deltasql/delta/action"
)

// AppendedSince returns the files that the commits after a version added without removing any. The table may have lost some since.
func (s *Snapshot) AppendedSince(ctx context.Context, version int64) ([]*action.Add, error) {
	commits, err := s.Table.log().ReadCommits(ctx, version+1, s.Version)
	if err != nil {
		return nil, err
	}
	var appended []*action.Add
	for _, commit := range commits {
		if len(commit.Removes) == 0 && commit.ChangesData() {
			appended = append(appended, commit.Adds...)
		}
	}
	return appended, nil
}
