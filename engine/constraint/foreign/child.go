package foreign

import (
	"context"

	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// childGuard collects the keys that a write brings to the child.
type childGuard struct {
	*link
	write   constraint.Write
	key     *probe.Key
	brought *probe.Spool
	judge   judge
	// exposed says that an action of the statement could change its own new rows, and so hide that they have no parent.
	exposed bool
}

// judge checks the keys that were brought. Written includes them, and outlasts the statement.
type judge func(l *link, ctx context.Context, brought *probe.Spool, written probe.Set) error

func newChildGuard(ctx context.Context, write constraint.Write, l *link, key *probe.Key, judge judge) *childGuard {
	return &childGuard{link: l, write: write, key: key, brought: l.prober.NewSpool(ctx), judge: judge}
}

// OldColumns lets a row that keeps its key go unchecked.
func (g *childGuard) OldColumns() []int {
	if !g.write.Updates(g.child.columns) {
		return nil
	}
	return g.child.columns
}

func (g *childGuard) NewObserver() (mutate.Observer, error) {
	differ, err := g.key.NewDiffer(g.prober.Env())
	updates := g.write.Updates(g.child.columns)
	return func(before, after *vector.Batch) error {
		if after == nil || before != nil && !updates {
			return nil
		}
		keys, err := differ.Only(after, before)
		if err != nil {
			return err
		}
		return g.brought.Add(keys)
	}, err
}

func (g *childGuard) Check(ctx context.Context, outcome constraint.Outcome) error {
	if g.brought.Set().IsEmpty() {
		return nil
	}
	if g.exposed && !g.isDeferred() {
		if err := g.refuseOrphans(ctx, g.brought.Set()); err != nil {
			return err
		}
	}
	return g.env.Last(ctx, func(ctx context.Context) error {
		defer g.brought.Close()
		return g.judge(g.link, ctx, g.brought, g.key.In(outcome.Written))
	})
}

func (l *link) checkBrought(ctx context.Context, brought *probe.Spool, written probe.Set) error {
	if !l.isDeferred() {
		return l.checkPresent(ctx, brought.Set(), brought.Kept(written))
	}
	missing, _, err := l.tests(ctx)
	if err != nil {
		return err
	}
	suspects, err := l.prober.Sift(ctx, brought.Set(), missing)
	if err != nil {
		return err
	}
	defer suspects.Close()
	if kept := suspects.Kept(written); !kept.IsEmpty() {
		l.later(l.Child, func(ctx context.Context, l *link) error { return l.checkPresent(ctx, kept, kept) })
	}
	return l.requireKept(ctx, brought.Kept(written))
}

// checkPresent refuses keys that the child has and the parent has not. Kept includes them, and outlasts the statement.
func (l *link) checkPresent(ctx context.Context, keys, kept probe.Set) error {
	if err := l.refuseOrphans(ctx, keys); err != nil {
		return err
	}
	return l.requireKept(ctx, kept)
}

func (l *link) refuseOrphans(ctx context.Context, keys probe.Set) error {
	missing, referred, err := l.tests(ctx)
	if err != nil {
		return err
	}
	return l.refuse(ctx, l.notPresent, keys, missing, referred)
}

// partialKey returns a key that only the rows have which MATCH FULL forbids, or nil if there can be none.
func (l *link) partialKey() (*probe.Key, error) {
	if !l.MatchFull || len(l.Columns) == 1 {
		return nil, nil
	}
	parts := l.child.key.Parts
	var null, present []expr.Expr
	for _, part := range parts {
		null = append(null, &expr.IsNull{Arg: part})
		present = append(present, &expr.IsNull{Arg: part, Negated: true})
	}
	mixed := expr.AllOf(expr.Negate(expr.AllOf(null...)), expr.Negate(expr.AllOf(present...)))
	return probe.NewKey(l.Child.Definition, probe.Definition{Parts: parts, Where: mixed, NullsEqual: true})
}

func (l *link) checkPartial(ctx context.Context, brought *probe.Spool, written probe.Set) error {
	if !l.isDeferred() {
		return l.refusePartial(ctx, brought.Set())
	}
	kept := brought.Kept(written)
	l.later(l.Child, func(ctx context.Context, l *link) error { return l.refusePartial(ctx, kept) })
	return nil
}

// refusePartial fails if the child still has one of some keys that are partly null.
func (l *link) refusePartial(ctx context.Context, keys probe.Set) error {
	partial, err := l.partialKey()
	if err != nil {
		return err
	}
	rows, err := l.rows(ctx, l.child)
	if err != nil {
		return err
	}
	return l.refuse(ctx, l.partlyNull, keys, probe.Test{Occur: probe.AtLeastOnce, As: partial, In: rows})
}
