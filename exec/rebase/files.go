package rebase

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/pipeline"
)

const concurrentVectorReads = 16

// side has the file actions of a change, by path.
type side struct {
	adds    map[string]*action.Add
	removes map[string]*action.Remove
}

func sideOf(actions action.Actions) side {
	s := side{make(map[string]*action.Add, len(actions.Adds)), make(map[string]*action.Remove, len(actions.Removes))}
	for _, add := range actions.Adds {
		s.adds[pathOf(add)] = add
	}
	for _, remove := range actions.Removes {
		s.removes[action.CanonicalPath(remove.Path)] = remove
	}
	return s
}

func pathOf(file *action.Add) string { return action.CanonicalPath(file.Path) }

func (s side) touches(path string) bool { return s.adds[path] != nil || s.removes[path] != nil }

func (s side) drops(path string) bool { return s.adds[path] == nil && s.removes[path] != nil }

func (s side) meets(other side) bool {
	for path := range s.removes {
		if other.touches(path) {
			return true
		}
	}
	for path := range s.adds {
		if other.touches(path) {
			return true
		}
	}
	return false
}

// theirSide takes only the paths from their actions, and what became of each from the table. A sum
// of commits may name a file twice, or remove one that it added.
func theirSide(named side, onto *delta.Snapshot) (theirs side, added []*action.Add) {
	theirs = side{make(map[string]*action.Add, len(named.adds)), named.removes}
	for _, file := range onto.Files.Adds {
		if path := pathOf(file); named.touches(path) {
			theirs.adds[path] = file
			added = append(added, file)
		}
	}
	return theirs, added
}

// contest is a file of Base that we remove and that they touch.
type contest struct {
	// base is the file as it was. The others are what each side adds it as, or nil.
	base, ours, theirs *action.Add
	// The positions in the vectors of the three.
	before, ourRows, theirRows *roaring64.Bitmap
}

// compareFiles settles what positions can, and leaves the other rows in displaced and vanished.
func (g *merger) compareFiles(ctx context.Context) error {
	var contests []*contest
	g.theirs, g.theirFiles = theirSide(g.theirs, g.Onto)
	g.old = map[string]*action.Add{}
	for _, file := range g.Base.Files.Adds {
		path := pathOf(file)
		ours, theirs := g.ours.touches(path), g.theirs.touches(path)
		if ours || theirs {
			g.old[path] = file
		}
		if theirs && g.ours.removes[path] != nil {
			contests = append(contests, &contest{base: file, ours: g.ours.adds[path], theirs: g.theirs.adds[path]})
		}
	}
	g.fresh = g.newAmong(g.Ours.Adds)
	if slices.ContainsFunc(g.fresh, func(file *action.Add) bool { return g.theirs.touches(pathOf(file)) }) {
		// Both restore a file.
		return conflict()
	}
	for some := range slices.Chunk(contests, concurrentVectorReads) {
		if err := pipeline.Parallel(ctx, len(some), func(ctx context.Context, i int) error { return g.readVectors(ctx, some[i]) }); err != nil {
			return err
		}
		for _, c := range some {
			if err := g.compareFile(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// newAmong returns the files that Base lacks.
func (g *merger) newAmong(files []*action.Add) []*action.Add {
	return slices.DeleteFunc(slices.Clone(files), func(file *action.Add) bool { return g.old[pathOf(file)] != nil })
}

func (g *merger) readVectors(ctx context.Context, c *contest) (err error) {
	table := g.Onto.Table
	if c.before, err = table.ReadDeletionVector(ctx, c.base.DeletionVector); err != nil {
		return err
	}
	if c.ours != nil {
		if c.ourRows, err = table.ReadDeletionVector(ctx, c.ours.DeletionVector); err != nil {
			return err
		}
	}
	if c.theirs != nil {
		c.theirRows, err = table.ReadDeletionVector(ctx, c.theirs.DeletionVector)
	}
	return err
}

func (g *merger) compareFile(c *contest) error {
	taken, err := g.takenFrom(c)
	switch {
	case err != nil || taken.isEmpty():
		return err
	case c.theirs == nil:
		g.displaced = append(g.displaced, taken)
		return nil
	}
	deleted := roaring64.AndNot(c.theirRows, c.before)
	if taken.rows != nil {
		deleted.And(taken.rows)
	}
	if !deleted.IsEmpty() {
		if taken.lost.All || taken.lost.Positions != nil && taken.lost.Positions.Intersects(deleted) {
			return conflict()
		}
		g.vanished = append(g.vanished, selection{file: c.base, rows: deleted})
	}
	g.cuts = append(g.cuts, cut{selection{c.theirs, taken.rows, taken.lost}, c.theirRows})
	return nil
}

// takenFrom returns the rows that our change takes out of the file.
func (g *merger) takenFrom(c *contest) (selection, error) {
	taken := selection{file: c.base, lost: g.ours.removes[pathOf(c.base)].Lost}
	switch {
	case c.ours != nil && !covers(c.ourRows, c.before):
		// We restore rows.
		return selection{}, conflict()
	case c.ours != nil:
		taken.rows = roaring64.AndNot(c.ourRows, c.before)
	case c.theirs != nil && !covers(c.theirRows, c.before):
		// They restore rows, which are not ours to take.
		records, known := c.base.NumRecords()
		if !known {
			return selection{}, conflict()
		}
		taken.rows = roaring64.Flip(c.before, 0, uint64(records))
	}
	if !g.maintenance && (c.ours != nil || len(g.fresh) == 0) {
		taken.lost = action.LostRows{All: true}
	}
	return taken, nil
}

func covers(set, subset *roaring64.Bitmap) bool {
	return set.AndCardinality(subset) == subset.GetCardinality()
}
