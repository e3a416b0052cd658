package foreign

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxUpdateDepth ends a cycle of keys that would update each other for ever. Deleting always comes to an end.
const maxUpdateDepth = 200

// parentGuard collects the keys that a write takes from the parent.
type parentGuard struct {
	*link
	write  constraint.Write
	follow Follower
	// moves has each of the changed keys with the columns' new values, if they cascade.
	deleted, changed, moves *probe.Spool
}

func (g *parentGuard) OldColumns() []int { return g.parent.columns }

func (g *parentGuard) NewObserver() (mutate.Observer, error) {
	if g.write.Mutation == nil {
		return func(_, _ *vector.Batch) error { return nil }, nil
	}
	differ, err := g.parent.key.NewDiffer(g.prober.Env())
	if err != nil {
		return nil, err
	}
	mover, err := g.newMover()
	updates := g.write.Updates(g.parent.columns)
	return func(before, after *vector.Batch) error {
		if before == nil || after != nil && !updates {
			return nil
		}
		taken, err := differ.Only(before, after)
		switch {
		case err != nil || taken.Rows == 0:
			return err
		case after == nil:
			return g.deleted.Add(taken)
		case g.OnUpdate == tabledef.Cascade:
			if err := mover.add(before, after); err != nil {
				return err
			}
		}
		return g.changed.Add(taken)
	}, err
}

// mover is one worker's way to the moves.
type mover struct {
	*parentGuard
	old, new *probe.Extractor
}

func (g *parentGuard) newMover() (m mover, err error) {
	m.parentGuard = g
	key, err := probe.NewKey(g.Parent.Definition, probe.Definition{Parts: g.parent.key.Parts, NullsEqual: true})
	if err != nil {
		return m, err
	}
	if m.old, err = key.NewExtractor(g.prober.Env()); err != nil {
		return m, err
	}
	m.new, err = key.NewExtractor(g.prober.Env())
	return m, err
}

func (m mover) add(before, after *vector.Batch) error {
	from, all, err := m.old.Keys(before)
	if err != nil {
		return err
	}
	to, _, err := m.new.Keys(after)
	if err != nil {
		return err
	}
	differs, _ := keys.Differ(nil, from.Columns, all, to.Columns, all)
	both := &vector.Batch{Columns: slices.Clone(from.Columns), Rows: from.Rows}
	for _, column := range m.parent.columns {
		both.Columns = append(both.Columns, after.Columns[column].Flatten(&vector.Vector{}))
	}
	var moved vector.Batch
	moved.Gather(both, keys.SelectFlags(nil, differs, true))
	return m.moves.Add(&moved)
}

// loss is keys that went from the parent in one way.
type loss struct {
	// kept includes the keys, and outlasts the statement.
	keys, kept probe.Set
	action     tabledef.ReferentialAction
	byUpdate   bool
}

