package scan

import (
	"context"
	"math/bits"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// A key filter that has kept more than three quarters of a trial's rows rests for many times as many.
const (
	trialRows = 16 << 10
	restRows  = 16 * trialRows
)

// stage narrows the selection by a filter or a join key.
type stage struct {
	// columns are the positions in the scan of input's.
	columns []int
	input   vector.Batch
	// test returns the rows of a batch that pass.
	test func(*vector.Batch) ([]int32, error)
	// repeatable says that test gives a value the same answer each time.
	repeatable bool

	// optional marks a key filter, which the join would apply anyway.
	optional               bool
	tried, passed, resting int

	// passes tells for each entry of dictionary, and then for NULL, whether it passes.
	// It is empty if rows have to be tested.
	dictionary *vector.Vector
	passes     []uint8
}

func (s *scan) newStages() ([]*stage, error) {
	var stages []*stage
	for _, filter := range groupFilters(s.filters) {
		layout := expr.Columns(filter)
		compiled, err := expr.NewFilter(s.query.Env, layout, filter)
		if err != nil {
			return nil, err
		}
		st := &stage{repeatable: expr.VolatilityOf(filter) != expr.Volatile}
		st.test = func(batch *vector.Batch) ([]int32, error) { return compiled.Select(batch, nil) }
		for _, id := range layout {
			st.columns = append(st.columns, s.positions[id])
		}
		stages = append(stages, st)
	}
	for _, key := range s.keys {
		stages = append(stages, keyStage(key))
	}
	return stages, nil
}

// groupFilters joins neighbours that read the same columns, such as the halves of a BETWEEN.
func groupFilters(filters []expr.Expr) []expr.Expr {
	var grouped []expr.Expr
	for from := 0; from < len(filters); {
		to, columns := from+1, expr.Columns(filters[from])
		for to < len(filters) && slices.Equal(expr.Columns(filters[to]), columns) {
			to++
		}
		grouped, from = append(grouped, expr.AllOf(filters[from:to]...)), to
	}
	return grouped
}

func keyStage(key pipeline.KeyFilter) *stage {
	match := key.NewMatcher()
	var rows []int32
	return &stage{columns: []int{key.Column}, repeatable: true, optional: true, test: func(batch *vector.Batch) ([]int32, error) {
		rows = vector.Identity(rows, batch.Rows)
		return match(batch.Columns[0], rows), nil
	}}
}

func (st *stage) apply(ctx context.Context, r *reader) error {
	before := len(r.selection)
	if st.resting > 0 {
		st.resting -= before
		return nil
	}
	err := st.narrow(ctx, r)
	if st.tried, st.passed = st.tried+before, st.passed+len(r.selection); st.optional && st.tried >= trialRows {
		if 4*st.passed > 3*st.tried {
			st.resting = restRows
		}
		st.tried, st.passed = 0, 0
	}
	return err
}

func (st *stage) narrow(ctx context.Context, r *reader) error {
	if len(st.columns) == 1 && st.repeatable {
		v, err := r.decode(ctx, st.columns[0])
		if err != nil {
			return err
		}
		// The dictionary is worth testing if the rows that get this far outnumber its entries.
		if v.Form == vector.Dictionary && v.Dict != st.dictionary &&
			int64(v.Dict.Len())*int64(r.rows) <= r.morsel.stored.Rows()*int64(len(r.selection))/2 {
			st.testDictionary(v.Dict)
		}
		if v.Form == vector.Dictionary && v.Dict == st.dictionary && len(st.passes) > 0 {
			r.selection = selectByCode(r.kept, r.selection, v, st.passes)
			return nil
		}
	}
	return st.testRows(ctx, r)
}

func (st *stage) testRows(ctx context.Context, r *reader) error {
	st.input = vector.Batch{Columns: st.input.Columns[:0], Rows: len(r.selection)}
	for _, position := range st.columns {
		v, err := r.selected(ctx, position)
		if err != nil {
			return err
		}
		st.input.Columns = append(st.input.Columns, v)
	}
	rows, err := st.test(&st.input)
	if err != nil || len(rows) == len(r.selection) {
		return err
	}
	kept, selection := r.kept[:len(rows)], r.selection
	if len(selection) == r.rows {
		copy(kept, rows)
	} else {
		for i, row := range rows {
			kept[i] = selection[row]
		}
	}
	r.selection = kept
	return nil
}

// testDictionary gives up on an error, since no row that gets this far need have that entry.
func (st *stage) testDictionary(dictionary *vector.Vector) {
	st.dictionary, st.passes = dictionary, append(st.passes[:0], make([]uint8, dictionary.Len()+1)...)
	part := &vector.Vector{}
	for from := 0; from < len(st.passes); from += part.Len() {
		if from < dictionary.Len() {
			part.Slice(dictionary, from, min(from+vector.DefaultBatchRows, dictionary.Len()))
		} else {
			part = vector.FromValues(dictionary.Type, vector.NullValue(dictionary.Type))
		}
		rows, err := st.test(&vector.Batch{Columns: []*vector.Vector{part}, Rows: part.Len()})
		if err != nil {
			st.passes = st.passes[:0]
			return
		}
		for _, row := range rows {
			st.passes[from+int(row)] = 1
		}
	}
}

// selectByCode writes to out, which may be selection itself, without branching on the data.
func selectByCode(out, selection []int32, v *vector.Vector, passes []uint8) []int32 {
	codes, n := v.Codes, 0
	switch {
	case v.Nulls != nil:
		null := int32(len(passes) - 1)
		for _, row := range selection {
			code := codes[row]
			if v.Nulls[row] {
				code = null
			}
			out[n] = row
			n += int(passes[code])
		}
	case len(selection) == len(codes):
		n = selectAllByCode(out, codes, passes)
	default:
		for _, row := range selection {
			out[n] = row
			n += int(passes[codes[row]])
		}
	}
	return out[:n]
}

// selectAllByCode is the hottest loop of most scans. It collects a bit for each of
// 64 rows first, so that no load waits for a store whose address depends on the data.
func selectAllByCode(out, codes []int32, passes []uint8) int {
	n, first := 0, int32(0)
	for ; len(codes) >= 64; codes, first = codes[64:], first+64 {
		var mask uint64
		for block := 56; block >= 0; block -= 8 {
			c := (*[8]int32)(codes[block:])
			low := passes[c[0]] + 2*passes[c[1]] + 4*(passes[c[2]]+2*passes[c[3]])
			high := passes[c[4]] + 2*passes[c[5]] + 4*(passes[c[6]]+2*passes[c[7]])
			mask = mask<<8 | uint64(low|high<<4)
		}
		kept := out[n : n+bits.OnesCount64(mask)]
		for i := range kept {
			kept[i] = first + int32(bits.TrailingZeros64(mask))
			mask &= mask - 1
		}
		n += len(kept)
	}
	for i, code := range codes {
		out[n] = first + int32(i)
		n += int(passes[code])
	}
	return n
}
