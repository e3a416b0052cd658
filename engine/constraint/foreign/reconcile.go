package foreign

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Redefinition is a staged change to a table that no guard has watched.
type Redefinition struct {
	Table *catalog.Relation
	// Before is nil for a table that comes from outside the catalog, as by UNDROP.
	Before *delta.Snapshot
	// Replaced says that any row may be different.
	Replaced bool
	// Rewritten are columns whose values may be.
	Rewritten []string
}

// CarryReferences gives a table's new metadata the children that it has now.
func CarryReferences(now *delta.Snapshot, next *tabledef.Metadata) error {
	if !now.Exists() {
		return nil
	}
	// Replacing a table is a way out of damaged keys.
	current, _ := now.Keys()
	keys, err := next.Configuration.Keys()
	if err != nil || current.ReferencesAdded+keys.ReferencesAdded == 0 {
		return err
	}
	keys.ReferencedBy = current.ReferencedBy
	keys.ReferencesAdded = current.ReferencesAdded
	next.Configuration.SetKeys(keys)
	return nil
}

type reconciler struct {
	Redefinition
	env   *command.Env
	table Table
	// earlier are the enforced foreign keys of before.
	earlier []tabledef.ForeignKey
}

// Reconcile makes a table's new keys known to their parents, and checks the keys to and from it that the change could break.
func Reconcile(ctx context.Context, env *command.Env, change Redefinition) error {
	definition, err := env.Txn.Definition(ctx, change.Table)
	if err != nil {
		return err
	}
	keys, err := definition.Keys()
	if err != nil {
		return err
	}
	c := &reconciler{Redefinition: change, env: env, table: Table{change.Table, definition}}
	if change.Before != nil {
		before, _ := change.Before.Keys()
		c.earlier = slices.DeleteFunc(before.Foreign, func(key tabledef.ForeignKey) bool { return key.NotEnforced })
	}
	for _, key := range keys.Foreign {
		if err := c.outgoing(ctx, key); err != nil {
			return err
		}
	}
	if !change.Replaced && change.Before != nil && len(change.Rewritten) == 0 {
		return nil
	}
	references, err := Incoming(ctx, env, c.table)
	if err != nil {
		return err
	}
	for _, r := range references {
		if err := c.incoming(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (c *reconciler) rewrites(columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return slices.Contains(c.Rewritten, column) })
}

func (c *reconciler) outgoing(ctx context.Context, key tabledef.ForeignKey) error {
	isNew := !slices.ContainsFunc(c.earlier, func(old tabledef.ForeignKey) bool {
		return old.Parent.ID == key.Parent.ID && slices.Equal(old.Columns, key.Columns) && slices.Equal(old.ParentColumns, key.ParentColumns)
	})
	changed := c.Replaced || c.rewrites(key.Columns) || key.RefersToItself() && c.rewrites(key.ParentColumns)
	if key.NotEnforced || !isNew && !changed {
		return nil
	}
	r := Reference{ForeignKey: key, Child: c.table, Parent: c.table}
	if !key.RefersToItself() {
		var err error
		if r.Parent, err = find(ctx, c.env, key.Parent); err != nil {
			return err
		}
	}
	if r.Parent.Relation == nil {
		return c.withoutParent(ctx, r)
	}
	if isNew && !key.RefersToItself() {
		if err := c.enlist(ctx, r); err != nil {
			return err
		}
	}
	if _, err := Outgoing(ctx, c.env, c.table, key); err != nil {
		return err
	}
	if err := r.checkFits(c.env); err != nil || key.NotValid || !changed {
		return err
	}
	return r.Validate(ctx, c.env)
}

// withoutParent lets a table come back before its parent does, since a cycle could not be restored otherwise.
func (c *reconciler) withoutParent(ctx context.Context, r Reference) error {
	if c.Before != nil {
		return r.Validate(ctx, c.env)
	}
	c.env.Warn("table %q, which constraint %q refers to, does not exist, so no new row can refer to it", r.ForeignKey.Parent.Name, r.Name)
	return nil
}

// enlist needs no right to a parent that has admitted the table's key before.
func (c *reconciler) enlist(ctx context.Context, r Reference) error {
	sameParent := func(old tabledef.ForeignKey) bool { return old.Parent.ID == r.ForeignKey.Parent.ID }
	known, err := r.isKnownToParent(ctx, c.env)
	if err != nil {
		return err
	}
	if known && c.env.Txn.IsRestored(r.Parent.Location) {
		return nil
	}
	if !known || c.Before != nil && !slices.ContainsFunc(c.earlier, sameParent) {
		if err := CheckMayRefer(c.env, r.Parent.Relation, r.ParentColumns); err != nil {
			return err
		}
	}
	return c.env.Txn.Borrow(r.Parent.Relation, func() error { return r.enlist(ctx, c.env) })
}

func (c *reconciler) incoming(ctx context.Context, r Reference) error {
	if !c.Replaced && !c.rewrites(r.ParentColumns) {
		return nil
	}
	err := r.checkFits(c.env)
	switch {
	case err != nil && c.Replaced:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace table %s because other objects depend on it", c.Table.Name.Name).
			WithDetail("constraint %s on table %s would have no key to refer to: %s", r.Name, r.Child.Name.Name, err.Error()).
			WithHint("Keep the key, or drop that constraint first.")
	case err != nil:
		return err
	case c.Before != nil:
		return r.checkReplaced(ctx, c.env, c.Before)
	case r.NotValid:
		return nil
	}
	return r.Validate(ctx, c.env)
}
