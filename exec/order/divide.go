package order

import (
	"context"
	"math/bits"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// rangeBatches is the size of a range, in batches.
	rangeBatches    = 16
	samplesPerRange = 8
	maxRanges       = 1024
	// dividerBytesPerRow is the working memory of a sort, beside that of the few ranges in hand.
	dividerBytesPerRow = 16
)

// divider cuts the order of some rows into ranges that are small enough to sort in the cache,
// and between two looks at the context. A sample of one key's words sets the bounds. The rows
// that tie on a bound get a bucket of their own, which is divided by what follows in their keys.
type divider struct {
	query   *pipeline.Query
	rows    *vector.Batch
	order   []keys.Order
	workers int

	// sorted lists the rows range by range, and ends has the end of each range in it.
	sorted []int32
	ends   []int
	// tied has, for each range, how many keys all its rows tie on.
	tied    []int
	scratch []int32
	labels  []uint16
}

// labeler writes the bucket of each of some rows. It is for one worker.
type labeler func(rows []int32, labels []uint16)

// divide returns the ranges, in which rows that tie keep their order.
func divide(ctx context.Context, q *pipeline.Query, rows *vector.Batch, order []keys.Order, workers int) (*divider, error) {
	d := &divider{query: q, rows: rows, order: order, workers: workers, sorted: vector.Identity(nil, rows.Rows), ends: []int{0}}
	err := d.divide(ctx, 0, rows.Rows, stretch{})
	d.scratch = nil
	d.labels = nil
	return d, err
}

func (d *divider) ranges() int          { return len(d.ends) - 1 }
func (d *divider) rowsOf(i int) []int32 { return d.sorted[d.ends[i]:d.ends[i+1]] }
func (d *divider) rangeRows() int       { return rangeBatches * d.query.BatchSize }

// keysOf returns the keys that a range must still be sorted by.
func (d *divider) keysOf(i int) []keys.Order { return d.order[d.tied[i]:] }

// endRange ends a range at a position, or extends the last by rows that are too few for one.
// The rows lie in a stretch that ties on some keys, and extend no range that starts before it.
func (d *divider) endRange(end int, within stretch) {
	last := len(d.ends) - 1
	most := d.rangeRows()
	if end-d.ends[last] <= d.query.BatchSize {
		most *= 3
	}
	switch {
	case end == d.ends[last]:
	case last == 0 || end-d.ends[last-1] > most || d.ends[last-1] < within.start:
		d.ends = append(d.ends, end)
		d.tied = append(d.tied, within.tied)
	default:
		d.ends[last] = end
		d.tied[last-1] = min(d.tied[last-1], within.tied)
	}
}

// stretch is the rows from a position of sorted on that tie on the first few keys.
type stretch struct{ start, tied int }

// divide adds the ranges of some rows of a stretch.
func (d *divider) divide(ctx context.Context, from, to int, within stretch) error {
	rows := d.sorted[from:to]
	if len(rows) <= 3*d.rangeRows() {
		d.endRange(to, within)
		return nil
	}
	for within.tied < len(d.order) && d.allEqual(ctx, rows, d.order[within.tied]) {
		within = stretch{from, within.tied + 1}
	}
	if within.tied == len(d.order) {
		for from < to {
			from = min(from+d.rangeRows(), to)
			d.endRange(from, within)
		}
		return pipeline.Cancelled(ctx)
	}
	key := d.order[within.tied]
	count := min(len(rows)/d.rangeRows(), maxRanges)
	sizes, err := d.distribute(ctx, rows, 2*count, d.byWords(ctx, rows, key, count))
	if err == nil && slices.Max(sizes) == len(rows) {
		sizes, err = d.distribute(ctx, rows, 2*count, d.byComparing(rows, key, count))
	}
	for i := 0; i < len(sizes) && err == nil; i++ {
		err = d.divide(ctx, from, from+sizes[i], within)
		from += sizes[i]
	}
	return err
}

func (d *divider) allEqual(ctx context.Context, rows []int32, key keys.Order) bool {
	column := d.rows.Columns[key.Column : key.Column+1]
	var differs []bool
	var some bool
	for from := 1; from < len(rows) && !some && ctx.Err() == nil; from += d.query.BatchSize {
		differs, some = keys.Differ(differs, column, rows[from:min(from+d.query.BatchSize, len(rows))], column, rows[from-1:])
	}
	return !some
}

func sampleOf(rows []int32, count int) []int32 {
	picks := make([]int32, count)
	for i := range picks {
		picks[i] = rows[i*len(rows)/count]
	}
	return picks
}

