package write

import (
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// directRows is the size from which a batch is encoded without being collected first.
	directRows = 256
	// spilledRows bounds a block on disk, which is copied whole.
	spilledRows = 32 << 10
	// heldColumnBytes is what a held column costs beside its values.
	heldColumnBytes = 320
	// reserveStep keeps workers from asking the pool at every batch.
	reserveStep = 1 << 20
	// unreservedBytes is what a worker may use when the pool has nothing to give,
	// so that row groups and spilled runs keep a useful size.
	unreservedBytes = 8 << 20
)

// Consumer takes one goroutine's rows.
type Consumer struct {
	writer *Writer
	lanes  []*lane
	// byKey finds a lane by keyEncoder's key. Several keys may spell the same partition.
	byKey       map[string]*lane
	byPartition map[*partition]*lane
	keys        keyEncoder
	// origin is that of the rows being pushed, and ends their key.
	origin   origin
	key      []byte
	touched  []*lane
	gathered vector.Batch

	bytes       int64
	reservation *memory.Reservation
}

// lane is a consumer's rows for one partition.
type lane struct {
	stream
	streaming bool
	held      *vector.Batch
	// selected are the lane's rows in the batch being pushed.
	selected []int32
	bytes    int64
}

// Consumer returns one goroutine's end of the writer.
func (w *Writer) Consumer() *Consumer {
	return &Consumer{
		writer: w, byKey: map[string]*lane{}, byPartition: map[*partition]*lane{},
		origin: originOf(w.table, w.options.Origin), reservation: w.account.Reserve("writing a table"),
	}
}

// Push implements pipeline.Consumer.
func (c *Consumer) Push(batch *vector.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	c.writer.rows.Add(int64(batch.Rows))
	if err := c.route(batch); err != nil {
		return err
	}
	for _, l := range c.touched {
		if len(c.touched) == 1 {
			l.selected = l.selected[:0]
		}
		if err := c.add(l, batch); err != nil {
			return err
		}
		l.selected = l.selected[:0]
		c.measure(l)
	}
	return c.reserve()
}

// route lists the lanes that the batch has rows for, and selects those rows in each.
func (c *Consumer) route(batch *vector.Batch) error {
	c.touched = c.touched[:0]
	c.keys.Start(batch, c.writer.layout.partitionBy)
	if c.keys.Uniform() {
		l, err := c.laneOf(batch, 0)
		c.touched = append(c.touched, l)
		return err
	}
	for row := range batch.Rows {
		l, err := c.laneOf(batch, row)
		if err != nil {
			return err
		}
		if len(l.selected) == 0 {
			c.touched = append(c.touched, l)
		}
		l.selected = append(l.selected, int32(row))
	}
	return nil
}

func (c *Consumer) laneOf(batch *vector.Batch, row int) (*lane, error) {
	key := c.keys.Key(row)
	if c.origin.key != "" {
		c.key = append(append(c.key[:0], key...), c.origin.key...)
		key = c.key
	}
	if l := c.byKey[string(key)]; l != nil {
		return l, nil
	}
	p, err := c.writer.partitionOf(batch, row, c.origin)
	if err != nil {
		return nil, err
	}
	if c.byPartition[p] == nil {
		c.byPartition[p] = &lane{stream: stream{partition: p}}
		c.lanes = append(c.lanes, c.byPartition[p])
	}
	c.byKey[string(key)] = c.byPartition[p]
	return c.byPartition[p], nil
}

// add gives a lane its selected rows, or all if none is selected.
func (c *Consumer) add(l *lane, batch *vector.Batch) error {
	if c.writer.options.Large && !l.streaming && l.held == nil {
		l.streaming = c.writer.mayStream(l.partition)
	}
	if !l.streaming && l.held == nil && batch.Rows == 1 && batch.Weight(0, 1) > vector.BatchBytes {
		// A huge value is not worth a copy.
		l.streaming = c.writer.mayStream(l.partition)
	}
	if l.streaming && (l.held == nil || l.held.Rows == 0) {
		switch {
		case len(l.selected) >= directRows:
			c.gathered.Gather(batch, l.selected)
			return l.write(&c.gathered)
		case len(l.selected) == 0 && (batch.Rows >= directRows || batch.Weight(0, batch.Rows) > streamFromBytes):
			return l.write(batch)
		}
	}
	if l.held == nil {
		l.held = vector.NewBatch(c.writer.layout.types)
	}
	if len(l.selected) == 0 {
		l.held.Append(batch)
	} else {
		l.held.AppendSelected(batch, l.selected)
	}
	switch {
	case l.streaming && (l.held.Rows >= directRows || l.held.Filled() > streamFromBytes):
		defer l.held.Clear()
		return l.write(l.held)
	case !l.streaming && l.held.Bytes() > streamFromBytes && c.writer.mayStream(l.partition):
		l.streaming = true
		return l.drain()
	}
	return nil
}

// drain streams what the lane holds.
func (l *lane) drain() error {
	held := l.held
	l.held = nil
	if held == nil {
		return nil
	}
	return l.write(held)
}

// end leaves a streaming lane with nothing in memory.
func (l *lane) end() error {
	if err := l.drain(); err != nil {
		return err
	}
	return l.detach(false)
}

// spill moves what the lane holds to the disk.
func (l *lane) spill() error {
	if l.held == nil {
		return nil
	}
	p := l.partition
	var piece vector.Batch
	for from := 0; from < l.held.Rows; from += piece.Rows {
		piece.Slice(l.held, from, l.held.Fit(from, min(from+spilledRows, l.held.Rows)))
		block, err := p.writer.spilled.Append(&piece)
		if err != nil {
			return err
		}
		p.mu.Lock()
		p.spilled = append(p.spilled, block)
		p.mu.Unlock()
	}
	l.held = nil
	return nil
}

func (c *Consumer) measure(l *lane) {
	// An encoder's slices grow by doubling, and it keeps hash tables beside them.
	bytes := 2 * l.buffered
	if l.held != nil {
		bytes += int64(l.held.Bytes() + heldColumnBytes*len(l.held.Columns))
	}
	c.bytes += bytes - l.bytes
	l.bytes = bytes
}

// reserve accounts for the lanes' memory, or else empties them into files and onto the disk.
func (c *Consumer) reserve() error {
	missing := c.bytes - unreservedBytes - c.reservation.Size()
	if missing <= 0 || c.reservation.TryGrow(missing+reserveStep) {
		return nil
	}
	for _, l := range c.lanes {
		var err error
		if l.streaming {
			err = l.end()
		} else {
			err = l.spill()
		}
		if err != nil {
			return err
		}
		c.measure(l)
	}
	c.reservation.Release()
	return nil
}

// Finish implements pipeline.Consumer.
func (c *Consumer) Finish() error {
	for _, l := range c.lanes {
		if l.streaming {
			if err := l.end(); err != nil {
				return err
			}
		} else if l.held != nil {
			l.partition.hold(l.held)
		}
	}
	c.lanes, c.byKey, c.byPartition = nil, nil, nil
	return nil
}

func (p *partition) hold(batch *vector.Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = append(p.held, batch)
}
