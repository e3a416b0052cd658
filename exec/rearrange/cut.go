package rearrange

import (
	"sync"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// cutter writes ordered rows into files of equal row counts. Workers bring
// ranges of the order at once, and whoever brings a file's last rows closes it.
type cutter struct {
	rows, rowsPerFile int64
	open              func() (*write.Writer, error)

	mu    sync.Mutex
	files []cutFile
}

type cutFile struct {
	writer *write.Writer
	// finished counts the rows whose consumers are done.
	finished int64
	written  []*action.Add
}

func newCutter(rows, files int64, open func() (*write.Writer, error)) *cutter {
	rowsPerFile := ceilDiv(rows, max(files, 1))
	return &cutter{rows: rows, rowsPerFile: rowsPerFile, open: open, files: make([]cutFile, ceilDiv(rows, rowsPerFile))}
}

func ceilDiv(a, b int64) int64 { return a/b + min(a%b, 1) }

var errRowsChanged = sqlerr.New(sqlerr.DataCorrupted, "the table's files did not give the same rows when read again")

// from is an order.RangeSink.
func (c *cutter) from(first int64) pipeline.Consumer { return &cutRange{cutter: c, next: first} }

func (c *cutter) join(file int64) (_ *write.Consumer, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := &c.files[file]
	if f.writer == nil {
		if f.writer, err = c.open(); err != nil {
			return nil, err
		}
	}
	return f.writer.Consumer(), nil
}

func (c *cutter) leave(file, rows int64) (err error) {
	f := &c.files[file]
	c.mu.Lock()
	f.finished += rows
	complete := f.finished == c.end(file)-file*c.rowsPerFile
	c.mu.Unlock()
	if complete {
		f.written, err = f.writer.Close()
		f.writer.Abort()
		f.writer = nil
	}
	return err
}

// end is the position after a file's last row.
func (c *cutter) end(file int64) int64 { return min((file+1)*c.rowsPerFile, c.rows) }

func (c *cutter) written() (adds []*action.Add, err error) {
	for _, f := range c.files {
		if f.written == nil {
			return nil, errRowsChanged
		}
		adds = append(adds, f.written...)
	}
	return adds, nil
}

func (c *cutter) abort() {
	for _, f := range c.files {
		if f.writer != nil {
			f.writer.Abort()
		}
	}
}

// cutRange writes one range, whose rows from first to next have gone to consumer.
type cutRange struct {
	*cutter
	first, next int64
	consumer    *write.Consumer
	piece       vector.Batch
}

// Push implements pipeline.Consumer.
func (r *cutRange) Push(batch *vector.Batch) (err error) {
	if r.next+int64(batch.Rows) > r.rows {
		return errRowsChanged
	}
	for from := 0; from < batch.Rows; from += r.piece.Rows {
		file := r.next / r.rowsPerFile
		if r.consumer == nil {
			if r.consumer, err = r.join(file); err != nil {
				return err
			}
			r.first = r.next
		}
		r.piece.Slice(batch, from, from+int(min(int64(batch.Rows-from), r.end(file)-r.next)))
		r.next += int64(r.piece.Rows)
		if err = r.consumer.Push(&r.piece); err == nil && r.next == r.end(file) {
			err = r.Finish()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Finish implements pipeline.Consumer.
func (r *cutRange) Finish() error {
	consumer := r.consumer
	r.consumer = nil
	if consumer == nil {
		return nil
	}
	if err := consumer.Finish(); err != nil {
		return err
	}
	return r.leave(r.first/r.rowsPerFile, r.next-r.first)
}
