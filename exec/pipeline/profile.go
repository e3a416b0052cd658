package pipeline

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/internal/vector"
)

// Profile collects what one operator did, for EXPLAIN ANALYZE. It is safe for
// concurrent use. A nil *Profile, which ordinary runs pass, discards everything.
type Profile struct {
	// Rows and Nanos are the operator's output and its own time, summed over
	// workers. The executor fills them in.
	Rows, Nanos atomic.Int64

	mu       sync.Mutex
	counters []Counter
	notes    []string
}

// Counter is a named total, shown as "name: value".
type Counter struct {
	Name  string
	Value int64
}

// Add adds to a counter. Counters are shown in the order of their first use.
func (p *Profile) Add(name string, delta int64) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.counters, func(c Counter) bool { return c.Name == name })
	if at < 0 {
		at = len(p.counters)
		p.counters = append(p.counters, Counter{Name: name})
	}
	p.counters[at].Value += delta
}

// AddRows counts rows for an operator that has no output to measure, such as a sink.
func (p *Profile) AddRows(rows int64) {
	if p != nil {
		p.Rows.Add(rows)
	}
}

// Note adds a line such as "files read: 1 of 24", shown before the counters.
func (p *Profile) Note(line string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.notes, line) {
		p.notes = append(p.notes, line)
	}
}

// Details returns the notes and counters so far.
func (p *Profile) Details() ([]string, []Counter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.notes), slices.Clone(p.counters)
}

// Spent adds the time since start, for work that is done outside any pipeline.
func (p *Profile) Spent(start time.Time) {
	if p != nil {
		p.Nanos.Add(int64(time.Since(start)))
	}
}

// Measure counts the rows of an operator's output. A worker's time before a
// push is the operator's own, and its time within one belongs to the parent.
func Measure(output Producer, own, parent *Profile) Producer {
	return func(ctx context.Context, sink Sink) error {
		return output(ctx, Through(sink, func(w *Worker, next Consumer) (ConsumerFunc, error) {
			return func(batch *vector.Batch) error {
				own.Rows.Add(int64(batch.Rows))
				w.charge(own)
				defer w.charge(parent)
				return next.Push(batch)
			}, nil
		}))
	}
}

func (w *Worker) charge(p *Profile) {
	p.Spent(w.charged)
	w.charged = time.Now()
}
