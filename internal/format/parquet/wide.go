package parquet

import (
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
			rows = min(rows, l.gauge.most)
		}
		// A run that goes on into the next page holds both.
		if l.gauge.pageBytes > maxRunBytes && l.row == from && l.node.repetition == 0 && l.page.left > 0 {
			rows = min(rows, l.page.left)
		}
	}
	return rows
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
