// Package progress measures how far a statement has got, in stored bytes read.
//
// The meter travels in the statement's context, as a trace does, so whatever
// reads files can report to it without the layers between knowing.
package progress

import (
	"context"
	"sync/atomic"
)

// Meter is safe for concurrent use. A nil Meter measures nothing.
type Meter struct{ expected, done atomic.Int64 }

type contextKey struct{}

// With returns a context that carries a meter.
func With(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, contextKey{}, m)
}

// From returns the context's meter, or nil.
func From(ctx context.Context) *Meter {
	m, _ := ctx.Value(contextKey{}).(*Meter)
	return m
}

// Expect adds to the bytes that the statement will read, or takes some back.
func (m *Meter) Expect(bytes int64) {
	if m != nil {
		m.expected.Add(bytes)
	}
}

// Advance counts expected bytes as read or skipped.
func (m *Meter) Advance(bytes int64) {
	if m != nil {
		m.done.Add(bytes)
	}
}

// Fraction is between 0 and 1, or -1 while nothing is expected.
func (m *Meter) Fraction() float64 {
	if m == nil || m.expected.Load() <= 0 {
		return -1
	}
	return min(float64(m.done.Load())/float64(m.expected.Load()), 1)
}
