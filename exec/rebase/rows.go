package rebase

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
)

// compareRows finds a copy to cut for each displaced or vanished row.
func (g *merger) compareRows(ctx context.Context) error {
	account := g.Exec.Memory.NewAccount()
	defer account.Close()
	owed, err := newLedger(ctx, g.reader, slices.Concat(g.displaced, g.vanished), account)
	if err != nil {
		return err
	}
	if len(g.displaced) > 0 {
		if err := g.cutFromTheirs(ctx, owed); err != nil {
			return err
		}
	}
	removed := owed.where((*entry).removedByThem)
	if len(removed) == 0 {
		return nil
	}
	if slices.ContainsFunc(removed, func(e *entry) bool { return e.lost.Load() }) {
		return conflict()
	}
	if err := owed.narrow(ctx, removed); err != nil {
		return err
	}
	if err := g.cutFromOurs(ctx, owed); err != nil {
		return err
	}
	if slices.ContainsFunc(removed, (*entry).removedByUs) {
		return conflict()
	}
	return nil
}

// cutFromTheirs looks in the files that took the place of those which they dropped.
func (g *merger) cutFromTheirs(ctx context.Context, owed *ledger) (err error) {
	successors := g.newAmong(g.theirFiles)
	var sources []*action.Add
	if g.goesByContent() {
		if successors, sources, err = g.lineage(ctx, successors); err != nil {
			return err
		}
	}
	err = g.cutFrom(ctx, owed, successors, func(e *entry) { e.theirLoss.Add(-1) })
	if err != nil {
		return err
	}
	return owed.count(ctx, sources, func(e *entry) { e.theirLoss.Add(1) })
}

// goesByContent reports whether one row could be mistaken for another in a way that matters.
func (g *merger) goesByContent() bool {
	_, _, hasRowIDs := g.Onto.RowTrackingColumns()
	return !g.maintenance && !hasRowIDs
}

// lineage returns those of their new files to which rows may have moved, and
// the files that have all the other rows which may have moved there too.
func (g *merger) lineage(ctx context.Context, added []*action.Add) (successors, sources []*action.Add, err error) {
	for path, file := range g.old {
		switch {
		case !g.theirs.drops(path) || g.ours.drops(path):
		case g.ours.removes[path] != nil:
			sources = append(sources, g.ours.adds[path])
		default:
			sources = append(sources, file)
		}
	}
	appended := map[string]bool{}
	// A single commit that drops a file is no append.
	if g.Onto.Version-g.Base.Version > 1 {
		files, err := g.Onto.AppendedSince(ctx, g.Base.Version)
		if err != nil {
			return nil, nil, err
		}
		for _, file := range g.newAmong(files) {
			appended[pathOf(file)] = true
			if g.theirs.adds[pathOf(file)] == nil {
				sources = append(sources, file)
			}
		}
	}
	return slices.DeleteFunc(added, func(file *action.Add) bool { return appended[pathOf(file)] || file.Draft != nil }), sources, nil
}

// cutFromOurs looks for our copies of the rows that they removed.
func (g *merger) cutFromOurs(ctx context.Context, owed *ledger) error {
	err := g.cutFrom(ctx, owed, g.fresh, func(e *entry) { e.ourLoss.Add(-1) })
	if err != nil || !g.goesByContent() {
		return err
	}
	var copied, changes []*action.Add
	for path, file := range g.old {
		if g.ours.drops(path) && !g.ours.removes[path].Lost.All {
			copied = append(copied, file)
		}
	}
	if err := owed.count(ctx, copied, func(e *entry) { e.ourLoss.Add(1) }); err != nil {
		return err
	}
	// What looks like a copy is none if our change files name it.
	for _, file := range g.Ours.CDC {
		changes = append(changes, &action.Add{Path: file.Path, PartitionValues: file.PartitionValues, Size: file.Size, Draft: file.Draft})
	}
	return owed.count(ctx, changes, func(e *entry) { e.lost.Store(true) })
}

// cutFrom cuts the rows of some files that are still owed, and reports all that equal a row of the ledger.
func (g *merger) cutFrom(ctx context.Context, owed *ledger, files []*action.Add, found func(*entry)) error {
	paid, err := owed.match(ctx, files, func(e *entry) bool {
		found(e)
		return e.pay()
	})
	for _, rows := range paid {
		g.cuts = append(g.cuts, cut{selection: rows})
	}
	return err
}
