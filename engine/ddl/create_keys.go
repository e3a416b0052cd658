package ddl

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// addKeys gives a new table its keys: the unique ones first, since a foreign key may refer to them.
func (c *creation) addKeys(ctx context.Context, definition *tabledef.Definition) error {
	editor := keyEditor{c.definer, c.table, definition}
	declared, err := editor.declaredKeys(c.Constraints)
	if err != nil {
		return err
	}
	for _, key := range declared {
		if _, err := editor.addIndex(ctx, key.Index, foldedNames(key.source.Columns, key.source.Include)); err != nil {
			return sqlerr.From(err).At(key.source.Position())
		}
	}
	for _, index := range c.copiedIndexes {
		index.Name = ""
		if _, err := editor.addIndex(ctx, index, index.ColumnLabels()); err != nil {
			return err
		}
	}
	for _, constraint := range c.Constraints {
		if constraint.Kind != sql.ForeignKeyConstraint {
			continue
		}
		// The table has no rows from before the key.
		valid := *constraint
		valid.NotValid = false
		if _, err := editor.addReference(ctx, &valid); err != nil {
			return sqlerr.From(err).At(constraint.Position())
		}
	}
	return nil
}

type declaredKey struct {
	tabledef.Index
	source *sql.Constraint
}

// declaredKeys lists the primary key and then the unique ones. Keys that say the same are one, as in PostgreSQL.
func (k keyEditor) declaredKeys(constraints []*sql.Constraint) ([]declaredKey, error) {
	var declared []declaredKey
	for _, kind := range []sql.ConstraintKind{sql.PrimaryKeyConstraint, sql.UniqueConstraint} {
		for _, c := range constraints {
			if c.Kind != kind {
				continue
			}
			if c.UsingIndex.Name != "" {
				return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot use an existing index in CREATE TABLE").At(c.Position())
			}
			index, err := k.indexOf(c)
			if err != nil {
				return nil, err
			}
			twin := slices.IndexFunc(declared, func(key declaredKey) bool { return saysTheSame(key.Index, index) })
			if twin < 0 || kind == sql.PrimaryKeyConstraint {
				declared = append(declared, declaredKey{index, c})
			} else {
				declared[twin].Name = cmp.Or(declared[twin].Name, index.Name)
			}
		}
	}
	return declared, nil
}

func saysTheSame(a, b tabledef.Index) bool {
	return slices.Equal(a.Parts, b.Parts) && slices.Equal(a.Include, b.Include) && a.Where == b.Where &&
		a.NullsNotDistinct == b.NullsNotDistinct && a.Enforcement == b.Enforcement
}

func (c *creation) noteCopiedIndexes(source tabledef.Properties) error {
	keys, err := source.Keys()
	c.copiedIndexes = append(c.copiedIndexes, slices.DeleteFunc(keys.Indexes, func(index tabledef.Index) bool { return index.OfPartition })...)
	return err
}

// cloneKeys keeps the source's indexes under names of the clone's own. Like LIKE, it copies no foreign key.
func (c *creation) cloneKeys(ctx context.Context, definition *tabledef.Definition) error {
	if err := c.noteCopiedIndexes(definition.Properties); err != nil {
		return err
	}
	delete(definition.Properties, tabledef.PropKeys)
	return c.addKeys(ctx, definition)
}

// checkAdoptedKeys requires a table that is at the LOCATION already to have the enforced keys that the statement gives.
func (c *creation) checkAdoptedKeys(properties tabledef.Properties, table *delta.Snapshot) error {
	if len(c.Columns) == 0 {
		return nil
	}
	stated, err := properties.Keys()
	if err != nil {
		return err
	}
	actual, err := table.Keys()
	if err != nil {
		return err
	}
	for _, index := range stated.Indexes {
		found := slices.ContainsFunc(actual.Indexes, func(other tabledef.Index) bool { return other.Kind == index.Kind && saysTheSame(other, index) })
		if err := c.checkAdoptedKey(index.Name, index.IsEnforced(), found); err != nil {
			return err
		}
	}
	for _, key := range stated.Foreign {
		found := slices.ContainsFunc(actual.Foreign, func(other tabledef.ForeignKey) bool {
			return other.Parent.ID == key.Parent.ID && slices.Equal(other.Columns, key.Columns) && other.Enforcement == key.Enforcement
		})
		if err := c.checkAdoptedKey(key.Name, !key.NotEnforced, found); err != nil {
			return err
		}
	}
	return nil
}

func (c *creation) checkAdoptedKey(name string, enforced, found bool) error {
	switch {
	case found:
	case enforced:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "the table at %q lacks key %q, which the statement gives", c.table.Location, name).
			WithHint("Leave the key out, and then add it with ALTER TABLE.")
	default:
		c.Warn("%q is not stored, since the table at %q stays as it is", name, c.table.Location)
	}
	return nil
}
