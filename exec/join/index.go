package join

import (
	"context"
	"math/bits"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// index finds the build rows that may have a key. Rows are linked in rising
// order, and a link is a row's number plus one, so that 0 ends a chain.
//
// One integer key of a modest range needs no hashing: a bitmap says whether a
// value is present, and its rank among the set bits chooses its chain. Keys
// that arrive in order then read the index in order. Any other key hashes to a
// bucket, whose spare bits are a Bloom filter of its chain:
//
//	| 32 bits of tags | 32 bits of link |
type index struct {
	keys []Key
	// columns are the build side's keys.
	columns []*vector.Vector
	// next is nil when no chain has a second row.
	next []int32

	dense *bitmap
	heads []int32

	buckets []uint64
	shift   uint
}

// newIndex indexes some of the build rows. It takes over the list.
func newIndex(ctx context.Context, q *pipeline.Query, build *vector.Batch, list []Key, rows []int32) (*index, error) {
	x := &index{keys: list}
	for _, key := range list {
		x.columns = append(x.columns, build.Columns[key.Build])
		if !key.NullsEqual {
			rows = keys.DropNulls(rows, build.Columns[key.Build])
		}
	}
	if len(list) == 1 && (!list[0].NullsEqual || x.columns[0].Nulls == nil) {
		x.dense = newBitmap(x.columns[0], rows)
		if x.dense != nil {
			x.linkDense(rows, build.Rows)
			return x, nil
		}
	}
	return x, x.linkHashed(ctx, min(q.WorkersFor(len(rows)/8), 4), rows, build.Rows)
}

func (x *index) linkDense(rows []int32, total int) {
	distinct := x.dense.countRanks()
	x.heads = vector.Make[int32](distinct, distinct)
	if distinct < len(rows) {
		x.next = vector.Make[int32](total, total)
	}
	ranks := make([]int32, min(len(rows), vector.DefaultBatchRows))
	for end := len(rows); end > 0; end -= len(ranks) {
		chunk := rows[max(end-len(ranks), 0):end]
		x.dense.rank(x.columns[0], chunk, ranks)
		for i := len(chunk) - 1; i >= 0; i-- {
			if x.next != nil {
				x.next[chunk[i]] = x.heads[ranks[i]]
			}
			x.heads[ranks[i]] = chunk[i] + 1
		}
	}
}

// tag picks bits of the hash that neither choose the bucket nor a partition.
func tag(hash uint64) uint64 { return 1 << (32 + hash>>32&31) }

// linkHashed lets each worker fill its own range of the buckets.
func (x *index) linkHashed(ctx context.Context, workers int, rows []int32, total int) error {
	size := bits.Len(uint(len(rows) + len(rows)/4 + 1))
	x.buckets = vector.Make[uint64](1<<size, 1<<size)
	x.shift = uint(64 - size)
	x.next = vector.Make[int32](total, total)
	hashes := keys.Hash(nil, x.columns, total)
	return pipeline.Parallel(ctx, workers, func(_ context.Context, id int) error {
		from, to := uint64(id*len(x.buckets)/workers), uint64((id+1)*len(x.buckets)/workers)
		for i := len(rows) - 1; i >= 0; i-- {
			row := rows[i]
			if at := hashes[row] >> x.shift; at >= from && at < to {
				bucket := x.buckets[at]
				x.next[row] = int32(bucket)
				x.buckets[at] = bucket>>32<<32 | tag(hashes[row]) | uint64(row+1)
			}
		}
		return nil
	})
}

// isExact reports whether every row of a chain has the key that led to it.
func (x *index) isExact() bool { return x.dense != nil || len(x.keys) == 0 }

// cursor is where some probe rows stand in their chains.
type cursor struct {
	rows []int32
	// at is the build row that each of rows meets next.
	at     []int32
	hashes []uint64
}

// seek narrows c.rows to those that have a chain, and puts them at its start.
func (x *index) seek(c *cursor, columns []*vector.Vector, total int) {
	for i, key := range x.keys {
		if !key.NullsEqual || x.dense != nil {
			c.rows = keys.DropNulls(c.rows, columns[i])
		}
	}
	if x.dense != nil {
		c.rows = x.dense.keep(columns[0], c.rows)
		c.at = keys.Sized(c.at, len(c.rows))
		x.dense.rank(columns[0], c.rows, c.at)
		for i, rank := range c.at {
			c.at[i] = x.heads[rank] - 1
		}
		return
	}
	c.hashes = keys.Hash(c.hashes, columns, total)
	rows := c.rows
	at := keys.Sized(c.at, len(c.rows))
	hashes := c.hashes
	buckets := x.buckets
	shift := x.shift & 63
	n := 0
	for _, row := range rows {
		hash := hashes[row]
		bucket := buckets[hash>>shift]
		rows[n], at[n] = row, int32(bucket)-1
		n += int(bucket >> (32 + hash>>32&31) & 1)
	}
	c.rows, c.at = rows[:n], at[:n]
}

// step lists up to limit pairs, or one for each row if that is more, and moves
// the cursor past them. Rows leave it at the end of their chains.
func (x *index) step(c *cursor, limit int, probe, build []int32) (_, _ []int32) {
	if x.next == nil {
		probe, build, c.rows, c.at = c.rows, c.at, probe[:0], build[:0]
		return probe, build
	}
	each := max(limit/len(c.rows), 1)
	probe, build = keys.Sized(probe, each*len(c.rows)), keys.Sized(build, each*len(c.rows))
	rows := c.rows
	positions := c.at
	next := x.next
	pairs := 0
	n := 0
	for i, row := range rows {
		at := positions[i]
		for end := pairs + each; at >= 0 && pairs < end; pairs++ {
			probe[pairs], build[pairs] = row, at
			at = next[at] - 1
		}
		rows[n], positions[n] = row, at
		n += keys.One(at >= 0)
	}
	c.rows, c.at = rows[:n], positions[:n]
	return probe[:pairs], build[:pairs]
}

// retire takes the rows whose flag is set out of the cursor.
func (c *cursor) retire(done []bool) {
	n := 0
	for i, row := range c.rows {
		c.rows[n], c.at[n] = row, c.at[i]
		n += keys.One(!done[row])
	}
	c.rows, c.at = c.rows[:n], c.at[:n]
}
