package scan

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/progress"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// How far a scan of a remote store runs ahead of its workers.
const (
	filesAhead   = 32
	morselsAhead = 64
	bytesAhead   = 256 << 20
)

// smallestPiece is the fewest rows that a row group is cut into.
const smallestPiece = 64 << 10

// job is work that runs once: in the background if it was started there, or else
// on the first goroutine that needs it.
type job struct {
	once    sync.Once
	work    func() error
	err     error
	started bool
	// finished is nil unless the job runs in the background. A simulated clock
	// goes on during the wait for a channel, and would stop during that for once.
	finished chan struct{}
}

func (j *job) run() {
	defer sqlerr.Recover(&j.err)
	j.err = j.work()
}

func (j *job) wait() error {
	if j.finished != nil {
		<-j.finished
	} else {
		j.once.Do(j.run)
	}
	return j.err
}

// queue turns the chosen files into morsels, in order.
type queue struct {
	scan *scan
	// ctx bounds the work done in the background.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	meter      *progress.Meter
	fetched    *memory.Reservation
	// yielded counts the rows of the scan's output so far.
	yielded atomic.Int64

	mu      sync.Mutex
	files   []int32
	opening []*openFile
	ready   []morsel
	// taken counts the files that left opening, and claimed the morsels that left ready.
	taken, claimed int
}

func newQueue(ctx context.Context, s *scan, files []int32) *queue {
	q := &queue{scan: s, files: files, fetched: s.query.Memory.Reserve("reading ahead")}
	q.meter = progress.From(ctx)
	for _, file := range files {
		q.meter.Expect(s.table.Size(int(file)))
	}
	q.ctx, q.cancel = context.WithCancel(ctx)
	return q
}

func (q *queue) close() {
	q.cancel()
	q.background.Wait()
	q.fetched.Release()
}

// start runs a job in the background. Its error is left for whoever waits for it.
func (q *queue) start(j *job) {
	if !j.started {
		j.started = true
		j.finished = make(chan struct{})
		q.background.Go(func() {
			defer close(j.finished)
			j.once.Do(j.run)
		})
	}
}

// claim returns the next morsel and its number, or nil at the end.
func (q *queue) claim() (*morsel, int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if limit := q.scan.node.Limit; limit > 0 && q.yielded.Load() >= limit {
		return nil, 0, nil
	}
	for len(q.ready) == 0 {
		if err := q.openAhead(); err != nil || len(q.opening) == 0 {
			return nil, 0, err
		}
		file := q.opening[0]
		if err := file.opened.wait(); err != nil {
			return nil, 0, err
		}
		q.opening, q.ready = q.opening[1:], file.morsels
		q.taken++
	}
	m := q.ready[0]
	m.prepared.started = true // by the worker, if not in the background
	if share := q.fairShare(); m.To-m.From >= share+smallestPiece {
		m.To = m.From + share
		q.ready[0].From = m.To
	} else {
		q.ready[0], q.ready = morsel{}, q.ready[1:]
	}
	q.fetchAhead(q.ready)
	q.claimed++
	return &m, q.claimed - 1, nil
}

// fairShare is how many rows the next morsel may have if the workers are to end
// together. Only the last row groups are cut, since each piece decodes the dictionaries again.
func (q *queue) fairShare() int64 {
	next, workers := q.ready[0], q.scan.query.Workers
	if workers == 1 || next.stored == nil || q.scan.mayStopEarly() || len(q.ready)+len(q.opening)+len(q.files) > 2*workers {
		return next.To
	}
	var rows, bytes int64
	for _, m := range q.ready {
		rows += m.To - m.From
	}
	for _, file := range q.opening {
		bytes += file.Size
	}
	for _, file := range q.files {
		bytes += q.scan.table.Size(int(file))
	}
	rows += int64(float64(bytes) / float64(next.file.Size) * float64(next.file.rows))
	return max(rows/int64(workers), smallestPiece)
}

// mayStopEarly reports whether work done ahead could be wasted.
func (s *scan) mayStopEarly() bool {
	return s.node.Limit > 0 || s.top != nil && !s.yieldsEveryRow()
}

// ahead limits how far to run ahead. A scan that may stop early starts slowly.
func (q *queue) ahead(limit, done int) int {
	if q.scan.mayStopEarly() {
		return min(limit, done/2)
	}
	return limit
}

// openAhead tops up the files that are being opened.
func (q *queue) openAhead() error {
	var queued int64
	for _, file := range q.opening {
		queued += file.Size
	}
	for len(q.files) > 0 && len(q.opening) <= q.ahead(q.window(), q.taken) {
		index := int(q.files[0])
		q.files = q.files[1:]
		if q.scan.top.excludes(index) {
			continue
		}
		file, err := q.newFile(index, queued < bytesAhead)
		if err != nil {
			return err
		}
		if len(q.opening) > 0 && file.morsels == nil && (file.Costly || !q.scan.lookup) {
			q.start(&file.opened)
		}
		q.opening = append(q.opening, file)
		queued = queued + file.Size
	}
	return nil
}

// window is how many files to open beyond the next. Locally, that only keeps workers from waiting in turn.
func (q *queue) window() int {
	if q.scan.lookup || len(q.opening) > 0 && q.opening[0].Costly {
		return filesAhead
	}
	return q.scan.query.Workers - 1
}

// fetchAhead starts on the first of a remote file's morsels, as far as the budget allows.
func (q *queue) fetchAhead(morsels []morsel) {
	if len(morsels) == 0 || !morsels[0].file.Costly {
		return
	}
	limit := morselsAhead
	if q.scan.node.Limit > 0 {
		limit = min(limit, morsels[0].ordinal/2)
	}
	for _, m := range morsels[:min(len(morsels), limit)] {
		if m.prepared.started || m.stored == nil {
			continue
		}
		size := m.stored.FetchSize()
		if q.fetched.Size()+size > bytesAhead || !q.fetched.TryGrow(size) {
			return
		}
		m.reserved = size
		q.start(&m.prepared)
	}
}
