package foreign

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

func (l *link) isDeferred() bool {
	return constraint.Defers(l.env, l.Child.Definition, l.Name, l.Enforcement)
}

// later defers the check of a change to one of the tables. By then both may have other names, and the other table other columns.
func (l *link) later(written Table, check func(context.Context, *link) error) {
	constraint.Defer(l.env, l.Child.Definition, l.Name, written.Definition, func(ctx context.Context) error {
		r, stands, err := l.current(ctx, l.env)
		if err != nil {
			return err
		}
		if !stands {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access: foreign key constraint %q was changed meanwhile", l.Name)
		}
		again, err := r.bind(l.env)
		if err != nil {
			return err
		}
		if !sameTypes(l.child.key, again.child.key) {
			// The keys that were kept no longer compare with the tables'.
			return r.Validate(ctx, l.env)
		}
		return check(ctx, again)
	})
}

// current returns the reference as the transaction sees it, and whether the child still enforces it.
func (r Reference) current(ctx context.Context, env *command.Env) (_ Reference, stands bool, err error) {
	if r.Child, err = r.Child.current(ctx, env); err != nil {
		return r, false, err
	}
	if r.Parent, err = r.Parent.current(ctx, env); err != nil {
		return r, false, err
	}
	keys, err := r.Child.Definition.Keys()
	key := keys.ForeignKey(r.Name)
	if key == nil || key.NotEnforced || key.Parent.ID != r.ForeignKey.Parent.ID || len(key.Columns) != len(r.Columns) {
		return r, false, err
	}
	r.ForeignKey = *key
	return r, true, nil
}

func (t Table) current(ctx context.Context, env *command.Env) (_ Table, err error) {
	switch {
	case t.Relation == nil:
		return t, nil
	case txn.IsPath(t.Relation):
		t.Definition, err = env.Txn.Definition(ctx, t.Relation)
		return t, err
	}
	found, err := find(ctx, env, t.Ref())
	if found.Relation == nil {
		return t, err
	}
	return found, err
}

// pending lists the references to and from a table that have a deferred check waiting.
func pending(ctx context.Context, env *command.Env, table Table) ([]Reference, error) {
	if table.Definition.Metadata.ID == "" || !env.Txn.HasDeferred(func(txn.Deferred) bool { return true }) {
		return nil, nil
	}
	references, err := Incoming(ctx, env, table)
	if err != nil {
		return nil, err
	}
	keys, err := table.Definition.Keys()
	for _, key := range keys.Foreign {
		references = append(references, Reference{ForeignKey: key, Child: table})
	}
	return slices.DeleteFunc(references, func(r Reference) bool { return !constraint.IsPending(env, r.Child.Definition, r.Name) }), err
}

// CheckWritesChecked refuses a command on a table while the check of a change to that table is deferred.
func CheckWritesChecked(env *command.Env, table Table, verb string) error {
	if constraint.HasUncheckedWrites(env, table.Definition) {
		return inUse(table, verb)
	}
	return nil
}

// CheckNotPending also refuses it while such a check of a table at the other end of a key is.
func CheckNotPending(ctx context.Context, env *command.Env, table Table, verb string) error {
	waiting, err := pending(ctx, env, table)
	switch {
	case err != nil:
		return err
	case len(waiting) > 0:
		return inUse(table, verb)
	}
	return CheckWritesChecked(env, table, verb)
}

// Alter runs a change to a table's definition, unless that disturbs a deferred check.
func Alter(ctx context.Context, env *command.Env, table Table, change func() error) error {
	const verb = "ALTER TABLE"
	if err := CheckWritesChecked(env, table, verb); err != nil {
		return err
	}
	waiting, err := pending(ctx, env, table)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	for _, r := range waiting {
		_, stands, err := r.current(ctx, env)
		if err != nil {
			return err
		}
		if !stands {
			return inUse(table, verb)
		}
	}
	return nil
}

func inUse(table Table, verb string) error {
	return sqlerr.New(sqlerr.ObjectInUse, "cannot %s %q because it has pending trigger events", verb, table.Name.Name).
		WithHint("Run SET CONSTRAINTS ALL IMMEDIATE first.")
}
