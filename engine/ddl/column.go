package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// fieldRef points into the definition at a column, or at a part of one.
type fieldRef struct {
	siblings *[]schema.Field
	index    int
	// owner is the nearest column or struct member, which holds the metadata, and
	// within is the path from it through elements, keys and values.
	owner  *schema.Field
	within []string
}

func (r fieldRef) field() *schema.Field { return &(*r.siblings)[r.index] }

func (a *alteration) find(name sql.Name) (fieldRef, error) {
	var ref fieldRef
	siblings := (*[]schema.Field)(&a.definition.Schema)
	named := true
	for _, part := range name {
		ref.siblings = siblings
		ref.index = schema.Schema(*siblings).Index(part.Text)
		if ref.index < 0 {
			return ref, sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", dotted(name), a.table.Name.Name).
				At(part.Position())
		}
		field := ref.field()
		ref.within = append(ref.within, field.Name)
		if named {
			ref.owner, ref.within = field, nil
		}
		siblings = &field.Type.Fields
		named = field.Type.Name == schema.Struct
	}
	return ref, nil
}

// findMember is find for what has a name of its own: a column or a struct's field.
func (a *alteration) findMember(name sql.Name) (fieldRef, error) {
	ref, err := a.find(name)
	if err == nil && len(ref.within) > 0 {
		err = sqlerr.New(sqlerr.WrongObjectType, "%q is part of an array or a map, not a column", dotted(name))
	}
	return ref, err
}

func dotted(name sql.Name) string { return strings.Join(name.Spellings(), ".") }

func (a *alteration) addColumn(ctx context.Context, action *sql.AddColumn) error {
	siblings := (*[]schema.Field)(&a.definition.Schema)
	column := action.Column
	computed := column.Default != nil || column.Generated != nil || column.Identity != nil
	if len(action.Parent) > 0 {
		parent, err := a.find(action.Parent)
		if err != nil {
			return err
		}
		siblings = &parent.field().Type.Fields
		if parent.field().Type.Name != schema.Struct || computed {
			return sqlerr.Unsupported("adding anything but a plain field of a struct to %q", dotted(action.Parent))
		}
	}
	a.skippedColumn = schema.Schema(*siblings).Index(column.Name.Text) >= 0
	if a.skippedColumn {
		if action.IfNotExists {
			a.Notice("column %q of relation %q already exists, skipping", column.Name.Text, a.table.Name.Name)
			return nil
		}
		return a.duplicateColumn(column.Name)
	}
	extended, err := a.withColumn(*siblings, column)
	if err != nil {
		return err
	}
	if err := a.declareIdentity(ctx, a.table.Relation, &extended[len(extended)-1], column.Identity); err != nil {
		return err
	}
	added := extended[len(extended)-1]
	if isComputed(added) || added.Metadata.Default() != "" || len(action.Parent) == 0 && !a.leavesNull(added.Column().Type) {
		a.unfilled = append(a.unfilled, column.Name)
		a.defaults = append(a.defaults, added.Metadata.Default())
	}
	*siblings = extended
	a.lineage = append(a.lineage, step{to: append(action.Parent.Spellings(), added.Name)})
	a.describe("ADD COLUMNS", map[string]string{"columns": `[{"column":` + fieldJSON(added) + `}]`})
	return move(fieldRef{siblings: siblings, index: len(extended) - 1}, action.Placement)
}

func (a *alteration) withColumn(schema schema.Schema, column *sql.ColumnDef) (schema.Schema, error) {
	if column.Default != nil || column.Generated != nil {
		return a.withDeclared(schema, column)
	}
	field, err := a.declaredField(column)
	return append(schema, field), err
}

func (a *alteration) duplicateColumn(name sql.Ident) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "column %q of relation %q already exists", name.Text, a.table.Name.Name).At(name.Position())
}

// fieldJSON spells a field as the schema does.
func fieldJSON(field schema.Field) string {
	_, list, _ := strings.Cut(schema.Schema{field}.JSON(), "[")
	return strings.TrimSuffix(list, "]}")
}

func move(ref fieldRef, to sql.Placement) error {
	if !to.First && to.After.Text == "" {
		return nil
	}
	field := *ref.field()
	others := slices.Delete(*ref.siblings, ref.index, ref.index+1)
	position := schema.Schema(others).Index(to.After.Text) + 1
	if position == 0 && !to.First {
		return sqlerr.New(sqlerr.UndefinedColumn, "there is no other column %q beside %q", to.After.Text, field.Name).At(to.After.Position())
	}
	*ref.siblings = slices.Insert(others, position, field)
	return nil
}

// partFromFiles notes a step after which a name is not the one in the data files.
func (a *alteration) partFromFiles(s step) {
	a.lineage = append(a.lineage, s)
	if a.snapshot.Mapping == schema.MappingNone {
		a.rewriting.need(tabledef.PropColumnMapping, string(schema.MappingName))
	}
}

