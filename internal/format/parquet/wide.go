package parquet

import (
	"cmp"
	"context"
	"errors"

	"github.com/deltasql/deltasql/internal/vector"
)

// ErrTooWide says that a Reader gave up on rows that hold too much to be read at once.
// Start it again, and read as many as Fit then allows.
var ErrTooWide = errors.New("too many rows for one batch")

const (
	// maxRunBytes is the weight of one leaf's run at which it is given up.
	maxRunBytes = 4 * vector.BatchBytes
	// entryBytes is about what an element of a list takes, with its levels.
	entryBytes = 32
)

// gauge adapts the length of a leaf's runs to the width of its rows, which a
// footer gives only on average. Narrow rows never fill a page within one run, and weigh nothing.
type gauge struct {
	// enforced says that the reader's user takes ErrTooWide.
	enforced bool
	// most is the number of rows to read at once, or 0 for any.
	most int
	// pageBytes is the size of the open page, and opened says that this run opened it.
	pageBytes int
	opened    bool
	// filled is the size of the pages that lie wholly in this run.
	filled int
}

// Fit returns how many rows to read from a row on, of those wanted, so that they come to
// about vector.BatchBytes in each column. Once it is asked, Read may return ErrTooWide.
func (r *Reader) Fit(from int64, rows int) int {
	for _, l := range r.leaves[:len(r.projection.leaves)] {
		l.gauge.enforced = true
		if l.gauge.most > 0 {
			// A column that a filter keeps from being read says nothing of its width.
			l.gauge.most += oneIf(l.row < from)
			rows = min(rows, l.gauge.most)
		}
		// A run that goes on into the next page holds both.
		if l.gauge.pageBytes > maxRunBytes && l.row == from && l.node.repetition == 0 && l.page.left > 0 {
			rows = min(rows, l.page.left)
		}
	}
	return rows
}

// readBatch reads some columns of the group that was started, from a row on, for as many rows as may be copied at once.
func (r *Reader) readBatch(ctx context.Context, group *RowGroup, columns []int, from int64, batch *vector.Batch) error {
	if from == 0 {
		r.copiedRows = 0
	}
	for {
		batch.Rows = r.Fit(from, int(min(group.Rows()-from, int64(cmp.Or(r.copiedRows, vector.DefaultBatchRows)))))
		err := r.readColumns(ctx, columns, from, batch)
		if !errors.Is(err, ErrTooWide) {
			return err
		}
		r.Start(group)
	}
}

func (r *Reader) readColumns(ctx context.Context, columns []int, from int64, batch *vector.Batch) (err error) {
	for _, column := range columns {
		if batch.Columns[column], err = r.Read(ctx, column, from, batch.Rows); err != nil {
			return err
		}
		// A few long entries of a dictionary fill no page, however often they repeat.
		if weight := batch.Columns[column].Weight(0, batch.Rows); weight > maxRunBytes && batch.Rows > 1 {
			r.copiedRows = max(batch.Rows*vector.BatchBytes/weight, 1)
			return ErrTooWide
		}
	}
	return nil
}

func (g *gauge) startRun() {
	g.opened = false
	g.filled = 0
}

func (g *gauge) endPage() {
	if g.opened {
		g.filled += g.pageBytes
		g.opened = false
	}
}

func (l *leafReader) runWeight() int {
	if l.node.repetition == 0 {
		return l.gauge.filled
	}
	return l.gauge.filled + l.entries*entryBytes
}

// checkRun gives up a run that is too heavy after some of its rows, unless it has only one.
func (l *leafReader) checkRun(done, rows int) error {
	switch {
	case l.runWeight() <= maxRunBytes:
	case l.seeking:
		l.startRun()
	case l.gauge.enforced && rows > 1:
		l.gauge.most = max(done/4, 1)
		return ErrTooWide
	}
	return nil
}

// learn sets the length of the next runs by a finished one.
func (l *leafReader) learn(rows int) {
	switch g, weight := &l.gauge, l.runWeight(); {
	case l.seeking:
	case weight > vector.BatchBytes:
		g.most = max(rows*vector.BatchBytes/weight, 1)
	case rows == g.most && weight < vector.BatchBytes/4:
		g.most *= 2
	}
}
