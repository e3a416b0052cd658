package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// maxKeyColumns is PostgreSQL's max_index_keys.
const maxKeyColumns = 32

// keyEditor adds keys and indexes to the definition of a table that is being created or altered.
type keyEditor struct {
	definer
	table      *txn.Table
	definition *tabledef.Definition
}

// edit stores what a change does to the keys, unless it fails.
func (k keyEditor) edit(change func(*tabledef.Keys) error) error {
	keys, err := k.definition.Properties.Keys()
	if err != nil {
		return err
	}
	if err := change(&keys); err != nil {
		return err
	}
	k.definition.Properties.SetKeys(keys)
	return nil
}

// columnsNamed returns the schema's spelling of each column. A missing one is said to be named in a place.
func (k keyEditor) columnsNamed(names []sql.Ident, place string) ([]string, error) {
	var columns []string
	for _, name := range names {
		i := k.definition.Schema.Index(name.Text)
		if i < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q %sdoes not exist", name.Text, place).At(name.Position())
		}
		columns = append(columns, k.definition.Schema[i].Name)
	}
	return columns, nil
}

var indexKinds = map[sql.ConstraintKind]tabledef.IndexKind{
	sql.PrimaryKeyConstraint: tabledef.PrimaryKey, sql.UniqueConstraint: tabledef.UniqueConstraint,
}

// indexOf describes a primary or unique key, which has no name yet unless it was given one.
func (k keyEditor) indexOf(c *sql.Constraint) (tabledef.Index, error) {
	index := tabledef.Index{
		Name: c.Name.Name, Kind: indexKinds[c.Kind], NullsNotDistinct: c.NullsNotDistinct, Enforcement: tabledef.Enforcement(c.Enforcement),
	}
	columns, err := k.columnsNamed(c.Columns, "named in key ")
	if err != nil {
		return index, err
	}
	for i, column := range columns {
		if slices.Contains(columns[:i], column) {
			return index, sqlerr.New(sqlerr.DuplicateColumn, "column %q appears twice in %s constraint", column, index.Kind).At(c.Position())
		}
		index.Parts = append(index.Parts, tabledef.IndexPart{Column: column})
	}
	index.Include, err = k.columnsNamed(c.Include, "named in key ")
	return index, err
}

// addIndex stores an index and returns its name. One without a name is called after the table and the words.
func (k keyEditor) addIndex(ctx context.Context, index tabledef.Index, words []string) (string, error) {
	if len(index.Parts)+len(index.Include) > maxKeyColumns {
		return "", sqlerr.New(sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxKeyColumns)
	}
	if err := k.checkComputable(index); err != nil {
		return "", err
	}
	err := k.edit(func(keys *tabledef.Keys) (err error) {
		if index.Kind == tabledef.PrimaryKey && keys.Primary() != nil {
			return k.secondPrimaryKey()
		}
		if index.Name == "" {
			index.Name, err = k.chooseIndexName(ctx, *keys, index, words)
		} else {
			err = k.checkIndexName(ctx, *keys, index)
		}
		keys.Indexes = append(keys.Indexes, index)
		return err
	})
	if err == nil && index.Kind == tabledef.PrimaryKey {
		for _, column := range index.Columns() {
			k.definition.Schema[k.definition.Schema.Index(column)].Nullable = false
		}
	}
	return index.Name, err
}

func (k keyEditor) secondPrimaryKey() error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", k.table.Name.Name)
}

// addReference stores a foreign key and returns its name.
func (k keyEditor) addReference(ctx context.Context, c *sql.Constraint) (string, error) {
	key, err := k.foreignKeyOf(c)
	if err != nil {
		return "", err
	}
	keys, err := k.definition.Properties.Keys()
	if err != nil {
		return "", err
	}
	taken := func(name string) bool { return hasConstraint(k.definition.Properties, keys, name) }
	if taken(key.Name) {
		return "", duplicateConstraint(key.Name, k.table.Name.Name)
	}
	for attempt := 0; key.Name == "" || taken(key.Name); attempt++ {
		key.Name = defaultName(k.table.Name.Name, foldedNames(c.Columns), "fkey", attempt)
	}
	return key.Name, k.addForeignKey(ctx, key, c.References)
}

// foreignKeyOf describes the side of a foreign key that is in its own table.
func (k keyEditor) foreignKeyOf(c *sql.Constraint) (key tabledef.ForeignKey, err error) {
	const place = "referenced in foreign key constraint "
	key = tabledef.ForeignKey{
		Name: c.Name.Name, MatchFull: c.References.MatchFull, Enforcement: tabledef.Enforcement(c.Enforcement), NotValid: c.NotValid,
		OnUpdate: tabledef.ReferentialAction(c.References.OnUpdate), OnDelete: tabledef.ReferentialAction(c.References.OnDelete),
	}
	if len(c.Columns) > maxKeyColumns {
		return key, sqlerr.New(sqlerr.TooManyColumns, "cannot have more than %d keys in a foreign key", maxKeyColumns)
	}
	if key.Columns, err = k.columnsNamed(c.Columns, place); err != nil {
		return key, err
	}
	if key.OnDeleteColumns, err = k.columnsNamed(c.References.OnDeleteColumns, place); err != nil {
		return key, err
	}
	for _, column := range key.OnDeleteColumns {
		if !slices.Contains(key.Columns, column) {
			return key, sqlerr.New(sqlerr.InvalidColumnReference, "column %q referenced in ON DELETE SET action must be part of foreign key", column)
		}
	}
	return key, nil
}

func hasName(names []string, wanted string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
}
