package rearrange

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// A row's place on the Z-order curve interleaves the bits of each key's rank, not of its
// value: the share of a sample that sorts below it. So every key, whatever its type or
// skew, splits the rows in half with its first bit, in quarters with its second, and so on.

// MaxKeys is the most columns that rows can be ordered by.
const MaxKeys = 16

const (
	curveBits  = 63
	rankBits   = 16
	sampleRows = 1 << 14
	// sampledTextBytes is how much of a long key tells its rank.
	sampledTextBytes = 512
)

// keyExprs returns what reads each key from the table's columns.
func (r *Rewrite) keyExprs(columns []plan.Column) ([]expr.Expr, error) {
	keys := make([]expr.Expr, len(r.Keys))
	for i, path := range r.Keys {
		keys[i] = columns[r.Table.Schema.Index(path[0])].Ref()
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

// compileSample returns the plan of the keys of some files' rows.
func (r *Rewrite) compileSample(files []int, consumer *exec.Operator) (*exec.Plan, error) {
	ids := &plan.IDs{}
	rows := r.scan(ids, files)
	keys, err := r.keyExprs(rows.Columns)
	if err != nil {
		return nil, err
	}
	rows.Scan.Output = slices.DeleteFunc(rows.Scan.Output, func(c plan.ScanColumn) bool {
		return !slices.ContainsFunc(r.Keys, func(key []string) bool { return c.Field == r.Table.Schema.Index(key[0]) })
	})
	project := &plan.Project{Input: rows.Scan}
	for _, key := range keys {
		project.Items = append(project.Items, plan.Item{Column: ids.NewColumn("key", key.Type()), Expr: key})
	}
	return exec.Compile(project, r.Exec, consumer)
}

func newSample(keys int) *sample {
	return &sample{values: make([][]vector.Value, keys), random: rand.New(rand.NewPCG(1, 1)), chance: 1}
}

// add keeps a reservoir, and draws how many rows to pass over instead of a lot for each.
func (s *sample) add(batch *vector.Batch) error {
	first := s.rows
	for s.rows += int64(batch.Rows); s.next < s.rows; s.next++ {
		slot := s.random.IntN(sampleRows)
		for i, column := range batch.Columns {
			value := column.Value(int(s.next - first))
			if kind := column.Type.Kind; len(value.Text) > sampledTextBytes && (kind == vector.String || kind == vector.Binary) {
				value.Text = strings.Clone(value.Text[:sampledTextBytes])
			}
			if s.next < sampleRows {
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

// curve places rows by some keys. It is compiled into a plan first, and fitted to a sample before that plan runs.
type curve struct {
	by     []expr.Expr
	scales []scale
	spread [256]int64
}

// expr is what to sort by.
func (c *curve) expr() expr.Expr {
	if len(c.by) == 1 {
		return c.by[0]
	}
	newKernel := func(*expr.Env, *expr.Call) (expr.Kernel, error) {
		var ranks []int32
		return func(out *vector.Vector, args []*vector.Vector) error {
			ranks = c.place(out, args, ranks)
			return nil
		}, nil
	}
	function := &expr.Function{Name: "zorder", SeesNulls: true, Infallible: true, Kernel: newKernel}
	return &expr.Call{Func: function, Args: c.by, Typ: vector.Int64Type}
}

// fit takes the keys' scales from a sample, and returns the places of the sample's own rows.
func (c *curve) fit(s *sample) *vector.Vector {
	sampled := make([]*vector.Vector, len(c.by))
	for i, values := range s.values {
		sampled[i] = vector.FromValues(c.by[i].Type(), values...)
		c.scales = append(c.scales, newScale(c.by[i].Type(), values))
	}
	if len(c.by) == 1 {
		return sampled[0]
	}
	c.spread = spreadTable(len(c.by))
	places := vector.New(vector.Int64Type, sampled[0].Len())
	c.place(places, sampled, nil)
	return places
}

// place writes each row's place, and returns ranks, which it needs as scratch space.
func (c *curve) place(out *vector.Vector, args []*vector.Vector, ranks []int32) []int32 {
	spread := &c.spread
	bits := min(rankBits, curveBits/len(args))
	places := vector.Values[int64](out)
	clear(places)
	ranks = keys.Sized(ranks, len(places))
	for i, key := range args {
		c.scales[i].rank(key, ranks)
		for row, rank := range ranks {
			rank >>= rankBits - bits
			places[row] |= (spread[rank>>8]<<(8*len(args)) | spread[rank&0xff]) << (len(args) - 1 - i)
		}
	}
	return ranks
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
