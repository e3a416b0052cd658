package maintain

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/expr"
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
	s := &sample{values: make([][]vector.Value, len(keys)), random: rand.New(rand.NewPCG(1, 1))}
	return s, exec.Each(ctx, project, r.env.Exec, s.add)
}

// add keeps a reservoir.
func (s *sample) add(batch *vector.Batch) error {
	for row := range batch.Rows {
		s.rows++
		slot := s.random.Int64N(s.rows)
		for i, column := range batch.Columns {
			if s.rows <= sampleRows {
				s.values[i] = append(s.values[i], column.Value(row))
			} else if slot < sampleRows {
				s.values[i][slot] = column.Value(row)
			}
		}
	}
	return nil
}

// curve returns the expression to sort by.
func (s *sample) curve(keys []expr.Expr) expr.Expr {
	if len(keys) == 1 {
		return keys[0]
	}
	scales := make([]scale, len(keys))
	for i, values := range s.values {
		scales[i] = newScale(keys[i].Type(), values)
	}
	spread := spreadTable(len(keys))
	bits := min(rankBits, curveBits/len(keys))
	kernel := func(out *vector.Vector, args []*vector.Vector) error {
		places := vector.Values[int64](out)
		clear(places)
		for i, key := range args {
			rankOf := scales[i].ranker(key)
			for row := range places {
				rank := rankOf(row) >> (rankBits - bits)
				places[row] |= (spread[rank>>8]<<(8*len(args)) | spread[rank&0xff]) << (len(args) - 1 - i)
			}
		}
		return nil
	}
	function := &expr.Function{Name: "zorder", SeesNulls: true, Infallible: true,
		Kernel: func(*expr.Env, *expr.Call) (expr.Kernel, error) { return kernel, nil }}
	return &expr.Call{Func: function, Args: keys, Typ: vector.Int64Type}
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

// ranker returns the rank of each row of a flat vector.
func (s scale) ranker(key *vector.Vector) func(row int) uint16 {
	var position func(row int) int
	switch key.Type.Physical() {
	case vector.PhysicalInt32:
		position = searcher[int32](s.marks, key)
	case vector.PhysicalInt64:
		position = searcher[int64](s.marks, key)
	case vector.PhysicalString:
		position = searcher[string](s.marks, key)
	default:
		position = func(row int) int {
			return sort.Search(s.marks.Len(), func(i int) bool { return vector.CompareRows(s.marks, i, key, row) >= 0 })
		}
	}
	return func(row int) uint16 {
		if key.IsNull(row) {
			return s.ranks[len(s.ranks)-1]
		}
		return s.ranks[position(row)]
	}
}

func searcher[T int32 | int64 | string](marks, key *vector.Vector) func(row int) int {
	sorted, values := vector.Values[T](marks), vector.Values[T](key)
	return func(row int) int {
		position, _ := slices.BinarySearch(sorted, values[row])
		return position
	}
}
