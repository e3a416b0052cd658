package rebase

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/planner/dml"
)

// cut is rows that go from a file.
type cut struct {
	selection
	// deleted is the file's vector, if it has been read.
	deleted *roaring64.Bitmap
}

// actions returns ours, with the cuts in place of all that concerns their files.
func (g *merger) actions(ctx context.Context) (action.Actions, error) {
	isCut := make(map[*action.Add]bool, len(g.cuts))
	for _, c := range g.cuts {
		isCut[c.file] = true
	}
	out := g.Ours
	out.Removes = slices.DeleteFunc(slices.Clone(out.Removes), func(file *action.Remove) bool {
		return g.theirs.touches(action.CanonicalPath(file.Path))
	})
	out.Adds = slices.DeleteFunc(slices.Clone(out.Adds), func(file *action.Add) bool { return isCut[file] || g.theirs.touches(pathOf(file)) })
	for _, c := range g.cuts {
		isTheirs := g.theirs.touches(pathOf(c.file))
		left, err := g.remainder(ctx, c, isTheirs && !c.isLost())
		if err != nil {
			return action.Actions{}, err
		}
		out.Adds = append(out.Adds, left...)
		if isTheirs {
			out.Removes = append(out.Removes, c.removal(!g.maintenance))
		}
	}
	return out, nil
}

func (c cut) removal(dataChange bool) *action.Remove {
	remove := c.file.Remove(dataChange)
	remove.Lost = c.lost
	if c.lost.All && c.rows != nil {
		remove.Lost = action.LostRows{Positions: c.rows}
	}
	return remove
}

// remainder returns the files that hold what a cut leaves. Rows that have moved may not be hidden by a vector.
func (g *merger) remainder(ctx context.Context, c cut, moved bool) (_ []*action.Add, err error) {
	if c.rows == nil {
		return nil, nil
	}
	if c.deleted == nil {
		if c.deleted, err = g.Onto.Table.ReadDeletionVector(ctx, c.file.DeletionVector); err != nil {
			return nil, err
		}
	}
	vector := action.NewDraftVector(roaring64.Or(c.deleted, c.rows))
	records, known := c.file.NumRecords()
	switch {
	case known && vector.Rows() == records:
		return nil, nil
	case known && vector.Rows() < records && !moved:
		masked := c.file.WithDeletionVector(vector, records)
		masked.DataChange = !g.maintenance
		return []*action.Add{masked}, nil
	}
	masked := *c.file
	masked.DeletionVector = vector
	masked.Stats = ""
	if g.Track == nil {
		return []*action.Add{&masked}, nil
	}
	return g.rewrite(ctx, &masked)
}

func (g *merger) rewrite(ctx context.Context, file *action.Add) ([]*action.Add, error) {
	w, err := write.New(ctx, g.Onto, write.Options{
		Extra: dml.TrackingFields(g.Onto), Rearranges: g.maintenance, Origin: file, Track: g.Track, Memory: g.Exec.Memory, TempDir: g.Exec.TempDir,
	})
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := g.reader.run(ctx, g.reader.scan([]*action.Add{file}).Preserved(), w); err != nil {
		return nil, err
	}
	return w.Close()
}
