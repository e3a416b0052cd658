package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

func (a *alteration) keys() keyEditor { return keyEditor{a.definer, a.table, &a.definition} }

func (a *alteration) describeKeyChange(operation, name string) {
	a.describe(operation, map[string]string{"name": name})
}

func (a *alteration) addConstraint(ctx context.Context, c *sql.Constraint) error {
	if c.IfColumnAdded && a.skippedColumn {
		return nil
	}
	if c.Kind == sql.CheckConstraint {
		name, err := a.addCheck(&a.definition, a.table.Name.Name, c)
		a.describe("ADD CONSTRAINT", map[string]string{"name": name, "expr": a.definition.Properties[tabledef.PropConstraintPrefix+name]})
		return err
	}
	name, err := a.addKey(ctx, c)
	if !c.NotEnforced && !c.NotValid {
		a.unproven = append(a.unproven, name)
	}
	a.describeKeyChange("ADD CONSTRAINT", name)
	return err
}

func (a *alteration) addKey(ctx context.Context, c *sql.Constraint) (string, error) {
	switch {
	case c.Kind == sql.ForeignKeyConstraint:
		return a.keys().addReference(ctx, c)
	case c.UsingIndex.Name != "":
		return a.promoteIndex(ctx, c)
	}
	index, err := a.keys().indexOf(c)
	if err != nil {
		return "", err
	}
	return a.keys().addIndex(ctx, index, foldedNames(c.Columns, c.Include))
}

// promoteIndex makes a key of a unique index.
func (a *alteration) promoteIndex(ctx context.Context, c *sql.Constraint) (string, error) {
	name := c.UsingIndex.Name
	var promoted tabledef.Index
	if err := a.keys().edit(func(keys *tabledef.Keys) error {
		index := keys.Index(name)
		if index == nil {
			return unknownIndex(name)
		}
		promoted = *index
		keys.Indexes = withoutIndex(keys.Indexes, name)
		return checkPromotable(promoted)
	}); err != nil {
		return "", err
	}
	promoted.Name = cmp.Or(c.Name.Name, name)
	promoted.Kind = indexKinds[c.Kind]
	promoted.Enforcement = tabledef.Enforcement(c.Enforcement)
	if promoted.Name != name {
		a.Notice("ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index %q to %q", name, promoted.Name)
	}
	if _, err := a.keys().addIndex(ctx, promoted, nil); err != nil || !c.NotEnforced && !c.Deferrable {
		return promoted.Name, err
	}
	return promoted.Name, a.releaseIndex(ctx, promoted, false)
}

func checkPromotable(index tabledef.Index) error {
	var flaw string
	switch {
	case index.IsConstraint():
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "index %q is already associated with a constraint", index.Name)
	case !index.IsUnique():
		flaw = "%q is not a unique index"
	case len(index.Columns()) < len(index.Parts):
		flaw = "index %q contains expressions"
	case index.Where != "":
		flaw = "%q is a partial index"
	case slices.ContainsFunc(index.Parts, func(part tabledef.IndexPart) bool { return part != tabledef.IndexPart{Column: part.Column} }):
		flaw = "index %q does not have default sorting behavior"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.WrongObjectType, flaw, index.Name).WithDetail("Cannot create a primary key or unique constraint using such an index.")
}

func withoutIndex(indexes []tabledef.Index, name string) []tabledef.Index {
	return slices.DeleteFunc(indexes, func(index tabledef.Index) bool { return index.Name == name })
}

// constraintRef points at a constraint of a table. One of its fields is set.
type constraintRef struct {
	key     *tabledef.Index
	foreign *tabledef.ForeignKey
	// check is the name as it is stored.
	check string
}

func (a *alteration) findConstraint(keys tabledef.Keys, name string) (constraintRef, error) {
	ref := constraintRef{key: keyNamed(keys, name), foreign: keys.ForeignKey(name)}
	if ref == (constraintRef{}) {
		ref.check = checkNamed(a.definition.Properties, name)
	}
	if ref == (constraintRef{}) {
		return ref, sqlerr.New(sqlerr.UndefinedObject, "constraint %q of relation %q does not exist", name, a.table.Name.Name)
	}
	return ref, nil
}

// constraint returns a constraint to look at.
func (a *alteration) constraint(name string) (constraintRef, error) {
	keys, err := a.definition.Properties.Keys()
	if err != nil {
		return constraintRef{}, err
	}
	return a.findConstraint(keys, name)
}

// editConstraint stores what a change does to a constraint.
func (a *alteration) editConstraint(name string, change func(constraintRef) error) error {
	return a.keys().edit(func(keys *tabledef.Keys) error {
		ref, err := a.findConstraint(*keys, name)
		if err != nil {
			return err
		}
		return change(ref)
	})
}

