package foreign

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// Validate checks every row of the child.
func (r Reference) Validate(ctx context.Context, env *command.Env) error {
	l, err := r.bind(env)
	if err != nil {
		return err
	}
	missing, referred, err := l.tests(ctx)
	if err != nil {
		return err
	}
	partial, err := l.partialKey()
	if err != nil {
		return err
	}
	if partial != nil {
		if err := l.refusePartial(ctx, partial.In(referred.In)); err != nil {
			return err
		}
	}
	all := l.child.key.In(referred.In)
	if err := l.refuse(ctx, l.notPresent, all, missing); err != nil {
		return err
	}
	if err := l.requireKept(ctx, all); err != nil {
		return err
	}
	// Who adds rows meanwhile may not know of the key yet, or of the parent's new rows.
	if !env.Txn.Changed() {
		return nil
	}
	return l.require(ctx, l.child, true, func(_ context.Context, others txn.Others) error {
		if probe.Added(others).IsEmpty() {
			return nil
		}
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
			WithDetail("Another transaction added rows to table %q while foreign key constraint %q was validated.", r.Child.Name.Name, r.Name)
	})
}

// checkReplaced refuses the rows of a child whose parent has started over, unless they had no parent before either.
func (r Reference) checkReplaced(ctx context.Context, env *command.Env, before *delta.Snapshot) error {
	l, err := r.bind(env)
	if err != nil {
		return err
	}
	earlier := r
	earlier.Parent.Definition = before
	was, err := earlier.bind(env)
	if err != nil || !sameTypes(was.parent.key, l.parent.key) {
		return r.Validate(ctx, env)
	}
	return l.checkUnused(ctx, was.parent.key.In(probe.All(before)))
}

func sameTypes(a, b *probe.Key) bool {
	for i, part := range a.Parts {
		if !part.Type().Equal(b.Parts[i].Type()) {
			return false
		}
	}
	return true
}