func (g *parentGuard) Check(ctx context.Context, outcome constraint.Outcome) error {
	old := g.parent.key.In(probe.Removed(outcome.Removed))
	if g.write.Joint {
		old = g.parent.key.In(outcome.Before)
	}
	losses := []loss{
		{keys: g.deleted.Set(), kept: g.deleted.Kept(old), action: g.OnDelete},
		{keys: g.changed.Set(), kept: g.changed.Kept(old), action: g.OnUpdate, byUpdate: true},
	}
	if g.write.Mutation == nil {
		// What replaces rows wholesale is judged by its outcome, and changes no other table.
		losses = []loss{{keys: old, kept: old}}
	}
	losses = slices.DeleteFunc(losses, func(l loss) bool { return l.keys.IsEmpty() })
	// The actions wait their turn, so that the statement's other guards first see its own writes alone.
	err := g.env.AfterWrites(ctx, func(ctx context.Context) error {
		defer g.moves.Close()
		for _, lost := range losses {
			if err := g.act(ctx, lost); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return g.env.Last(ctx, func(ctx context.Context) error {
		defer g.deleted.Close()
		defer g.changed.Close()
		for _, lost := range losses {
			if err := g.checkLoss(ctx, lost); err != nil {
				return err
			}
		}
		return nil
	})
}

// act does at once what cannot be deferred.
func (g *parentGuard) act(ctx context.Context, lost loss) error {
	if lost.action == tabledef.NoAction {
		return nil
	}
	rows, err := g.rows(ctx, g.child)
	if err != nil {
		return err
	}
	key, err := g.prober.FirstPassing(ctx, lost.keys, g.child.has(rows))
	if key == nil {
		return err
	}
	if lost.action == tabledef.Restrict {
		return g.stillReferenced(key)
	}
	depth := g.write.Depth
	if lost.byUpdate {
		depth++
	}
	if depth > maxUpdateDepth {
		return sqlerr.New(sqlerr.StatementTooComplex, "foreign key constraint %q is still cascading after %d updates in a row", g.Name, maxUpdateDepth)
	}
	return g.follow(ctx, g.Child, g.following(lost), depth)
}

func (g *parentGuard) following(lost loss) dml.Following {
	f := dml.Following{Keys: lost.keys.Plan(g.env.Binder.IDs), KeyOf: g.child.keyOf, Columns: g.child.columns, Action: lost.action}
	switch {
	case lost.action == tabledef.Cascade && lost.byUpdate:
		f.Keys = g.moves.Set().Plan(g.env.Binder.IDs)
	case lost.action == tabledef.Cascade:
		f.Columns = nil
	case !lost.byUpdate && len(g.OnDeleteColumns) > 0:
		f.Columns = nil
		for _, name := range g.OnDeleteColumns {
			f.Columns = append(f.Columns, g.Child.Definition.Schema.Index(name))
		}
	}
	return f
}

// keyOf computes the key from the table's columns in a plan.
func (e end) keyOf(row []plan.Column) (parts []expr.Expr) {
	values := map[expr.ColumnID]expr.Expr{}
	for i, column := range probe.Row(e.Definition) {
		values[column.ID] = row[i].Ref()
	}
	for _, part := range e.key.Parts {
		parts = append(parts, expr.Substitute(part, values))
	}
	return parts
}

// checkLoss refuses keys that the child still has, now that all actions are done.
func (l *link) checkLoss(ctx context.Context, lost loss) error {
	missing, referred, err := l.tests(ctx)
	if err != nil {
		return err
	}
	switch lost.action {
	case tabledef.Restrict:
		return l.requireUnused(ctx, l.stillReferenced, lost.kept, missing)
	case tabledef.Cascade, tabledef.SetNull:
		return l.requireUnused(ctx, l.missedByAction, lost.kept, missing)
	}
	// A default may be the very key that went.
	key, err := l.prober.FirstPassing(ctx, lost.keys, missing, referred)
	switch {
	case err != nil:
		return err
	case key == nil && lost.action == tabledef.SetDefault:
		return l.requireUnused(ctx, l.missedByAction, lost.kept, missing)
	case key == nil:
		return l.requireUnused(ctx, l.stillReferenced, lost.kept, missing)
	case lost.action == tabledef.SetDefault || !l.isDeferred():
		return l.stillReferenced(key)
	}
	l.later(l.Parent, func(ctx context.Context, l *link) error { return l.checkUnused(ctx, lost.kept) })
	return nil
}

// checkUnused refuses keys, which outlast the statement, that the child has and the parent has no longer.
func (l *link) checkUnused(ctx context.Context, keys probe.Set) error {
	missing, referred, err := l.tests(ctx)
	if err != nil {
		return err
	}
	if err := l.refuse(ctx, l.stillReferenced, keys, missing, referred); err != nil {
		return err
	}
	return l.requireUnused(ctx, l.stillReferenced, keys, missing)
}
