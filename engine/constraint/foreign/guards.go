package foreign

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/planner/dml"
)

// Follower carries out an action on a child's rows. Depth counts the actions on update that led to it.
type Follower func(ctx context.Context, child Table, action dml.Following, depth int) error

// Guards returns the guards of the foreign keys, to and from its table, that a write could break.
func Guards(ctx context.Context, write constraint.Write, keys tabledef.Keys, follow Follower) ([]constraint.Guard, error) {
	if write.Restores {
		// The keys themselves may change, so Reconcile checks them.
		return nil, nil
	}
	asParent, err := parentGuards(ctx, write, keys, follow)
	if err != nil {
		return nil, err
	}
	asChild, err := childGuards(ctx, write, keys)
	return append(asParent, asChild...), err
}

func tableOf(write constraint.Write) Table { return Table{write.Table.Relation, write.Definition} }

func updatesAny(write constraint.Write, names []string) bool {
	var columns []int
	for _, name := range names {
		i := write.Definition.Schema.Index(name)
		if i < 0 {
			// Another engine has renamed or dropped it, which binding the key reports.
			return true
		}
		columns = append(columns, i)
	}
	return write.Updates(columns)
}

func childGuards(ctx context.Context, write constraint.Write, keys tabledef.Keys) (guards []constraint.Guard, err error) {
	for _, key := range keys.Foreign {
		if key.NotEnforced || !write.Inserts && !updatesAny(write, key.Columns) {
			continue
		}
		reference, err := Outgoing(ctx, write.Env, tableOf(write), key)
		if err != nil {
			return nil, err
		}
		l, err := reference.bind(write.Env)
		if err != nil {
			return nil, err
		}
		guard := newChildGuard(ctx, write, l, l.child.key, (*link).checkBrought)
		guard.exposed = reference.mayActOn(write)
		guards = append(guards, guard)
		partial, err := l.partialKey()
		if err != nil {
			return nil, err
		}
		if partial != nil {
			guards = append(guards, newChildGuard(ctx, write, l, partial, (*link).checkPartial))
		}
	}
	return guards, nil
}

// mayActOn reports whether the statement that makes a write to the child may itself set off the key's actions.
// An UPDATE that changes both ends of a row is left out: PostgreSQL acts before it checks that row.
func (r Reference) mayActOn(write constraint.Write) bool {
	if r.Parent.Relation == nil || r.OnDelete == tabledef.NoAction && r.OnUpdate == tabledef.NoAction {
		return false
	}
	parts := write.Env.Parts[r.Parent.Location]
	if r.RefersToItself() {
		return write.Deletes || parts != nil && parts.Writes > 1
	}
	return parts != nil
}

func parentGuards(ctx context.Context, write constraint.Write, keys tabledef.Keys, follow Follower) (guards []constraint.Guard, err error) {
	// Most updates leave every key alone, and need not open the children.
	changesKey := slices.ContainsFunc(keys.Indexes, func(x tabledef.Index) bool { return x.IsUnique() && updatesAny(write, x.Columns()) })
	if !write.Deletes && !changesKey {
		return nil, nil
	}
	references, err := Incoming(ctx, write.Env, tableOf(write))
	if err != nil {
		return nil, err
	}
	for _, reference := range withOwn(references, tableOf(write), keys) {
		if !write.Deletes && !updatesAny(write, reference.ParentColumns) {
			continue
		}
		l, err := reference.bind(write.Env)
		if err != nil {
			return nil, err
		}
		guards = append(guards, &parentGuard{
			link: l, write: write, follow: follow, deleted: l.prober.NewSpool(ctx), changed: l.prober.NewSpool(ctx), moves: l.prober.NewSpool(ctx),
		})
	}
	return guards, nil
}
