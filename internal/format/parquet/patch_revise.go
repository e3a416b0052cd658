package parquet

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Revise is Read and Write for a caller that knows where its rows go: at the positions, which ascend.
// It compares a chunk only up to its first change, and works on several row groups at once.
func (p *Patch) Revise(ctx context.Context, w *Writer, positions []int64, rows *vector.Batch, workers int) error {
	if len(positions) > 0 && positions[len(positions)-1] >= p.file.rows {
		return p.file.object.blame(errors.New("it lacks a row that was read from it"))
	}
	p.positions = positions
	groups, ctx := errgroup.WithContext(ctx)
	groups.SetLimit(workers)
	for index := range p.file.groups {
		own := *p
		groups.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			return own.reviseGroup(ctx, w, index, rows)
		})
	}
	return groups.Wait()
}

func (p *Patch) reviseGroup(ctx context.Context, w *Writer, index int, rows *vector.Batch) error {
	reader := p.cache.Reader()
	defer p.cache.Release(reader)
	group := p.projection.RowGroup(index)
	if err := p.fetch(ctx, group); err != nil {
		return err
	}
	reader.Start(group)
	e := w.NewEncoder()
	unchanged := make([]bool, len(e.columns))
	for i, column := range e.columns {
		if !p.mayCopy(index, column) {
			continue
		}
		var err error
		if unchanged[i], err = p.holds(ctx, reader, group.info, i, rows.Columns[i]); err != nil {
			return err
		}
	}
	return p.writeGroup(ctx, e, reader, group, index, unchanged, rows)
}

// holds reports whether a column of a row group has the new values already.
func (p *Patch) holds(ctx context.Context, reader *Reader, group *groupInfo, column int, values *vector.Vector) (bool, error) {
	var gathered, flat, wanted vector.Vector
	var places []int32
	for next, end := p.within(group); next < end; next += len(places) {
		first := p.positions[next]
		places = places[:0]
		for _, position := range p.positions[next:end] {
			if position >= first+vector.DefaultBatchRows {
				break
			}
			places = append(places, int32(position-first))
		}
		run, err := reader.Read(ctx, column, first-group.firstRow, int(places[len(places)-1])+1)
		if err != nil {
			return false, err
		}
		gathered.Gather(run, places)
		old := gathered.Flatten(&flat)
		wanted.Slice(values, next, next+len(places))
		for row := range places {
			if !identical(old, &wanted, row) {
				return false, nil
			}
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
	}
	return true, nil
}
