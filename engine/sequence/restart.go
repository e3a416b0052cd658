package sequence

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/txn"
)

// RestartAll is TRUNCATE's RESTART IDENTITY. It restarts the counters of a table's sequences,
// and returns the metadata in which its identity columns start over, or nil if they do already.
func (c *Calls) RestartAll(ctx context.Context, table *txn.Table) (*tabledef.Metadata, error) {
	state, err := c.Txn.State(ctx)
	if err != nil {
		return nil, err
	}
	columns := table.Snapshot.Schema.WithoutMarks()
	for _, owned := range state.SequencesOf(table.Name) {
		q := *owned.Sequence
		if !q.InTable() {
			restarted := *owned
			restarted.Sequence = new(c.Restarted(q, catalog.Position{Last: q.Start}))
			if err := c.Txn.ChangeCatalog(ctx, catalog.ReplaceObject(owned, restarted)); err != nil {
				return nil, err
			}
		} else if field, err := IdentityField(columns, owned); err == nil {
			columns[columns.Index(field.Name)] = field.WithIdentityAt(q.Start, false)
		}
	}
	metadata := table.Snapshot.Metadata.Clone()
	metadata.SchemaString = columns.JSON()
	if metadata.SchemaString == table.Snapshot.Schema.JSON() {
		return nil, nil
	}
	return metadata, nil
}
