package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/engine/modify"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// rewriting says that the table's files cannot be read with its new definition.
type rewriting struct {
	needed bool
	// instantWith are the properties that would have spared it, unless nothing would.
	instantWith []string
	unavoidable bool
}

// need takes a property and its value, or nothing.
func (r *rewriting) need(property, value string) {
	r.needed = true
	r.unavoidable = r.unavoidable || property == ""
	if setting := sql.QuoteString(property) + " = " + sql.QuoteString(value); !slices.Contains(r.instantWith, setting) {
		r.instantWith = append(r.instantWith, setting)
	}
}

// rewrite stages the definition with every row written anew.
func (a *alteration) rewrite(ctx context.Context, name sql.TableName) error {
	old := a.table.Snapshot
	if old.Files.Len() > 0 {
		if a.snapshot.AppendOnly() && old.AppendOnly() {
			return old.CheckRemovable()
		}
		if err := a.checkFillable(); err != nil {
			return err
		}
	}
	conversion, err := a.conversion()
	if err != nil {
		return err
	}
	if err := modify.Convert(ctx, a.Env, a.table, delta.Transaction{Actions: a.actions, Operation: a.operation}, a.snapshot, conversion); err != nil {
		return err
	}
	if old.Files.Len() > 0 && !a.rewriting.unavoidable {
		a.Notice("the rows of table %q were rewritten; with TBLPROPERTIES (%s) this change is instant",
			a.table.Name.Name, strings.Join(a.rewriting.instantWith, ", "))
	}
	rewritten, err := a.Txn.ForWrite(ctx, name)
	if err == nil {
		a.snapshot = rewritten.Snapshot
	}
	return err
}

// conversion reads the old files as a table with column mapping would. Beside the old columns, that table
// has a view of each that has parts, with the names and the order that the statement gives to those.
func (a *alteration) conversion() (dml.Conversion, error) {
	source := mapped(a.table.Snapshot)
	old := source.Schema
	// reads has the source's column for each new one, or -1.
	reads := make([]int, len(a.snapshot.Schema))
	for i, field := range a.snapshot.Schema {
		reads[i] = -1
		path := []string{field.Name}
		from := a.lineage.originOf(path)
		switch {
		case from.path == nil:
		case field.Type.Nested() && from.retyping == nil && a.lineage.hasNestedSteps():
			reads[i] = len(source.Schema)
			view := a.asStored(old, field, path)
			view.Name = uuid.NewString()
			source.Schema = append(source.Schema, view)
		default:
			reads[i] = old.Index(from.path[0])
		}
	}
	source.Files = source.FilesOf(source.Files.Adds)
	c := dml.Conversion{From: dml.ScanRows(a.Binder.IDs, source, nil), Values: make([]expr.Expr, len(reads)), ChangesValues: a.lineage.retypes()}
	for i, field := range a.snapshot.Schema {
		var stored expr.Expr
		if reads[i] >= 0 {
			stored = c.From.Columns[reads[i]].Ref()
		}
		var err error
		if c.Values[i], err = a.newValue(field, stored, c.From.Columns[:len(old)]); err != nil {
			return dml.Conversion{}, err
		}
	}
	return c, nil
}

// mapped returns a copy of a table in which each field says what the files call it.
func mapped(table *delta.Snapshot) *delta.Snapshot {
	copied := *table
	copied.Schema = table.Schema.Clone()
	if table.Mapping == schema.MappingNone {
		copied.Mapping = schema.MappingName
		copied.Schema.AssignColumnIDs(0, true)
		copied.PartitionColumns = table.PartitionColumns.Clone()
		copied.PartitionColumns.AssignColumnIDs(0, true)
	}
	return &copied
}

// asStored returns a field of the new definition with the types and the physical names of the old files.
func (a *alteration) asStored(old schema.Schema, field schema.Field, path []string) schema.Field {
	from := a.lineage.originOf(path)
	stored, existed := fieldAt(old, from.path)
	if !existed {
		field.Nullable = true
		field.Metadata = field.Metadata.WithText(schema.KeyPhysicalName, uuid.NewString())
		return field
	}
	stored.Name = field.Name
	if from.retyping == nil && field.Type.Nested() {
		stored.Type.Fields = nil
		for _, part := range field.Type.Fields {
			stored.Type.Fields = append(stored.Type.Fields, a.asStored(old, part, append(slices.Clip(path), part.Name)))
		}
	}
	return stored
}

// newValue returns a column's value, or nil for its default. Stored is nil for a new column.
func (a *alteration) newValue(field schema.Field, stored expr.Expr, row []plan.Column) (expr.Expr, error) {
	to := field.Column().Type
	retyping := a.lineage.originOf([]string{field.Name}).retyping
	switch {
	case retyping != nil && retyping.Using != nil:
		value, err := a.bindUsing(retyping, row)
		if err != nil {
			return nil, err
		}
		if !expr.CanCast(value.Type(), to, expr.Assignment) && !expr.IsEmptyCollection(value) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "result of USING clause for column %q cannot be cast automatically to type %s", field.Name, expr.TypeName(to)).
				WithHint("You might need to add an explicit cast.").At(retyping.Using.Position())
		}
		return expr.Coerce(value, to, expr.Assignment)
	case stored != nil:
		return expr.Coerce(stored, to, expr.Assignment)
	case slices.ContainsFunc(a.unfilled, func(column sql.Ident) bool { return strings.EqualFold(column.Text, field.Name) }):
		return nil, nil
	}
	return expr.Null(to), nil
}

// bindUsing sees the columns as they were before the statement.
func (a *alteration) bindUsing(retyping *sql.SetColumnType, row []plan.Column) (expr.Expr, error) {
	const clause = "transform expressions"
	scope := dml.NewRowScope(a.table.Name.Name, row)
	value, err := a.Binder.Expr(scope.Relation, retyping.Using, clause)
	if err == nil {
		err = scope.CheckNoSubquery(clause)
	}
	return value, err
}

// markMadeAnew keeps a change feed from reading the files of before as if they had the values of the fields.
func (a *alteration) markMadeAnew(fields schema.Schema, path []string, named bool) (marked bool) {
	old := a.table.Snapshot
	for i, field := range fields {
		fieldPath := append(slices.Clip(path), field.Name)
		from := a.lineage.originOf(fieldPath)
		before, existed := fieldAt(old.Schema, from.path)
		_, nameWasUsed := fieldAt(old.Schema, fieldPath)
		isRenamed := existed && !strings.EqualFold(before.Name, field.Name) || !existed && nameWasUsed
		anew := isRenamed && old.Mapping == schema.MappingNone
		if from.retyping != nil {
			isReadable := !field.Type.Nested() && (before.Type.String() == field.Type.String() || schema.CanWiden(before.Type, field.Type))
			anew = anew || existed && !isReadable
		} else if existed {
			anew = a.markMadeAnew(field.Type.Fields, fieldPath, field.Type.Name == schema.Struct) || anew
		}
		if anew && named {
			fields[i] = field.MadeAnew()
		}
		// An element, a key or a value has no metadata, and leaves the mark to its owner.
		marked = marked || anew && !named
	}
	return marked
}
