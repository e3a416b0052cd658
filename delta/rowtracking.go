package delta

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

const rowTrackingDomain = "delta.rowTracking"

// RowTrackingColumns names the hidden Parquet columns in which a rewrite must preserve each
// row's ID and commit version. Where they are NULL, a row's ID is its file's BaseRowID plus
// its position, and its version is the file's DefaultRowCommitVersion.
func (s *Snapshot) RowTrackingColumns() (rowID, commitVersion string, enabled bool) {
	p := s.Properties()
	rowID, commitVersion = p[tabledef.PropRowIDColumn], p[tabledef.PropRowCommitVersionColumn]
	return rowID, commitVersion, s.enabled(tabledef.FeatureRowTracking, tabledef.PropRowTracking) && rowID != "" && commitVersion != ""
}

// filesWithoutRowIDs adds such files again, so that the commit numbers their rows.
func (s *Snapshot) filesWithoutRowIDs() []*action.Add {
	var adds []*action.Add
	for _, file := range s.Files.Adds {
		if file.BaseRowID == nil {
			again := *file
			again.DataChange = false
			adds = append(adds, &again)
		}
	}
	return adds
}

// assignRowIDs numbers the rows of added files from the high-water mark of the version
// before the commit. It copies what it changes, so that a lost attempt leaves no trace.
func assignRowIDs(actions action.Actions, previous *Snapshot) (action.Actions, error) {
	mark, err := strconv.ParseInt(jsontext.Find(previous.domains[rowTrackingDomain], "rowIdHighWaterMark"), 10, 64)
	if err != nil {
		mark = -1
	}
	oldMark, version := mark, previous.Version+1
	for _, add := range actions.Adds {
		if rows, known := add.NumRecords(); known && add.BaseRowID != nil {
			mark = max(mark, *add.BaseRowID+rows-1)
		}
	}
	actions.Adds = slices.Clone(actions.Adds)
	for i, add := range actions.Adds {
		numbered := *add
		if add.BaseRowID == nil {
			rows, known := add.NumRecords()
			if !known {
				return action.Actions{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
					"row tracking needs the row count of file %q, which has no statistics", add.Path)
			}
			numbered.BaseRowID = new(mark + 1)
			mark += rows
		}
		if add.DefaultRowCommitVersion == nil {
			numbered.DefaultRowCommitVersion = &version
		}
		actions.Adds[i] = &numbered
	}
	if mark != oldMark {
		others := logjson.Besides(previous.domains[rowTrackingDomain], "rowIdHighWaterMark")
		configuration := string(others.CloseObject(fmt.Appendf(nil, `{"rowIdHighWaterMark":%d`, mark)))
		actions = actions.Then(action.Actions{Domains: []action.DomainMetadata{{Domain: rowTrackingDomain, Configuration: configuration}}})
	}
	return actions, nil
}
