package scan

import (
	"cmp"
	"context"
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
	// lead is positive for a key filter that drops most rows, and higher the more it drops.
	lead float64

	// passes tells for each entry of dictionary, and then for NULL, whether it passes (-1) or not (0).
	// It is empty if rows have to be tested.
	dictionary *vector.Vector
	passes     []int32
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
		to := from + 1
		columns := expr.Columns(filters[from])
		for to < len(filters) && slices.Equal(expr.Columns(filters[to]), columns) {
			to++
		}
		grouped = append(grouped, expr.AllOf(filters[from:to]...))
		from = to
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

// byLead moves selective key filters to the front. The others keep their order, on which errors may depend.
func byLead(a, b *stage) int { return cmp.Compare(b.lead, a.lead) }

func (st *stage) apply(ctx context.Context, r *reader) error {
	before := len(r.selection)
	if st.resting > 0 {
		st.resting -= before
		return nil
	}
	err := st.narrow(ctx, r)
	st.tried, st.passed = st.tried+before, st.passed+len(r.selection)
	if st.optional && st.tried >= trialRows {
		if 4*st.passed > 3*st.tried {
			st.resting = restRows
		}
		st.lead = max(st.lead, 0.5-float64(st.passed)/float64(st.tried))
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
			r.selection = selectByCode(r.roomFor(r.rows), r.selection, v, st.passes)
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
	kept, selection := r.roomFor(len(rows))[:len(rows)], r.selection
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
	st.dictionary = dictionary
	st.passes = append(st.passes[:0], make([]int32, dictionary.Len()+1)...)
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
			st.passes[from+int(row)] = -1
		}
	}
}
