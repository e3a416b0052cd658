package ddl

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// likeMetadata lists the metadata of a column that each part of LIKE … INCLUDING brings along.
var likeMetadata = map[sql.LikeParts][]string{
	sql.LikeComments:    {schema.KeyComment},
	sql.LikeConstraints: {schema.KeyInvariants},
	sql.LikeDefaults:    {schema.KeyDefault},
	sql.LikeGenerated:   {schema.KeyGeneration},
	sql.LikeIdentity:    {schema.KeyIdentityStart, schema.KeyIdentityStep, schema.KeyIdentityAllowExplicit, schema.KeySerial, schema.KeyOwnIdentity},
}

// listColumns gives a definition the columns that the statement declares and copies, in their order.
func (c *creation) listColumns(ctx context.Context, definition *tabledef.Definition) error {
	for _, column := range c.Columns {
		field, err := c.declaredField(column)
		if err == nil {
			err = c.declareIdentity(ctx, c.table.Relation, &field, column.Identity)
		}
		if err != nil {
			return err
		}
		definition.Schema = append(definition.Schema, field)
	}
	copied := 0
	for _, like := range c.Like {
		source, err := c.likeDefinition(ctx, like)
		if err != nil {
			return err
		}
		if like.Whole || like.Including&sql.LikeIndexes != 0 {
			if err := c.noteCopiedIndexes(source.Properties); err != nil {
				return err
			}
		}
		delete(source.Properties, tabledef.PropKeys)
		if like.Whole {
			source.Schema = append(source.Schema, definition.Schema...)
			*definition = source
			break
		}
		definition.Schema = slices.Insert(definition.Schema, like.ColumnsBefore+copied, source.Schema...)
		copied += len(source.Schema)
		if like.Including&sql.LikeConstraints != 0 {
			if err := copyConstraints(definition.Properties, source.Properties, like.Including&sql.LikeComments != 0); err != nil {
				return err
			}
		}
	}
	return c.storeExpressions(definition.Schema, c.Columns)
}

// likeDefinition copies another table's definition, without what belongs to that table's files or was not asked for.
func (c *creation) likeDefinition(ctx context.Context, like sql.LikeTable) (tabledef.Definition, error) {
	source, err := c.sourceTable(ctx, like.Name, nil)
	if err != nil {
		return tabledef.Definition{}, err
	}
	definition := source.Definition()
	maps.DeleteFunc(definition.Properties, func(key, value string) bool {
		return !tabledef.UserSettable(key, value) && !tabledef.IsOfCheck(key) && key != tabledef.PropKeys
	})
	omitted := []string{schema.KeyColumnID, schema.KeyPhysicalName, schema.KeyIdentityHighWaterMark, schema.KeyTypeChanges}
	for part, keys := range likeMetadata {
		if !like.Whole && like.Including&part == 0 {
			omitted = append(omitted, keys...)
		}
	}
	if !like.Whole && like.Including&(sql.LikeDefaults|sql.LikeIdentity) == sql.LikeDefaults {
		if err := c.shareSerials(ctx, like.Name, definition.Schema); err != nil {
			return definition, err
		}
	}
	for field := range definition.Schema.All() {
		if part := partOfOwnDefault(*field); !like.Whole && like.Including&part == 0 && field.Metadata.Has(schema.KeyOwnDefault) {
			field.Metadata = field.Metadata.WithoutDefault()
		}
		for _, key := range omitted {
			field.Metadata = field.Metadata.Without(key)
		}
		if field.Type.Name == schema.Long && field.Column().Type != vector.Int64Type && !field.Metadata.Has(schema.KeyIdentityStart) {
			// Only an identity column needs storing wider than its type.
			if *field, err = field.Retyped(field.Column().Type); err != nil {
				return definition, err
			}
		}
	}
	return definition, c.copyIdentities(ctx, definition.Schema)
}

// shareSerials gives the copies of a table's serial columns a default that draws from the original's sequence.
func (c *creation) shareSerials(ctx context.Context, source sql.TableName, columns schema.Schema) error {
	for i, field := range columns {
		if !field.Metadata.Bool(schema.KeySerial) {
			continue
		}
		table, err := c.Txn.Find(ctx, c.Txn.Principal(), source)
		var shared *catalog.Object
		if table != nil && err == nil {
			shared, err = c.sequenceOf(ctx, table, field.Name)
		}
		if err != nil {
			return err
		}
		if shared == nil || !hasSequences(c.table.Relation) || txn.IsTemporary(table) && !txn.IsTemporary(c.table.Relation) {
			return sqlerr.Unsupported("copying the default of serial column %q, whose sequence this table cannot share,", field.Name).
				WithHint("With INCLUDING IDENTITY the copy counts for itself.")
		}
		columns[i].Metadata = field.WithoutDeltaIdentity().Metadata.WithOwnDefault(nextvalTemplate, shared.ID)
	}
	return nil
}

func partOfOwnDefault(field schema.Field) sql.LikeParts {
	if field.IsIdentity() {
		return sql.LikeIdentity
	}
	return sql.LikeDefaults
}

func copyConstraints(to, from tabledef.Properties, withComments bool) error {
	for key, condition := range from {
		name, isConstraint := strings.CutPrefix(key, tabledef.PropConstraintPrefix)
		if !isConstraint {
			continue
		}
		if to[key] != "" {
			return sqlerr.New(sqlerr.DuplicateObject, "constraint %q is copied from more than one table", name)
		}
		note := from.CheckNote(name)
		if !withComments {
			note.Comment = ""
		}
		to.SetCheck(name, condition, note)
	}
	return nil
}