func (a *alteration) dropConstraint(ctx context.Context, action *sql.DropConstraint) error {
	name := action.Name.Name
	ref, err := a.constraint(name)
	switch {
	case action.IfExists && sqlerr.Is(err, sqlerr.UndefinedObject):
		a.Notice("%s, skipping", err.Error())
		return nil
	case err != nil:
		return err
	case ref.check != "":
		a.describe("DROP CONSTRAINT", map[string]string{"name": ref.check, "expr": a.definition.Properties.Constraints()[ref.check], "existed": "true"})
		a.definition.Properties.DropCheck(ref.check)
		return nil
	}
	a.describeKeyChange("DROP CONSTRAINT", name)
	if ref.key != nil {
		return a.removeIndex(ctx, *ref.key, action.Cascade)
	}
	return a.keys().edit(func(keys *tabledef.Keys) error {
		keys.Foreign = slices.DeleteFunc(keys.Foreign, func(key tabledef.ForeignKey) bool { return key.Name == name })
		return nil
	})
}

func (a *alteration) removeIndex(ctx context.Context, index tabledef.Index, cascade bool) error {
	if index.IsUnique() {
		if err := a.releaseIndex(ctx, index, cascade); err != nil {
			return err
		}
	}
	return a.keys().edit(func(keys *tabledef.Keys) error {
		keys.Indexes = withoutIndex(keys.Indexes, index.Name)
		return nil
	})
}

func (a *alteration) renameConstraint(ctx context.Context, action *sql.RenameConstraint) error {
	to := action.To.Name
	a.describeKeyChange("RENAME CONSTRAINT", action.Name.Name)
	ref, err := a.constraint(action.Name.Name)
	if err != nil {
		return err
	}
	if ref.key != nil {
		return a.renameIndex(ctx, ref.key.Name, to)
	}
	if _, err := a.constraint(to); err == nil {
		return duplicateConstraint(to, a.table.Name.Name)
	}
	return a.editConstraint(action.Name.Name, func(ref constraintRef) error {
		if ref.foreign != nil {
			a.renameUnproven(ref.foreign.Name, to)
			ref.foreign.Name = to
			return nil
		}
		properties := a.definition.Properties
		note := properties.CheckNote(ref.check)
		note.Name = to
		properties.SetCheck(strings.ToLower(to), properties.Constraints()[ref.check], note)
		properties.DropCheck(ref.check)
		return nil
	})
}

func (a *alteration) renameUnproven(from, to string) {
	if slices.Contains(a.unproven, from) {
		a.unproven = append(a.unproven, to)
	}
}

func (a *alteration) alterConstraint(ctx context.Context, action *sql.AlterConstraint) error {
	name := action.Name.Name
	a.describeKeyChange("ALTER CONSTRAINT", name)
	ref, err := a.constraint(name)
	switch {
	case err != nil:
		return err
	case ref.check != "", ref.key != nil && action.SetsDeferral:
		return sqlerr.New(sqlerr.WrongObjectType, "constraint %q of relation %q is not a foreign key constraint", name, a.table.Name.Name)
	case ref.key != nil && action.NotEnforced:
		if err := a.releaseIndex(ctx, *ref.key, false); err != nil {
			return err
		}
	}
	return a.editConstraint(name, func(ref constraintRef) error {
		enforcement := ref.enforcement()
		if action.SetsDeferral {
			enforcement.Deferrable = action.Deferrable
			enforcement.InitiallyDeferred = action.InitiallyDeferred
		}
		if !action.SetsEnforced || action.NotEnforced == enforcement.NotEnforced {
			return nil
		}
		enforcement.NotEnforced = action.NotEnforced
		if !action.NotEnforced {
			a.demandProof(ref, name)
		}
		return nil
	})
}

func (ref constraintRef) enforcement() *tabledef.Enforcement {
	if ref.key != nil {
		return &ref.key.Enforcement
	}
	return &ref.foreign.Enforcement
}

func (a *alteration) demandProof(ref constraintRef, name string) {
	if ref.foreign != nil {
		ref.foreign.NotValid = false
	}
	a.unproven = append(a.unproven, cmp.Or(ref.check, name))
}

func (a *alteration) commentConstraint(name, text string) error {
	a.describeKeyChange("COMMENT ON CONSTRAINT", name)
	return a.editConstraint(name, func(ref constraintRef) error {
		switch {
		case ref.key != nil:
			ref.key.Comment = text
		case ref.foreign != nil:
			ref.foreign.Comment = text
		default:
			properties := a.definition.Properties
			note := properties.CheckNote(ref.check)
			note.Comment = text
			properties.SetCheck(ref.check, properties.Constraints()[ref.check], note)
		}
		return nil
	})
}
