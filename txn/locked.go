package txn

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

// IsReadOnly reports whether the statement may change only temporary tables.
func (s *scope) IsReadOnly() bool { return s.statement.ReadOnly }

// Committed returns a table without the transaction's own changes.
func (r *Reader) Committed(ctx context.Context, relation *catalog.Relation) (*delta.Snapshot, error) {
	return r.base(ctx, relation)
}

// SameRows reports whether two results of Committed have the same rows, whatever files those were moved to.
func SameRows(ctx context.Context, earlier, later *delta.Snapshot) (bool, error) {
	winners, err := later.Since(ctx, earlier)
	if err != nil {
		return false, err
	}
	// The later one may also have the changes of others who share a commit, which are in no version.
	moves := slices.DeleteFunc(winners, func(w delta.Winner) bool { return w.ChangesData() })
	expected, err := earlier.With(netOf(moves))
	return err == nil && filesDigest(expected) == filesDigest(later), err
}

func filesDigest(table *delta.Snapshot) (digest uint64) {
	for _, file := range table.Files.Adds {
		digest += xxh3.HashStringSeed(file.Path, uint64(file.DeletionVector.Rows()))
	}
	return digest
}

// StopValidating undoes ValidateReads for a table on which a [Check] is to decide.
func (r *Reader) StopValidating(root objectstore.Location) {
	r.watches = slices.DeleteFunc(r.watches, func(watch heldCheck) bool { return watch.root() == root })
}

// HasLocked reports whether ValidateReads is in force.
func (r *Reader) HasLocked() bool { return r.locked }

// unlock undoes ValidateReads.
func (r *Reader) unlock() {
	r.locked = false
	if r.statement.Isolation != Serializable {
		r.forgetWatches()
	}
}
