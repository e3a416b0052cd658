package maintain

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// A row's place on the Z-order curve interleaves the bits of each key's rank, not of its
// value: the share of a sample that sorts below it. So every key, whatever its type or
// skew, splits the rows in half with its first bit, in quarters with its second, and so on.

const (
	maxKeys    = 16
	curveBits  = 63
	rankBits   = 16
	sampleRows = 1 << 14
)

// keyExprs returns what reads each key from the table's columns.
func (p policy) keyExprs(columns []plan.Column) ([]expr.Expr, error) {
	keys := make([]expr.Expr, len(p.keys))
	for i, path := range p.keys {
		keys[i] = columns[p.table.Schema.Index(path[0])].Ref()
		for _, name := range path[1:] {
			var err error
			if keys[i], err = expr.NewField(keys[i], name); err != nil {
				return nil, err
			}
		}
	}
	return keys, nil
}

// sample is a uniform sample of the keys of some rows.
type sample struct {
	rows   int64
	values [][]vector.Value
	random *rand.Rand
	// next is the position of the next row to keep, and chance that of any row from there on.
	next   int64
	chance float64
}

func (r rewriter) sample(ctx context.Context, files []int) (*sample, error) {
	ids := &plan.IDs{}
	rows := dml.ScanRows(ids, r.table, files)
	keys, err := r.keyExprs(rows.Columns)
	if err != nil {
		return nil, err
	}
	rows.Scan.Output = slices.DeleteFunc(rows.Scan.Output, func(c plan.ScanColumn) bool {
		return !slices.ContainsFunc(r.keys, func(key []string) bool { return c.Field == r.table.Schema.Index(key[0]) })
	})
	project := &plan.Project{Input: rows.Scan}
	for _, key := range keys {
		project.Items = append(project.Items, plan.Item{Column: ids.NewColumn("key", key.Type()), Expr: key})
	}
	s := &sample{values: make([][]vector.Value, len(keys)), random: rand.New(rand.NewPCG(1, 1)), chance: 1}
	return s, exec.Each(ctx, project, r.env.Exec, s.add)
}

// add keeps a reservoir, and draws how many rows to pass over instead of a lot for each.
func (s *sample) add(batch *vector.Batch) error {
	first := s.rows
	for s.rows += int64(batch.Rows); s.next < s.rows; s.next++ {
		slot := s.random.IntN(sampleRows)
		for i, column := range batch.Columns {
			if value := column.Value(int(s.next - first)); s.next < sampleRows {
				s.values[i] = append(s.values[i], value)
			} else {
				s.values[i][slot] = value
			}
		}
		if s.next >= sampleRows-1 {
			s.chance *= math.Exp(-s.random.ExpFloat64() / sampleRows)
			s.next += int64(-s.random.ExpFloat64() / math.Log1p(-s.chance))
		}
	}
	return nil
}

// curve returns the expression to sort by, and its values for the sample.
func (s *sample) curve(by []expr.Expr) (expr.Expr, *vector.Vector) {
	sampled, scales := make([]*vector.Vector, len(by)), make([]scale, len(by))
	for i, values := range s.values {
		sampled[i] = vector.FromValues(by[i].Type(), values...)
		scales[i] = newScale(by[i].Type(), values)
	}
	if len(by) == 1 {
		return by[0], sampled[0]
	}
	spread := spreadTable(len(by))
	bits := min(rankBits, curveBits/len(by))
	place := func(out *vector.Vector, args []*vector.Vector, ranks []int32) []int32 {
		places := vector.Values[int64](out)
		clear(places)
		ranks = keys.Sized(ranks, len(places))
		for i, key := range args {
			scales[i].rank(key, ranks)
			for row, rank := range ranks {
				rank >>= rankBits - bits
				places[row] |= (spread[rank>>8]<<(8*len(args)) | spread[rank&0xff]) << (len(args) - 1 - i)
			}
		}
		return ranks
	}
	newKernel := func(*expr.Env, *expr.Call) (expr.Kernel, error) {
		var ranks []int32
		return func(out *vector.Vector, args []*vector.Vector) error {
			ranks = place(out, args, ranks)
			return nil
		}, nil
	}
	places := vector.New(vector.Int64Type, sampled[0].Len())
	place(places, sampled, nil)
	function := &expr.Function{Name: "zorder", SeesNulls: true, Infallible: true, Kernel: newKernel}
	return &expr.Call{Func: function, Args: by, Typ: vector.Int64Type}, places
}

// spreadTable moves bit n of each byte to bit n*stride.
func spreadTable(stride int) (table [256]int64) {
	for b := range table {
		for bit := range 8 {
			table[b] |= int64(b>>bit&1) << (bit * stride)
		}
	}
	return table
}

// scale ranks the values of one key.
type scale struct {
	// marks are the sample's distinct values in order, without NULL.
	marks *vector.Vector
	// ranks has the rank of the values above the previous mark and up to each one, and last that of NULL.
	ranks []uint16
}

// newScale ranks a repeated value by the middle of its run, so that two values fall into different halves.
func newScale(t *vector.Type, values []vector.Value) scale {
	slices.SortFunc(values, vector.Value.Compare)
	s := scale{marks: vector.New(t, 0)}
	nullRank := uint16(1<<rankBits - 1)
	for start, end := 0, 0; start < len(values); start = end {
		for end < len(values) && values[end].Compare(values[start]) == 0 {
			end++
		}
		rank := uint16((start + end) << (rankBits - 1) / len(values))
		if values[start].Null {
			nullRank = rank
			break
		}
		s.marks.AppendValue(values[start])
		s.ranks = append(s.ranks, rank)
	}
	s.ranks = append(s.ranks, nullRank)
	return s
}

// rank writes the rank of each row of a flat vector.
func (s scale) rank(key *vector.Vector, out []int32) {
	clear(out)
	switch physical := key.Type.Physical(); {
	case s.marks.Len() == 0:
	case physical == vector.PhysicalInt32:
		countLower(vector.Values[int32](s.marks), vector.Values[int32](key), out)
	case physical == vector.PhysicalInt64:
		countLower(vector.Values[int64](s.marks), vector.Values[int64](key), out)
	default:
		for row := range out {
			out[row] = int32(sort.Search(s.marks.Len(), func(i int) bool { return vector.CompareRows(s.marks, i, key, row) >= 0 }))
		}
	}
	for row, position := range out {
		if key.IsNull(row) {
			position = int32(len(s.ranks) - 1)
		}
		out[row] = int32(s.ranks[position])
	}
}

// countLower adds to each count how many marks are below its value. All rows take
// each step of a binary search together, without branches, so that their loads overlap.
func countLower[T int32 | int64](marks, values []T, counts []int32) {
	values = values[:len(counts)]
	for n := int32(len(marks)); n > 0; n /= 2 {
		step := n - n/2
		for row, at := range counts {
			counts[row] = at + step&-int32(keys.One(marks[at+step-1] < values[row]))
		}
	}
}