func (d *divider) byWords(ctx context.Context, rows []int32, key keys.Order, count int) func() labeler {
	column := d.rows.Columns[key.Column]
	shared := sharedStart(ctx, column, rows)
	load := func(piece *vector.Vector, rows []int32) *vector.Vector {
		piece.Gather(column, rows)
		if shared > 0 {
			texts := vector.Values[string](piece)
			for i, text := range texts {
				texts[i] = text[min(shared, len(text)):]
			}
		}
		return piece
	}
	bounds := splitters(load(&vector.Vector{}, sampleOf(rows, count*samplesPerRange)), key, count)
	return func() labeler {
		var sorter keys.Sorter
		var piece vector.Vector
		var words []uint64
		return func(rows []int32, labels []uint16) {
			words = sorter.Prefixes(words, load(&piece, rows), key)
			for i, word := range words {
				below := int(rangeOf(bounds, word))
				labels[i] = uint16(2*below + keys.One(bounds[min(below, len(bounds)-1)] == word))
			}
		}
	}
}

// sharedStart is how many bytes all of some rows begin with, if they are plain text.
func sharedStart(ctx context.Context, column *vector.Vector, rows []int32) int {
	if column.Type.Physical() != vector.PhysicalString || column.Type.HasTextKey() {
		return 0
	}
	texts := vector.Values[string](column)
	shared, found := "", false
	for i, row := range rows {
		if column.IsNull(int(row)) {
			continue
		}
		text := texts[row]
		if !found {
			shared, found = text, true
		}
		if len(text) < len(shared) || text[:len(shared)] != shared {
			same := 0
			for same < len(text) && text[same] == shared[same] {
				same++
			}
			shared = shared[:same]
		}
		if shared == "" || i%vector.DefaultBatchRows == 0 && ctx.Err() != nil {
			return 0
		}
	}
	return len(shared)
}

// byComparing serves values that differ though their words do not, such as lists.
func (d *divider) byComparing(rows []int32, key keys.Order, count int) func() labeler {
	column := d.rows.Columns[key.Column]
	compare := func(a, b int32) int { return key.Compare(column, int(a), column, int(b)) }
	sample := sampleOf(rows, count*samplesPerRange)
	slices.SortFunc(sample, compare)
	bounds := sampleOf(sample[samplesPerRange:], count-1)
	return func() labeler {
		return func(rows []int32, labels []uint16) {
			for i, row := range rows {
				below, tied := sort.Find(len(bounds), func(at int) int { return compare(row, bounds[at]) })
				labels[i] = uint16(2*below + keys.One(tied))
			}
		}
	}
}

// distribute reorders rows by their buckets, keeping their order otherwise, and returns the buckets' sizes.
func (d *divider) distribute(ctx context.Context, rows []int32, buckets int, newLabeler func() labeler) ([]int, error) {
	d.labels = keys.Sized(d.labels, len(rows))
	d.scratch = keys.Sized(d.scratch, len(rows))
	places := make([][]int, d.workers)
	err := d.inSlabs(ctx, len(rows), func(worker int) func(from, to int) {
		label := newLabeler()
		counts := make([]int, buckets)
		places[worker] = counts
		return func(from, to int) {
			copy(d.scratch[from:to], rows[from:to])
			label(rows[from:to], d.labels[from:to])
			for _, bucket := range d.labels[from:to] {
				counts[bucket]++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	sizes := make([]int, buckets)
	start := 0
	for bucket := range sizes {
		for _, place := range places {
			count := place[bucket]
			place[bucket] = start
			start += count
			sizes[bucket] += count
		}
	}
	return sizes, d.inSlabs(ctx, len(rows), func(worker int) func(from, to int) {
		next := places[worker]
		return func(from, to int) {
			moved := d.scratch[from:to]
			for i, bucket := range d.labels[from:to] {
				rows[next[bucket]] = moved[i]
				next[bucket]++
			}
		}
	})
}

// inSlabs gives each worker one stretch of that many rows, a batch at a time.
func (d *divider) inSlabs(ctx context.Context, rows int, newWorker func(worker int) func(from, to int)) error {
	return pipeline.Parallel(ctx, d.workers, func(ctx context.Context, id int) error {
		work := newWorker(id)
		end := (id + 1) * rows / d.workers
		for from := id * rows / d.workers; from < end && ctx.Err() == nil; from += d.query.BatchSize {
			work(from, min(from+d.query.BatchSize, end))
		}
		return pipeline.Cancelled(ctx)
	})
}

// splitters returns the words that divide a flat sample into at most that many equal ranges, of at least two.
func splitters(sample *vector.Vector, key keys.Order, ranges int) []uint64 {
	words := new(keys.Sorter).Prefixes(nil, sample, key)
	slices.Sort(words)
	bounds := make([]uint64, ranges-1)
	for i := range bounds {
		bounds[i] = words[(i+1)*len(words)/ranges]
	}
	return slices.Compact(bounds)
}

// rangeOf counts the bounds below a word. It searches without branches, as they cannot be predicted.
func rangeOf(bounds []uint64, word uint64) int32 {
	at := 0
	for n := len(bounds); n > 1; n -= n / 2 {
		_, below := bits.Sub64(bounds[at+n/2-1], word, 0)
		at += n / 2 & -int(below)
	}
	_, below := bits.Sub64(bounds[at], word, 0)
	return int32(at) + int32(below)
}
