package action

import (
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta/tabledef"
)

// Add makes a data file part of the table. Once in a snapshot it is shared and must not be changed.
type Add struct {
	// Path is URI-encoded, and relative to the table's root or absolute.
	Path string `json:"path"`
	// PartitionValues is keyed by physical column name.
	PartitionValues         PartitionValues   `json:"partitionValues"`
	Size                    int64             `json:"size"`
	ModificationTime        int64             `json:"modificationTime"`
	DataChange              bool              `json:"dataChange"`
	Stats                   string            `json:"stats,omitempty"`
	Tags                    map[string]string `json:"tags,omitempty"`
	DeletionVector          *DeletionVector   `json:"deletionVector,omitempty"`
	BaseRowID               *int64            `json:"baseRowId,omitempty"`
	DefaultRowCommitVersion *int64            `json:"defaultRowCommitVersion,omitempty"`
	ClusteringProvider      string            `json:"clusteringProvider,omitempty"`
	// Draft is the content of a file that is not in the store.
	Draft []byte `json:"-"`

	unparsed *unparsed
}

// Remove returns the action that takes the file out of the table.
func (a *Add) Remove(dataChange bool) *Remove {
	return &Remove{
		Path:                    a.Path,
		DeletionTimestamp:       time.Now().UnixMilli(),
		DataChange:              dataChange,
		ExtendedFileMetadata:    true,
		PartitionValues:         a.PartitionValues,
		Size:                    a.Size,
		Tags:                    a.Tags,
		DeletionVector:          a.DeletionVector,
		BaseRowID:               a.BaseRowID,
		DefaultRowCommitVersion: a.DefaultRowCommitVersion,
		Draft:                   a.Draft,
		unparsed:                a.unparsed.ofTags(),
	}
}

// Remove takes a file out of the table, and stays as a tombstone for VACUUM.
// PartitionValues and Size mean something only with ExtendedFileMetadata.
type Remove struct {
	Path                    string            `json:"path"`
	DeletionTimestamp       int64             `json:"deletionTimestamp"`
	DataChange              bool              `json:"dataChange"`
	ExtendedFileMetadata    bool              `json:"extendedFileMetadata"`
	PartitionValues         PartitionValues   `json:"partitionValues"`
	Size                    int64             `json:"size"`
	Tags                    map[string]string `json:"tags,omitempty"`
	DeletionVector          *DeletionVector   `json:"deletionVector,omitempty"`
	BaseRowID               *int64            `json:"baseRowId,omitempty"`
	DefaultRowCommitVersion *int64            `json:"defaultRowCommitVersion,omitempty"`
	// Stats is named because Spark writes it, and a line with an unknown member is decoded twice.
	Stats passedOver `json:"stats,omitzero"`
	Draft []byte     `json:"-"`
	Lost  LostRows   `json:"-"`

	unparsed *unparsed
}

// LostRows are rows of a removed file that its writer knows to be deleted or updated, and
// not copied to an added file. Equal rows do not show that. The log does not record them.
type LostRows struct {
	All       bool
	Positions *roaring64.Bitmap
}

// CDC names a file of changed rows, under ChangeDataFolder.
type CDC struct {
	Path            string          `json:"path"`
	PartitionValues PartitionValues `json:"partitionValues"`
	Size            int64           `json:"size"`
	DataChange      bool            `json:"dataChange"`
	Draft           []byte          `json:"-"`
}

// ChangeDataFolder holds the files of CDC actions.
const ChangeDataFolder = "_change_data"

// AppTransaction records an application's progress, so that it can retry a load.
type AppTransaction struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated int64  `json:"lastUpdated,omitempty"`
}

// DomainMetadata is the configuration of one named domain.
type DomainMetadata struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

// Actions is the content of one commit, or of one that is being prepared.
// Removes take effect before Adds.
type Actions struct {
	Protocol        *tabledef.Protocol
	Metadata        *tabledef.Metadata
	Adds            []*Add
	Removes         []*Remove
	CDC             []*CDC
	AppTransactions []AppTransaction
	Domains         []DomainMetadata
}

// Empty reports whether committing the actions would change nothing.
func (a Actions) Empty() bool {
	return a.Count() == 0
}

// Count is the number of actions.
func (a Actions) Count() int {
	n := len(a.Adds) + len(a.Removes) + len(a.CDC) + len(a.AppTransactions) + len(a.Domains)
	if a.Protocol != nil {
		n++
	}
	if a.Metadata != nil {
		n++
	}
	return n
}

// ChangesData reports whether any file action adds or removes rows.
func (a Actions) ChangesData() bool {
	return slices.ContainsFunc(a.Adds, func(f *Add) bool { return f.DataChange }) || a.RemovesData()
}

// RemovesData reports whether any rows are removed.
func (a Actions) RemovesData() bool {
	return slices.ContainsFunc(a.Removes, func(f *Remove) bool { return f.DataChange })
}

// Then returns one commit with the effect of a followed by next, and changes neither.
// A file that a adds and next removes appears in neither list.
func (a Actions) Then(next Actions) Actions {
	if next.Protocol != nil {
		a.Protocol = next.Protocol
	}
	if next.Metadata != nil {
		a.Metadata = next.Metadata
	}
	earlierAdds, laterRemoves := cancel(a.Adds, next.Removes)
	laterAdds, earlierRemoves := cancel(next.Adds, a.Removes)
	a.Adds = slices.Concat(earlierAdds, laterAdds)
	a.Removes = slices.Concat(earlierRemoves, laterRemoves)
	a.CDC = slices.Concat(a.CDC, next.CDC)
	a.AppTransactions = lastOfEach(slices.Concat(a.AppTransactions, next.AppTransactions),
		func(t AppTransaction) string { return t.AppID })
	a.Domains = lastOfEach(slices.Concat(a.Domains, next.Domains), func(d DomainMetadata) string { return d.Domain })
	return a
}

// cancel drops each pair of an add and a remove of the same logical file. The remove
// stays if the add changes no data, since that add may restate a file that is committed.
func cancel(adds []*Add, removes []*Remove) ([]*Add, []*Remove) {
	if len(adds) == 0 || len(removes) == 0 {
		return adds, removes
	}
	matched := make(map[fileID]bool, len(removes))
	for _, r := range removes {
		matched[r.id()] = false
	}
	adds = slices.DeleteFunc(slices.Clone(adds), func(a *Add) bool {
		_, removed := matched[a.id()]
		if removed && a.DataChange {
			matched[a.id()] = true
		}
		return removed
	})
	return adds, slices.DeleteFunc(slices.Clone(removes), func(r *Remove) bool { return matched[r.id()] })
}

// lastOfEach keeps the last item for each key, in place.
func lastOfEach[T any](items []T, key func(T) string) []T {
	position := make(map[string]int, len(items))
	kept := items[:0]
	for _, item := range items {
		if i, seen := position[key(item)]; seen {
			kept[i] = item
			continue
		}
		position[key(item)] = len(kept)
		kept = append(kept, item)
	}
	return kept
}

// fileID identifies a logical file: a data file together with its deletion vector.
type fileID struct{ path, deletionVector string }

func (a *Add) id() fileID    { return fileID{CanonicalPath(a.Path), a.DeletionVector.ID()} }
func (r *Remove) id() fileID { return fileID{CanonicalPath(r.Path), r.DeletionVector.ID()} }
