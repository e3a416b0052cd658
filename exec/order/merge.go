package order

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const maxStepBytes = 2 << 20

// merger cuts the merge of runs into morsels. To claim one, a worker reads on in whichever run
// has come least far, a block at a time. No row on disk is lower than where that run stands,
// so the worker takes all that is loaded up to there, and sorts it while others claim.
type merger struct {
	*Sort
	store     *spill.Store
	stepBytes int

	mu      sync.Mutex
	cursors []*cursor
	// open are those with unread blocks, by their last loaded rows.
	open    []*cursor
	claimed int
}

// cursor is a place in a run.
type cursor struct {
	unread []spill.Block
	// loaded are the rows that nobody has taken, and last is the latest block.
	loaded []*vector.Batch
	last   *vector.Batch
}

// merge returns the producer of the runs' rows in order. A block of each comes to heldBytes.
func (s *Sort) merge(store *spill.Store, runs [][]spill.Block, heldBytes int) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		share := int(s.Query.Memory.Share())
		m := &merger{Sort: s, store: store, stepBytes: min(share/(32*s.Query.Workers)+1, maxStepBytes)}
		workerBytes := 3 * max(m.stepBytes, heldBytes/len(runs))
		workers := min(max(share/8/workerBytes, 1), s.Query.Workers)
		memory := s.Query.Memory.Reserve("merging a sort")
		defer memory.Release()
		if err := memory.Grow(ctx, int64(heldBytes+workers*workerBytes)); err != nil {
			return err
		}
		for _, run := range runs {
			c := &cursor{unread: run}
			m.cursors = append(m.cursors, c)
			if _, err := m.advance(ctx, c); err != nil {
				return err
			}
		}
		return pipeline.DriveClaims(ctx, workers, sink, m.newClaimer)
	}
}

func (m *merger) newClaimer() pipeline.Claimer {
	e := &emitter{Sort: m.Sort}
	whole := vector.NewBatch(m.Types)
	var sorted []int32
	return func(ctx context.Context) (int, pipeline.MorselFunc, error) {
		morsel, pieces, err := m.claim(ctx)
		if err != nil || len(pieces) == 0 {
			return 0, nil, err
		}
		return morsel, func(ctx context.Context, _ int, emit pipeline.ConsumerFunc) error {
			rows, err := m.store.Concat(ctx, 1, whole, pieces)
			if err != nil {
				return err
			}
			sorted = vector.Identity(sorted, rows.Rows)
			if len(pieces) > 1 {
				e.sorter.Sort(sorted, rows.Columns, m.Order)
			}
			return e.emit(rows, sorted, emit)
		}, nil
	}
}

// claim returns the next rows in sorted pieces, or none at the end.
func (m *merger) claim(ctx context.Context) (morsel int, pieces []spill.Block, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for more := true; more && len(pieces) == 0; more = len(m.open) > 0 {
		for read := 0; read < m.stepBytes && len(m.open) > 0; {
			behind := m.open[0]
			m.open = slices.Delete(m.open, 0, 1)
			bytes, err := m.advance(ctx, behind)
			if err != nil {
				return 0, nil, err
			}
			read += bytes
		}
		for _, c := range m.cursors {
			pieces = m.take(pieces, c)
		}
	}
	m.claimed++
	return m.claimed - 1, pieces, nil
}

// advance loads a block of a cursor that is not among the open ones, and puts it there if it has more.
func (m *merger) advance(ctx context.Context, c *cursor) (bytes int, err error) {
	block := c.unread[0]
	if c.last, err = m.store.Read(block, &spill.Buffer{}); err != nil {
		return 0, err
	}
	c.unread = c.unread[1:]
	c.loaded = append(c.loaded, c.last)
	if len(c.unread) > 0 {
		at := sort.Search(len(m.open), func(i int) bool { return m.isAfter(m.open[i].last, m.open[i].last.Rows-1, c) })
		m.open = slices.Insert(m.open, at, c)
	}
	return m.loadedBytes(block), pipeline.Cancelled(ctx)
}

// isAfter reports whether a row comes after all that a cursor has loaded.
func (m *merger) isAfter(rows *vector.Batch, row int, c *cursor) bool {
	return keys.CompareRows(m.Order, rows, row, c.last, c.last.Rows-1) > 0
}

// take moves to pieces the loaded rows of a cursor that no row on disk comes before.
func (m *merger) take(pieces []spill.Block, c *cursor) []spill.Block {
	for len(c.loaded) > 0 {
		rows := c.loaded[0]
		ready := rows.Rows
		if len(m.open) > 0 {
			ready = sort.Search(rows.Rows, func(row int) bool { return m.isAfter(rows, row, m.open[0]) })
		}
		if ready == 0 {
			break
		}
		pieces = append(pieces, spill.InMemory(viewOf(rows, 0, ready)))
		if ready < rows.Rows {
			c.loaded[0] = viewOf(rows, ready, rows.Rows)
			break
		}
		c.loaded = slices.Delete(c.loaded, 0, 1)
	}
	return pieces
}

func viewOf(rows *vector.Batch, from, to int) *vector.Batch {
	view := &vector.Batch{}
	view.Slice(rows, from, to)
	return view
}
