package txn

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/objectstore"
)

// NeedToLock needs a principal to have the right to lock a relation or its rows, which is that to change them.
func (n *Names) NeedToLock(ctx context.Context, who Principal, relation *catalog.Relation) error {
	return n.needFor(ctx, who, relation, true)
}

// IsReadOnly reports whether the statement may change only temporary tables.
func (s *scope) IsReadOnly() bool { return s.statement.ReadOnly }

// OthersRows returns a digest of a table's files, without the transaction's own changes.
// It differs if others have changed a row.
func (r *Reader) OthersRows(ctx context.Context, relation *catalog.Relation) (digest uint64, _ error) {
	base, err := r.base(ctx, relation)
	if err != nil {
		return 0, err
	}
	for _, file := range base.Files.Adds {
		digest += xxh3.HashStringSeed(file.Path, uint64(file.DeletionVector.Rows()))
	}
	return digest, nil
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
		r.watches = nil
	}
}
