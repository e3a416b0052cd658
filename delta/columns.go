package delta

import (
	"runtime"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/vector"
)

// parseChunk is how many files one goroutine parses a column of at a time.
const parseChunk = 8192

// parsedColumn is vectors that this version or an earlier one parsed. Less the dropped rows, they are those of the first files.
type parsedColumn struct {
	rows    *vector.Batch
	dropped []int32
	// whole is what rows is a prefix of.
	whole *growingColumn
}

// growingColumn is shared by successive versions. Whoever sees all of it may append.
type growingColumn struct {
	mu    sync.Mutex
	batch *vector.Batch
}

// column returns the vectors under a key, parsing the files that no earlier version has parsed.
func (f *Files) column(key string, parse func([]*action.Add) (*vector.Batch, error)) (*vector.Batch, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	column, known := f.parsed[key]
	if !known {
		none, err := parse(nil)
		if err != nil {
			return nil, err
		}
		column.rows = none
	}
	if known && len(column.dropped) == 0 && column.rows.Rows == f.Len() {
		return column.rows, nil
	}
	chunks := slices.Collect(slices.Chunk(f.Adds[column.kept():], parseChunk))
	parts, err := parallel.Map(chunks, runtime.GOMAXPROCS(0), parse)
	if err != nil {
		return nil, err
	}
	if !known || len(column.dropped) > 0 || !column.extend(parts) {
		column = column.copied(f.Len())
		column.extend(parts)
	}
	if f.parsed == nil {
		f.parsed = map[string]parsedColumn{}
	}
	f.parsed[key] = column
	return column.rows, nil
}

func (c parsedColumn) kept() int { return c.rows.Rows - len(c.dropped) }

// extend appends rows in place, unless another version has done so.
func (c *parsedColumn) extend(parts []*vector.Batch) bool {
	c.whole.mu.Lock()
	defer c.whole.mu.Unlock()
	whole := c.whole.batch
	if whole.Rows != c.rows.Rows {
		return false
	}
	for _, part := range parts {
		whole.Append(part)
	}
	c.rows = &vector.Batch{}
	c.rows.Slice(whole, 0, whole.Rows)
	return true
}

// copied returns the kept rows in vectors of their own, with room for so many files and a few more.
func (c parsedColumn) copied(files int) parsedColumn {
	const spare = 16
	batch := &vector.Batch{}
	for _, column := range c.rows.Columns {
		own := vector.New(column.Type, files+spare)
		own.Resize(0)
		batch.Columns = append(batch.Columns, own)
	}
	var run vector.Batch
	from := 0
	for _, end := range append(slices.Clip(c.dropped), int32(c.rows.Rows)) {
		run.Slice(c.rows, from, int(end))
		batch.Append(&run)
		from = int(end) + 1
	}
	return parsedColumn{rows: batch, whole: &growingColumn{batch: batch}}
}

// inherit lets f, which is new, reuse the columns of an earlier list, from which it has dropped some positions.
func (f *Files) inherit(earlier *Files, dropped []int32) {
	earlier.mu.Lock()
	defer earlier.mu.Unlock()
	f.parsed = make(map[string]parsedColumn, len(earlier.parsed))
	for key, column := range earlier.parsed {
		column = column.without(dropped)
		if column.kept() >= len(column.dropped) {
			f.parsed[key] = column
		}
	}
}

// without drops more rows, which are given by their positions among the kept ones.
func (c parsedColumn) without(positions []int32) parsedColumn {
	within, _ := slices.BinarySearch(positions, int32(c.kept()))
	if within == 0 {
		return c
	}
	merged := make([]int32, 0, len(c.dropped)+within)
	passed := 0
	for _, position := range positions[:within] {
		for passed < len(c.dropped) && c.dropped[passed] <= position+int32(passed) {
			merged = append(merged, c.dropped[passed])
			passed++
		}
		merged = append(merged, position+int32(passed))
	}
	c.dropped = append(merged, c.dropped[passed:]...)
	return c
}
