package ddl

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint/foreign"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// What DDL does to a table, it has to do with regard to the foreign keys that refer to it.

func (a *alteration) asParent() foreign.Table {
	return foreign.Table{Relation: a.table.Relation, Definition: a.table.Snapshot}
}

// release refuses to drop something that foreign keys need, or else drops them. That is what they depend on.
func (a *alteration) release(ctx context.Context, dropped, that string, cascade bool, needs func(tabledef.ForeignKey) bool) error {
	references, err := foreign.Incoming(ctx, a.Env, a.asParent())
	if err != nil {
		return err
	}
	for _, r := range references {
		switch {
		case !needs(r.ForeignKey):
		case !cascade:
			return r.InTheWay(dropped, that)
		default:
			if err := r.Drop(ctx, a.Env); err != nil {
				return err
			}
		}
	}
	return a.keys().edit(func(keys *tabledef.Keys) error {
		var kept []tabledef.ForeignKey
		for _, key := range keys.Foreign {
			own := foreign.Reference{ForeignKey: key, Child: a.asParent()}
			switch {
			case !key.RefersToItself() || key.NotEnforced || !needs(key):
				kept = append(kept, key)
			case !cascade:
				return own.InTheWay(dropped, that)
			default:
				own.NoteDropped(a.Env)
			}
		}
		keys.Foreign = kept
		return nil
	})
}

// releaseIndex precedes giving up a unique index, which foreign keys need unless another serves them as well.
func (a *alteration) releaseIndex(ctx context.Context, index tabledef.Index, cascade bool) error {
	others, err := a.definition.Properties.Keys()
	if err != nil {
		return err
	}
	others.Indexes = withoutIndex(others.Indexes, index.Name)
	dropped := "index " + index.Name
	if index.IsConstraint() {
		dropped = "constraint " + index.Name + " on table " + a.table.Name.Name
	}
	return a.release(ctx, dropped, "index "+index.Name, cascade, func(key tabledef.ForeignKey) bool {
		_, unserved := foreign.KeyFor(others, "", key.ParentColumns)
		return index.IsOn(key.ParentColumns) && unserved != nil
	})
}

func (a *alteration) releaseColumn(ctx context.Context, column string, cascade bool) error {
	dropped := "column " + column + " of table " + a.table.Name.Name
	return a.release(ctx, dropped, dropped, cascade, func(key tabledef.ForeignKey) bool { return hasName(key.ParentColumns, column) })
}

// renameInChildren tells the tables that refer to a column of its new name.
func (a *alteration) renameInChildren(ctx context.Context, from, to string) error {
	references, err := foreign.Incoming(ctx, a.Env, a.asParent())
	if err != nil {
		return err
	}
	for _, r := range references {
		i := slices.IndexFunc(r.ParentColumns, func(column string) bool { return strings.EqualFold(column, from) })
		if i < 0 {
			continue
		}
		r.ParentColumns[i] = to
		if err := r.SetParentColumns(ctx, a.Env, r.ParentColumns); err != nil {
			return err
		}
	}
	return nil
}

// reconcileKeys follows the staging of the new definition.
func (a *alteration) reconcileKeys(ctx context.Context) error {
	change := foreign.Redefinition{Table: a.table.Relation, Before: a.table.Snapshot}
	for _, field := range a.snapshot.Schema {
		retyped := a.lineage.originOf([]string{field.Name}).retyping != nil
		if retyped || a.lineage.retypes() && field.Metadata.Has(schema.KeyGeneration) {
			change.Rewritten = append(change.Rewritten, field.Name)
		}
	}
	return foreign.Reconcile(ctx, a.Env, change)
}

// withKeys opens a table for the sake of its keys. One that cannot be read has no Relation: it can still be dropped and restored.
func (d definer) withKeys(ctx context.Context, relation *catalog.Relation) (foreign.Table, error) {
	definition, err := d.Txn.Definition(ctx, relation)
	if err == nil {
		_, err = definition.Keys()
	}
	unreadable := []sqlerr.Code{sqlerr.DataCorrupted, sqlerr.FeatureNotSupported, sqlerr.InsufficientPrivilege}
	if err != nil && (errors.Is(err, delta.ErrNoTable) || slices.Contains(unreadable, sqlerr.From(err).Code)) {
		return foreign.Table{}, nil
	}
	return foreign.Table{Relation: relation, Definition: definition}, err
}

// welcome checks the keys to and from a table that has got a name, and has had none to be found by.
func (d definer) welcome(ctx context.Context, relation *catalog.Relation) error {
	table, err := d.withKeys(ctx, relation)
	if table.Relation == nil || err != nil {
		return err
	}
	return foreign.Reconcile(ctx, d.Env, foreign.Redefinition{Table: relation, Replaced: true})
}

// releaseTables refuses to drop tables that others refer to, or else drops the foreign keys.
func (p *dropping) releaseTables(ctx context.Context) error {
	for _, relation := range p.relations {
		// A LOCATION may be out of reach, and is opened only if it is known to have a key.
		if relation.View != nil || relation.Origin == catalog.External && len(relation.Indexes) == 0 {
			continue
		}
		table, err := p.withKeys(ctx, relation)
		if err == nil && table.Relation != nil {
			err = p.releaseTable(ctx, table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *dropping) releaseTable(ctx context.Context, table foreign.Table) error {
	if err := foreign.CheckNotPending(ctx, p.Env, table, "DROP TABLE"); err != nil {
		return err
	}
	state, err := p.Txn.State(ctx)
	if err != nil {
		return err
	}
	keepsAName := func(other *catalog.Relation) bool { return other.Location == table.Location && !p.doomed[other.Name] }
	if table.Origin == catalog.External && slices.ContainsFunc(state.Entries(), keepsAName) {
		return nil
	}
	references, err := foreign.Incoming(ctx, p.Env, table)
	if err != nil {
		return err
	}
	for _, r := range references {
		dropped := "table " + table.Name.Name
		switch {
		case p.doomed[r.Child.Name]:
		case !p.Cascade:
			return r.InTheWay(dropped, dropped)
		default:
			if err := r.Drop(ctx, p.Env); err != nil {
				return err
			}
		}
	}
	return p.excludeNewReferences(ctx, table)
}

// excludeNewReferences makes the drop of a table conflict with whoever refers to it meanwhile.
func (p *dropping) excludeNewReferences(ctx context.Context, table foreign.Table) error {
	if keys, err := table.Definition.Keys(); table.Revision != "" && len(keys.Indexes) == 0 {
		// A reference needs an index first, whose name changes the entry that is dropped.
		return err
	}
	// Its rows may change, but any check conflicts with the change of definition that a new reference makes.
	err := p.Txn.Require(ctx, txn.Check{Table: table.Relation, Verify: func(context.Context, txn.Others) error { return nil }})
	if errors.Is(err, delta.ErrUnsettled) {
		// Nobody can change it.
		return nil
	}
	return err
}
