package txn

import (
	"context"
	"iter"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/vector"
)

// Held is the rows that a transaction has added to a table, and that are in no file. The zero Held has none.
type Held struct{ rows *pendingRows }

// IsEmpty reports whether there are no rows.
func (h Held) IsEmpty() bool { return h.rows == nil }

// Len counts the statements that added the rows.
func (h Held) Len() int {
	if h.rows == nil {
		return 0
	}
	return h.rows.earlierCount + 1
}

// Notes is where a reader may keep what it has worked out. It lasts as long as the first statement's rows are held.
func (h Held) Notes() *sync.Map { return h.rows.notes }

// Last splits rows that are not empty into the last statement's and those before them.
func (h Held) Last() (*vector.Batch, Held) { return h.rows.Batch, Held{h.rows.earlier} }

// Newest yields the rows, from the last statement's to the first's.
func (h Held) Newest() iter.Seq[*vector.Batch] {
	return func(yield func(*vector.Batch) bool) {
		for p := h.rows; p != nil && yield(p.Batch); {
			p = p.earlier
		}
	}
}

// Peek returns a table as the statement sees it, for a constraint. It leaves held rows
// where they are, and is no read that the commit depends on: a [Check] takes that place.
func (r *Reader) Peek(ctx context.Context, relation *catalog.Relation) (*delta.Snapshot, Held, error) {
	table := r.stagedAt(relation.Location)
	if table == nil || table.pending == nil {
		snapshot, err := r.current(ctx, r.Principal(), relation, true)
		return snapshot, Held{}, err
	}
	table, err := r.follow(ctx, r.Principal(), table)
	if err != nil {
		return nil, Held{}, err
	}
	return table.view, Held{table.pending}, nil
}
