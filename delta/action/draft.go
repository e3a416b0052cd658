package action

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// A draft is a data file, a change file or a deletion vector that exists only in the memory of
// a transaction. Snapshots and scans take it as any other, on any table. No log may name one.

const storedNowhere = "draft "

// NewDraftVector returns a vector of all the deleted rows of a file, those of its
// earlier vector included. The bitmap must not be changed afterwards.
func NewDraftVector(rows *roaring64.Bitmap) *DeletionVector {
	return &DeletionVector{StorageType: storedNowhere, PathOrInlineDV: uuid.NewString(), Cardinality: int64(rows.GetCardinality()), draft: rows}
}

// IsDraft reports whether the vector, which may be nil, is only in memory.
func (d *DeletionVector) IsDraft() bool { return d != nil && d.draft != nil }

// DraftRows returns the positions of a draft, which must not be changed.
func (d *DeletionVector) DraftRows() *roaring64.Bitmap { return d.draft }

// HasDraft reports whether the file or its deletion vector is only in memory.
func (a *Add) HasDraft() bool { return a.Draft != nil || a.DeletionVector.IsDraft() }

// HasDraft reports whether the file or its deletion vector was only in memory.
func (r *Remove) HasDraft() bool { return r.Draft != nil || r.DeletionVector.IsDraft() }

// HasDraft reports whether the file is only in memory.
func (c *CDC) HasDraft() bool { return c.Draft != nil }

// HasDrafts reports whether any action names a draft.
func (a Actions) HasDrafts() bool {
	return slices.ContainsFunc(a.Adds, (*Add).HasDraft) || slices.ContainsFunc(a.Removes, (*Remove).HasDraft) ||
		slices.ContainsFunc(a.CDC, (*CDC).HasDraft)
}

// DraftSize counts the added data files that are drafts, and the memory that all added drafts take.
func (a Actions) DraftSize() (files, bytes int) {
	for _, add := range a.Adds {
		if add.Draft != nil {
			files++
			bytes += len(add.Draft)
		}
		if add.DeletionVector.IsDraft() {
			bytes += int(add.DeletionVector.draft.GetSizeInBytes())
		}
	}
	for _, change := range a.CDC {
		bytes += len(change.Draft)
	}
	return files, bytes
}

func errDraft() error {
	return sqlerr.New(sqlerr.InternalError, "a commit names a file or a deletion vector that was never written")
}
