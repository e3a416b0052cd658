package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// Column is a column of a result.
type Column struct {
	vector.Field
	// TableOID and Number say where in the catalog the column comes from, or are 0.
	TableOID uint32
	Number   uint16
	// Binary says that the client has asked for the binary format.
	Binary bool
}

// Fields returns the columns' names and types.
func Fields(columns []Column) []vector.Field {
	fields := make([]vector.Field, len(columns))
	for i, column := range columns {
		fields[i] = column.Field
	}
	return fields
}

func columnsOf(fields []vector.Field) []Column {
	if fields == nil {
		return nil
	}
	columns := make([]Column, len(fields))
	for i, field := range fields {
		columns[i].Field = field
	}
	return columns
}

// sameShape reports whether a client that expects one result can read the other.
func sameShape(a, b []Column) bool {
	return slices.EqualFunc(a, b, func(x, y Column) bool { return x.Name == y.Name && pg.OID(x.Type) == pg.OID(y.Type) })
}

// Receiver takes a result. Its calls never overlap, but may come from any goroutine.
type Receiver interface {
	// Columns precedes the rows of each Run, unless the statement has no result.
	Columns([]Column) error
	// Rows borrows a batch.
	Rows(*vector.Batch) error
}

// ErrEnough, from the Rows of a step with MaxRows, suspends the result after that batch.
var ErrEnough = errors.New("the receiver has enough rows")

// Discard is the Receiver that ignores a result.
type Discard struct{}

// Columns implements Receiver.
func (Discard) Columns([]Column) error { return nil }

// Rows implements Receiver.
func (Discard) Rows(*vector.Batch) error { return nil }

// Outcome is what a Run did. Its Tag is empty for an empty statement.
type Outcome struct {
	command.Result
	// Suspended says that the row limit was reached, and that Run may be called again.
	Suspended bool
	// Commit is set if the run ended its transaction.
	Commit txn.Outcome
}

// rowSource hands out a result in parts of any size.
type rowSource struct {
	next  func() (*vector.Batch, error)
	abort context.CancelCauseFunc // wakes a next that is waiting
	close func()

	pending *vector.Batch
	offset  int
	view    vector.Batch
	// taken counts the rows handed out, and ended says that the end was met.
	taken int64
	ended bool
	// entry, if set, is told of the rows until the reading ends.
	entry *entry
}

func (r *rowSource) reportTo(e *entry) {
	r.entry = e
	e.journal.cursors++
}

func (r *rowSource) endReport(err error) {
	if r.entry != nil {
		r.entry.endReading(r.ended, err)
		r.entry = nil
	}
}

// streamed starts a query that outlives the statement, and runs as far as it is read.
func streamed(b *bound) (*rowSource, error) {
	root, err := b.plan()
	if err != nil {
		return nil, err
	}
	b.view.detach()
	stream := exec.Open(b.view.ctx, root, b.env.Exec)
	return &rowSource{next: stream.Next, abort: b.view.abort, close: func() {
		b.view.abort(nil)
		stream.Close()
	}}, nil
}

func buffered(rows *command.HeldRows) *rowSource {
	return &rowSource{abort: func(error) {}, close: rows.Close, next: rows.Next}
}

// discard closes a source, if there is one.
func (r *rowSource) discard() {
	if r != nil {
		r.endReport(nil)
		r.close()
	}
}

// take emits up to limit rows, and says how many there were.
func (r *rowSource) take(ctx context.Context, limit int64, emit command.Emit) (rows int64, err error) {
	defer context.AfterFunc(ctx, func() { r.abort(context.Cause(ctx)) })()
	for rows < limit && !r.ended && err == nil {
		if r.pending == nil || r.offset == r.pending.Rows {
			r.pending, err = r.next()
			r.offset, r.ended = 0, r.pending == nil
			if r.ended {
				r.endReport(err)
			}
			continue
		}
		n := int(min(int64(r.pending.Rows-r.offset), limit-rows))
		r.view.Slice(r.pending, r.offset, r.offset+n)
		r.offset = r.offset + n
		r.taken = r.taken + int64(n)
		rows = rows + int64(n)
		if r.entry != nil {
			r.entry.see(&r.view)
		}
		err = emit(&r.view)
	}
	if errors.Is(err, ErrEnough) {
		return rows, nil
	}
	return rows, err
}
