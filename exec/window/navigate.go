package window

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func fill[T vector.Element](t *vector.Type, rows int, value func(row int) T) *vector.Vector {
	values := make([]T, rows)
	for row := range values {
		values[row] = value(row)
	}
	return vector.Of(t, values)
}

func (p *part) rank(f *aggregate.Function) *vector.Vector {
	partitions := &p.partitions
	peers := &p.peers
	rows := p.rows.Rows
	size := func(row int) float64 { return float64(partitions.end(row) - partitions.start(row)) }
	switch f.Window {
	case aggregate.Rank:
		return fill(f.Result, rows, func(row int) int64 { return int64(peers.start(row)-partitions.start(row)) + 1 })
	case aggregate.DenseRank:
		return fill(f.Result, rows, func(row int) int64 { return int64(peers.of[row]-peers.of[partitions.start(row)]) + 1 })
	case aggregate.PercentRank:
		return fill(f.Result, rows, func(row int) float64 { return float64(peers.start(row)-partitions.start(row)) / max(size(row)-1, 1) })
	case aggregate.CumeDist:
		return fill(f.Result, rows, func(row int) float64 { return float64(peers.end(row)-partitions.start(row)) / size(row) })
	}
	return fill(f.Result, rows, func(row int) int64 { return int64(row) - int64(partitions.start(row)) + 1 })
}

// ntile reads the number of buckets from each partition's first row. The first buckets are the larger.
func (p *part) ntile(arg *vector.Vector) (*vector.Vector, error) {
	out := vector.New(vector.Int32Type, p.rows.Rows)
	counts := vector.Values[int64](arg)
	tiles := vector.Values[int32](out)
	for row := range tiles {
		start := p.partitions.start(row)
		if arg.IsNull(int(start)) {
			out.SetNull(row)
			continue
		}
		buckets := counts[start]
		rows := int64(p.partitions.end(row) - start)
		position := int64(row) - int64(start)
		if buckets <= 0 {
			return nil, sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
		}
		size, larger := rows/buckets, rows%buckets
		if position < larger*(size+1) {
			tiles[row] = int32(position/(size+1)) + 1
		} else {
			tiles[row] = int32((position-larger)/size) + 1
		}
	}
	return out, nil
}

// counted lists the rows that a navigation function sees: all, or with IGNORE NULLS those with a value.
type counted struct {
	rows []int32
	// before has, for each row and for the end, how many of rows are lower.
	before []int32
}

func newCounted(values *vector.Vector, ignoreNulls bool) counted {
	all := vector.Identity(nil, values.Len()+1)
	if !ignoreNulls || values.Nulls == nil {
		return counted{all, all}
	}
	c := counted{before: all}
	for row, null := range values.Nulls {
		if !null {
			c.rows = append(c.rows, int32(row))
		}
		c.before[row+1] = int32(len(c.rows))
	}
	return c
}

// nth returns the row of that index within a span, or -1.
func (c counted) nth(s span, index int64) int32 {
	if index < 0 || index >= c.count(s) {
		return -1
	}
	return c.rows[int64(c.before[s.from])+index]
}

func (c counted) count(s span) int64 {
	if s.from >= s.to {
		return 0
	}
	return int64(c.before[s.to] - c.before[s.from])
}

// shift is lag for the direction -1, and lead for 1.
func (p *part) shift(call *Call, args []*vector.Vector, direction int64) *vector.Vector {
	seen := newCounted(args[0], call.IgnoreNulls)
	source := args[0]
	if len(args) > 2 {
		source = args[0].Clone()
		source.Append(args[2])
	}
	var offsets []int64
	if len(args) > 1 {
		offsets = vector.Values[int64](args[1])
	}
	picks := make([]int32, p.rows.Rows)
	for row := range picks {
		offset := direction
		if offsets != nil {
			picks[row] = -1
			if args[1].IsNull(row) {
				continue
			}
			offset *= max(offsets[row], -math.MaxInt64)
		}
		picks[row] = p.neighbour(seen, row, offset)
		if picks[row] < 0 && len(args) > 2 {
			picks[row] = int32(p.rows.Rows + row)
		}
	}
	return gathered(source, picks)
}

func (p *part) neighbour(seen counted, row int, offset int64) int32 {
	switch {
	case offset > 0:
		return seen.nth(span{int32(row) + 1, p.partitions.end(row)}, offset-1)
	case offset < 0:
		earlier := span{p.partitions.start(row), int32(row)}
		return seen.nth(earlier, seen.count(earlier)+offset)
	}
	return int32(row)
}

func gathered(source *vector.Vector, picks []int32) *vector.Vector {
	out := &vector.Vector{}
	keys.GatherOrNull(out, source, picks)
	return out
}

// frameValue is first_value, last_value and nth_value.
func (p *part) frameValue(call *Call, args []*vector.Vector) (*vector.Vector, error) {
	seen := newCounted(args[0], call.IgnoreNulls)
	picks := make([]int32, p.rows.Rows)
	for row, frame := range p.frames(call) {
		pieces := p.pieces(call, frame, row)
		index := int64(0)
		picks[row] = -1
		switch {
		case call.Function.Window == aggregate.LastValue:
			index = seen.count(pieces[0]) + seen.count(pieces[1]) + seen.count(pieces[2]) - 1
		case call.Function.Window == aggregate.FirstValue:
		case args[1].IsNull(row):
			continue
		default:
			n := vector.At[int64](args[1], row)
			index = n - 1
			if n <= 0 {
				return nil, sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		for _, piece := range pieces {
			picks[row] = max(picks[row], seen.nth(piece, index))
			index -= seen.count(piece)
		}
	}
	return gathered(args[0], picks), nil
}
