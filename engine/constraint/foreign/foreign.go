// Package foreign enforces foreign keys.
//
// A key is kept by the table that refers, the child. The parent lists its children, but only as a hint:
// a reference counts when the child has the key and both names lead to these very tables. Adding a
// key always changes the parent's list, so a write to the parent that did not know of it conflicts.
//
// Each side has a guard, which collects the keys that a statement brings to the child or takes from the
// parent and joins them with the other table. Actions run first, a whole set of keys at a time, and the
// checks last, but a new row must have its parent before the actions too.
// What a check found is then required to hold at the commit:
//
//	child's write   nobody has taken those keys from the parent
//	parent's write  nobody has given them to the child, whose writers the commit excludes
//
// So of two that cross, the later one sees the other, and a child's INSERT is still one put.
package foreign

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Table is one end of a foreign key.
type Table struct {
	*catalog.Relation
	Definition *delta.Snapshot
}

// Ref returns what other tables keep of this one.
func (t Table) Ref() tabledef.TableRef {
	return tabledef.TableRef{ID: t.Definition.Metadata.ID, Schema: t.Schema, Name: t.Name.Name}
}

func (t Table) is(other Table) bool {
	return other.Relation != nil && (t.Location == other.Location || t.Location.Real() == other.Location.Real())
}

// Reference is a foreign key with its tables. Parent has no Relation if it is gone.
type Reference struct {
	tabledef.ForeignKey
	Child, Parent Table
}

// find returns a Table without a Relation if there is none.
func find(ctx context.Context, env *command.Env, ref tabledef.TableRef) (Table, error) {
	relation, definition, err := env.Txn.Referent(ctx, ref)
	return Table{relation, definition}, err
}

// Outgoing finds the parent of one of a table's keys.
func Outgoing(ctx context.Context, env *command.Env, child Table, key tabledef.ForeignKey) (Reference, error) {
	r := Reference{ForeignKey: key, Child: child, Parent: child}
	if key.RefersToItself() {
		return r, nil
	}
	var err error
	r.Parent, err = find(ctx, env, key.Parent)
	if err != nil || r.Parent.Relation == nil || env.Txn.MayShow(r.Parent.Relation) {
		return r, err
	}
	// Only a key that the parent knows of tells its keys to those who may not read it.
	if known, err := r.isKnownToParent(ctx, env); known || err != nil {
		return r, err
	}
	return r, env.Txn.NeedOn(env.Txn.Principal(), r.Parent.Relation, acl.Select.Whole())
}

func (r Reference) isKnownToParent(ctx context.Context, env *command.Env) (bool, error) {
	keys, err := r.Parent.Definition.Keys()
	i := slices.IndexFunc(keys.ReferencedBy, func(ref tabledef.TableRef) bool { return ref.ID == r.Child.Ref().ID })
	if i < 0 {
		return false, err
	}
	listed, err := find(ctx, env, keys.ReferencedBy[i])
	return r.Child.is(listed), err
}

// Incoming lists the enforced keys of other tables that refer to a table.
func Incoming(ctx context.Context, env *command.Env, parent Table) (references []Reference, err error) {
	keys, err := parent.Definition.Keys()
	if err != nil {
		return nil, err
	}
	for _, ref := range keys.ReferencedBy {
		child, err := find(ctx, env, ref)
		if err != nil {
			return nil, err
		}
		if child.Relation == nil {
			continue
		}
		own, err := referencesTo(ctx, env, parent, child)
		if err != nil {
			return nil, err
		}
		references = append(references, own...)
	}
	return references, nil
}

func referencesTo(ctx context.Context, env *command.Env, parent, child Table) (references []Reference, err error) {
	keys, err := child.Definition.Keys()
	if err != nil {
		return nil, err
	}
	for _, key := range keys.Foreign {
		if key.NotEnforced || key.Parent.ID != parent.Ref().ID {
			continue
		}
		// A copy of the parent's folder has its ID too.
		meant, err := find(ctx, env, key.Parent)
		if err != nil {
			return nil, err
		}
		if parent.is(meant) {
			references = append(references, Reference{key, child, parent})
		}
	}
	return references, nil
}

// withOwn adds to a table's incoming references those from itself.
func withOwn(references []Reference, table Table, keys tabledef.Keys) []Reference {
	for _, key := range keys.Foreign {
		if key.RefersToItself() && !key.NotEnforced {
			references = append(references, Reference{key, table, table})
		}
	}
	return references
}

// KeyFor returns the index that makes columns fit to be referred to, or why there is none.
func KeyFor(keys tabledef.Keys, table string, columns []string) (tabledef.Index, error) {
	failure := sqlerr.New(sqlerr.InvalidForeignKey, "there is no unique constraint matching given keys for referenced table %q", table)
	for _, index := range keys.Indexes {
		switch {
		case !index.IsUnique() || !index.IsOn(columns):
		case index.NotEnforced:
			failure = failure.WithDetail("Key %q is NOT ENFORCED, so a foreign key to it must be too.", index.Name)
		case index.Deferrable:
			failure = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot use a deferrable unique constraint for referenced table %q", table)
		default:
			return index, nil
		}
	}
	return tabledef.Index{}, failure
}