func (a *alteration) dropColumn(ctx context.Context, action *sql.DropColumn) error {
	_, err := a.findMember(action.Column)
	if action.IfExists && sqlerr.Is(err, sqlerr.UndefinedColumn) {
		a.Notice("%s, skipping", err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	path := action.Column.Spellings()
	if slices.ContainsFunc(a.definition.PartitionColumns, func(name string) bool { return hasPrefix([]string{name}, path) }) {
		return sqlerr.Unsupported("dropping partition column %q", dotted(action.Column))
	}
	if err := a.checkNotInPartitionKey(ctx, "drop", action.Column); err != nil {
		return err
	}
	if err := a.renameInPartitions(ctx, action.Column, ""); err != nil {
		return err
	}
	a.describe("DROP COLUMNS", map[string]string{"columns": delta.JSONList([]string{dotted(action.Column)})})
	if err := a.dropDependents(ctx, action); err != nil {
		return err
	}
	if err := a.dropKeysOn(ctx, action); err != nil {
		return err
	}
	if err := a.renameOwningColumn(ctx, action.Column, ""); err != nil {
		return err
	}
	// It may have moved up, with the columns that went with it.
	ref, err := a.findMember(action.Column)
	if err != nil {
		return err
	}
	*ref.siblings = slices.Delete(*ref.siblings, ref.index, ref.index+1)
	a.definition.Properties.DropStatsColumn(path)
	a.partFromFiles(step{from: path, cascades: action.Cascade})
	return a.checkUnused(a.definition.Schema, action.Column)
}

func (a *alteration) renameColumn(ctx context.Context, action *sql.RenameColumn) error {
	ref, err := a.findMember(action.Column)
	if err != nil {
		return err
	}
	if other := schema.Schema(*ref.siblings).Index(action.To.Text); other >= 0 && other != ref.index {
		return a.duplicateColumn(action.To)
	}
	if ref.field().Name == action.To.Text {
		return nil
	}
	if err := a.renameInKeys(ctx, action); err != nil {
		return err
	}
	if err := a.renameInPartitions(ctx, action.Column, action.To.Text); err != nil {
		return err
	}
	if err := a.renameOwningColumn(ctx, action.Column, action.To.Text); err != nil {
		return err
	}
	ref.field().Name = action.To.Text
	old := action.Column.Spellings()
	a.definition.Properties.RenameStatsColumn(old, action.To.Text)
	a.renameInStored(old, action.To.Text)
	rename := func(path []string) {
		if hasPrefix(path, old) {
			path[len(old)-1] = action.To.Text
		}
	}
	for i := range a.definition.PartitionColumns {
		rename(a.definition.PartitionColumns[i : i+1])
	}
	for _, path := range a.definition.ClusterBy {
		rename(path)
	}
	renamed := append(slices.Clone(action.Column[:len(old)-1]), action.To)
	a.partFromFiles(step{from: old, to: renamed.Spellings()})
	a.describe("RENAME COLUMN", map[string]string{"oldColumnPath": dotted(action.Column), "newColumnPath": dotted(renamed)})
	return a.checkUnused(a.definition.Schema, action.Column)
}

// applyToColumn applies the forms of ALTER COLUMN.
func (a *alteration) applyToColumn(ctx context.Context, action sql.AlterAction) error {
	switch action := action.(type) {
	case *sql.SetColumnType:
		return a.changeColumn(a.find, action.Column, func(ref fieldRef) error { return a.setType(ctx, ref, action) })
	case *sql.SetColumnNotNull:
		return a.changeColumn(a.findMember, action.Column, func(ref fieldRef) error {
			if !action.NotNull && isDeclaredIdentity(*ref.field()) {
				return a.errIsIdentity(ref.field())
			}
			ref.field().Nullable = !action.NotNull
			return nil
		})
	case *sql.SetColumnDefault:
		if len(action.Column) > 1 {
			return sqlerr.Unsupported("a default for a struct's field")
		}
		return a.changeDefault(ctx, action.Column, action.Default)
	case *sql.SetColumnComment:
		return a.changeColumn(a.findMember, action.Column, func(ref fieldRef) error {
			setComment(ref.field(), action.Comment)
			return nil
		})
	case *sql.MoveColumn:
		return a.changeColumn(a.findMember, action.Column, func(ref fieldRef) error { return move(ref, action.Placement) })
	}
	return sqlerr.Unsupported("renaming a table, or attaching or detaching a partition, together with other changes")
}

func (a *alteration) changeColumn(find func(sql.Name) (fieldRef, error), name sql.Name, change func(fieldRef) error) error {
	ref, err := find(name)
	if err != nil {
		return err
	}
	if err := change(ref); err != nil {
		return err
	}
	if ref, err = find(name); err == nil {
		a.describe("CHANGE COLUMN", map[string]string{"column": fieldJSON(*ref.owner)})
	}
	return err
}
