package unique

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// Guards returns a guard for each index that the write could give a key twice.
func Guards(write constraint.Write, keys tabledef.Keys) (guards []constraint.Guard, err error) {
	for _, index := range keys.Indexes {
		if !index.IsEnforced() {
			continue
		}
		r, err := newRule(write.Env, write.Table.Relation, write.Definition, index)
		if err != nil {
			return nil, err
		}
		r.hidden = write.Hidden
		g := &guard{rule: r, write: write, updates: write.Updates(r.key.Columns())}
		if write.Inserts || g.updates || g.redefined() {
			guards = append(guards, g)
		}
	}
	return guards, nil
}

// guard keeps one index through one write.
type guard struct {
	*rule
	write   constraint.Write
	updates bool

	// brought has the keys of the inserted rows, and the new keys of the updated ones.
	brought probe.Collector
	runs    runs
	// rekeyed says that an update did bring a key.
	rekeyed atomic.Bool
}

// redefined reports whether the write gives the table other keys, as RESTORE may.
func (g *guard) redefined() bool {
	return g.write.Table.Snapshot.Properties()[tabledef.PropKeys] != g.write.Definition.Properties()[tabledef.PropKeys]
}

func (g *guard) OldColumns() []int {
	// The old row is also what tells an update from an insert.
	if g.write.Mutation == nil || !g.write.Mutation.Has(sql.MergeUpdate) {
		return nil
	}
	return g.key.Columns()
}

func (g *guard) NewObserver() (mutate.Observer, error) {
	differ, err := g.key.NewDiffer(g.prober.Env())
	return func(before, after *vector.Batch) error {
		if after == nil || before != nil && !g.updates {
			return nil
		}
		keys, err := differ.Only(after, before)
		if err != nil || keys.Rows == 0 {
			return err
		}
		if before != nil {
			g.rekeyed.Store(true)
		}
		g.brought.Add(keys)
		g.runs.add(keys)
		return nil
	}, err
}

func (g *guard) Check(ctx context.Context, outcome constraint.Outcome) error {
	session := g.write.Env.Txn
	brought := g.brought.Set(g.key.In(outcome.Written))
	observed := len(outcome.Restored) == 0 && !g.redefined()
	if !observed {
		// Nothing is known of the rows, so all are counted.
		brought = probe.Set{}
	} else if brought.IsEmpty() {
		return nil
	}
	if err := g.require(ctx, session, brought.List()); err != nil {
		return err
	}
	deferred := constraint.Defers(g.write.Env, g.write.Definition, g.index.Name, g.index.Enforcement)
	if observed && g.mayBeFresh(brought, outcome) {
		rival, err := g.findRival(ctx, brought, outcome)
		// Only a write that takes rows away can have made room for the key.
		if rival == nil || !deferred && g.write.Mutation == nil && !g.write.Deletes {
			return g.refuse(rival, err)
		}
	}
	if !deferred {
		return g.count(ctx, session, brought)
	}
	// The statement's files may be gone by then.
	constraint.Defer(g.write.Env, g.write.Definition, g.index.Name, g.write.Definition, g.counter(session, g.brought.Kept(probe.Set{})))
	return nil
}

// mayBeFresh is false if the keys would have rivals even where all is well.
func (g *guard) mayBeFresh(brought probe.Set, outcome constraint.Outcome) bool {
	// Keys that are read back may be those of copied rows, which the table did have.
	mixed := brought.List() == nil && g.write.Mutation != nil && len(outcome.Removed) > 0
	return !g.write.Joint && (!mixed || g.provedAbsent())
}

// findRival returns a key that is brought twice, or that the table had. It is nil if all are fresh.
func (g *guard) findRival(ctx context.Context, brought probe.Set, outcome constraint.Outcome) ([]vector.Value, error) {
	if !g.runs.provedDistinct() {
		if repeated, err := g.prober.Repeated(ctx, brought); repeated != nil || err != nil {
			return repeated, err
		}
	}
	if g.provedAbsent() {
		return nil, nil
	}
	return g.prober.First(ctx, probe.Question{Wanted: brought, Occur: probe.AtLeastOnce, As: g.key, In: remaining(outcome)})
}

// remaining returns the table as it was, less the files that an overwrite took out.
func remaining(outcome constraint.Outcome) probe.Rows {
	if len(outcome.Dropped) == 0 {
		return outcome.Before
	}
	dropped := map[string]bool{}
	for _, file := range outcome.Dropped {
		dropped[file.Path] = true
	}
	kept := slices.DeleteFunc(slices.Clone(outcome.Before.Files), func(file *action.Add) bool { return dropped[file.Path] })
	return probe.Rows{Files: kept, Held: outcome.Before.Held}
}

// provedAbsent reports whether the statement's own join has shown that the table had none of the keys.
func (g *guard) provedAbsent() bool {
	m := g.write.Mutation
	if m == nil || g.rekeyed.Load() {
		return false
	}
	plain := len(g.index.Columns()) == len(g.index.Parts) && g.index.Where == "" && !g.index.NullsNotDistinct
	return slices.Contains(m.Arbiters, g.index.Name) || plain && m.InsertsOnlyAbsent(g.key.Columns())
}

// count refuses the table as it is if it has one of the keys twice. The empty set stands for all.
func (r *rule) count(ctx context.Context, session *txn.Session, wanted probe.Set) error {
	table, held, err := session.Peek(ctx, r.table)
	if err != nil {
		return err
	}
	rows := probe.All(table)
	rows.Held = held
	if wanted.IsEmpty() {
		return r.refuse(r.prober.Repeated(ctx, r.key.In(rows)))
	}
	return r.refuse(r.repeatedIn(ctx, rows, wanted))
}

func (r *rule) counter(session *txn.Session, wanted probe.Set) func(context.Context) error {
	return func(ctx context.Context) error { return r.count(ctx, session, wanted) }
}
