package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sql"
)

// TableWithIndex returns the table that has an index of a name, which is looked for as a table's is, or nil. It checks no rights.
func (n *Names) TableWithIndex(ctx context.Context, name sql.TableName) (*catalog.Relation, error) {
	if err := checkDatabase(name); err != nil {
		return nil, err
	}
	if name.Schema == "" || name.Schema == TemporarySchema {
		for _, table := range n.Temporaries() {
			if slices.Contains(table.Indexes, name.Name) {
				return table, nil
			}
		}
	}
	if name.Schema == TemporarySchema {
		return nil, nil
	}
	state, err := n.State(ctx)
	if err != nil {
		return nil, err
	}
	schemas := n.statement.SearchPath
	if name.Schema != "" {
		schemas = []string{name.Schema}
	}
	for _, schema := range schemas {
		if table := state.TableWithIndex(catalog.Name{Schema: schema, Name: name.Name}); table != nil {
			return table, nil
		}
	}
	return nil, nil
}

// RepeatIndexNames tells a table's entry of the indexes that were staged for its log. A discovered table gets an entry for them.
func (s *Session) RepeatIndexNames(ctx context.Context, table *Table, names []string) error {
	listed := table.Indexes
	if IsPath(table.Relation) {
		listed = table.Snapshot.Properties().IndexNames()
	}
	if slices.Equal(listed, names) {
		return nil
	}
	if IsTemporary(table.Relation) {
		after := *table.Relation
		after.Indexes = names
		s.ReplaceTemporary(table.Relation, after)
		table.Relation = s.work.temporary[after.Name.Name].Relation
		return nil
	}
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	entry := state.Entry(table.Name)
	if IsPath(table.Relation) {
		entry = state.TableAt(table.Location)
	} else if entry == nil {
		entry = table.Relation
	}
	if entry == nil || slices.Equal(entry.Indexes, names) {
		return nil
	}
	schema, err := s.SchemaFor(ctx, sql.TableName{Schema: entry.Schema})
	if err != nil {
		return err
	}
	after := *entry
	after.Indexes = names
	return s.ChangeCatalog(ctx, append(catalog.EnsureSchema(schema), catalog.Replace(entry, after))...)
}
