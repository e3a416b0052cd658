package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// A session's temporary sequences and functions are in every state that it sees, and in no commit.

// StateOf is State for questions about one schema's objects. Those about the temporary one need no request.
func (n *Names) StateOf(ctx context.Context, schema string) (*catalog.State, error) {
	if schema == TemporarySchema && n.state == nil {
		return catalog.EmptyState().WithTemporary(n.work.temporaryObjects), nil
	}
	return n.State(ctx)
}

// keepTemporary takes the changes of temporary objects out of some that have led to a state, and returns the rest.
func (s *staging) keepTemporary(state *catalog.State, changes []catalog.Change) ([]catalog.Change, error) {
	lasting := slices.DeleteFunc(slices.Clone(changes), catalog.Change.IsTemporary)
	for _, change := range lasting {
		for _, id := range change.Needs() {
			if needed := state.ObjectByID(id); needed != nil && needed.Schema == TemporarySchema {
				return nil, sqlerr.Unsupported("a lasting definition that needs the temporary %s", needed)
			}
		}
	}
	if len(lasting) < len(changes) {
		s.work.temporaryObjects = state.ObjectsIn(TemporarySchema)
	}
	return lasting, nil
}

// withoutOrphans drops the sequences whose temporary table has gone with its transaction.
func withoutOrphans(objects []*catalog.Object, tables map[string]temporaryRelation) []*catalog.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *catalog.Object) bool {
		return o.Sequence != nil && o.Sequence.OwnedBy != nil && tables[o.Sequence.OwnedBy.Table.Name].Relation == nil
	})
}
