package window

import (
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func fill[T vector.Element](c *computation, value func(row int) T) {
	values := reset[T](&c.out, c.Function.Result, c.rows.Rows)
	for row := range values {
		values[row] = value(row)
	}
}

func (c *computation) rank() {
	partitions, peers := c.partitions(), c.peers()
	size := func(row int) float64 { return float64(partitions.end(row) - partitions.start(row)) }
	switch c.Function.Window {
	case aggregate.Rank:
		fill(c, func(row int) int64 { return int64(peers.start(row)-partitions.start(row)) + 1 })
	case aggregate.DenseRank:
		c.denseRank()
	case aggregate.PercentRank:
		fill(c, func(row int) float64 { return float64(peers.start(row)-partitions.start(row)) / max(size(row)-1, 1) })
	case aggregate.CumeDist:
		fill(c, func(row int) float64 { return float64(peers.end(row)-partitions.start(row)) / size(row) })
	default:
		fill(c, func(row int) int64 { return int64(c.here.from+row-partitions.start(row)) + 1 })
	}
}

func (c *computation) denseRank() {
	partitions, peers := c.partitions(), c.peers()
	first := c.pages[c.page].outlines[c.OrderKeys].atPartition
	fill(c, func(row int) int64 {
		group := peers.number + int(peers.of[row])
		if partitions.start(row) == c.here.from+row {
			first = group
		}
		return int64(group-first) + 1
	})
}

// ntile reads the number of buckets from each partition's first row. The first buckets are the larger.
func (c *computation) ntile() error {
	partitions := c.partitions()
	tiles := reset[int32](&c.out, vector.Int32Type, c.rows.Rows)
	for row := 0; row < len(tiles); {
		partition := span{partitions.start(row), partitions.end(row)}
		counts, at := c.argument(0), row
		if partition.from < c.here.from {
			page := c.pageOf(partition.from)
			rows, err := c.read(page)
			if err != nil {
				return err
			}
			counts, at = rows.Columns[c.Positions[0]], partition.from-c.pages[page].first
		}
		end := min(partition.to, c.here.to) - c.here.from
		if counts.IsNull(at) {
			for ; row < end; row++ {
				c.out.SetNull(row)
			}
			continue
		}
		buckets := int(vector.At[int64](counts, at))
		if buckets <= 0 {
			return sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		fillTiles(tiles[row:end], c.here.from+row-partition.from, partition.to-partition.from, buckets)
		row = end
	}
	return nil
}

// fillTiles numbers the buckets of a partition's rows from the first on.
func fillTiles(tiles []int32, first, rows, buckets int) {
	size, larger := rows/buckets, rows%buckets
	tile := first / (size + 1)
	if tile >= larger {
		tile = (first - larger) / size
	}
	end := (tile+1)*size + min(tile+1, larger)
	for i := range tiles {
		if first+i == end {
			tile++
			end += size + keys.One(tile < larger)
		}
		tiles[i] = int32(tile) + 1
	}
}
