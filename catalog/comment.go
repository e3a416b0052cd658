package catalog

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

// comment is an entry's copy of the description in a table's log, which spares listings from opening logs.
// The log's commit decides, and comes first, so the copy follows the table and conflicts with nothing.
type comment struct {
	table *Relation
	log   *delta.Table
	text  string
}

// RepeatComment gives a table's entry the description that the same transaction gives its log.
func RepeatComment(table *Relation, log *delta.Table, text string) Change {
	return Change{comment: &comment{table, log, text}}
}

// CommentRoot returns the root of the table whose description a change repeats, if it does.
func (c Change) CommentRoot() (root objectstore.Location, isComment bool) {
	if c.comment == nil {
		return objectstore.Location{}, false
	}
	return c.comment.table.Location, true
}

func (c *comment) isOf(entry *Relation) bool {
	return entry.View == nil && entry.Location == c.table.Location && entry.TableID == c.table.TableID
}

// commentedBy returns the entries that a comment is of.
func (s *State) commentedBy(c *comment) []*Relation {
	var entries []*Relation
	for _, entry := range s.relations {
		if c.isOf(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// withCommentsSettled replaces the comments among the changes by entries that say what the logs say by now.
func withCommentsSettled(ctx context.Context, latest *State, changes []Change) ([]Change, error) {
	var settled []Change
	comments := map[objectstore.Location]*comment{}
	arriving := map[objectstore.Location]bool{}
	for _, change := range changes {
		if change.comment != nil {
			comments[change.comment.table.Location] = change.comment
			continue
		}
		if change.arrival != nil {
			arriving[change.arrival.root] = true
		}
		settled = append(settled, change)
	}
	if len(comments) == 0 {
		return changes, nil
	}
	state, err := latest.Apply(changes...)
	if err != nil {
		return nil, err
	}
	for root, c := range comments {
		for _, entry := range state.commentedBy(c) {
			commented := *entry
			// A log that cannot be read has most likely what this transaction gave it.
			if !arriving[root] {
				if snapshot, err := c.log.Latest(ctx); err == nil {
					commented.Comment = snapshot.Metadata.Description
				}
			}
			settled = append(settled, Replace(entry, commented))
		}
	}
	return settled, nil
}
