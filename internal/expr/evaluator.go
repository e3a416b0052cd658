package expr

import "github.com/deltasql/deltasql/internal/vector"

// Evaluator computes expressions for one worker. What they share is computed once.
type Evaluator struct {
	program *program
	results []*slot
	empty   *vector.Batch
	out     vector.Batch
}

// NewEvaluator compiles expressions for batches whose columns are those of layout.
// A column that no expression reads may be nil in a batch.
func NewEvaluator(env *Env, layout []ColumnID, exprs ...Expr) (*Evaluator, error) {
	c := newCompiler(env, layout)
	e := &Evaluator{program: &program{compiler: c}, out: vector.Batch{Columns: make([]*vector.Vector, len(exprs))}}
	for _, result := range exprs {
		e.results = append(e.results, e.program.add(c.bindParams(result)))
	}
	return e, c.err
}

// Eval returns a column for each expression. They are valid until the next call,
// and may borrow from the input.
func (e *Evaluator) Eval(batch *vector.Batch) (*vector.Batch, error) {
	if batch.Rows == 0 {
		if e.empty == nil {
			e.empty = &vector.Batch{}
			for _, result := range e.results {
				e.empty.Columns = append(e.empty.Columns, vector.New(result.typ, 0))
			}
		}
		return e.empty, nil
	}
	if err := e.program.run(input{batch: batch}); err != nil {
		return nil, err
	}
	for i, result := range e.results {
		e.out.Columns[i] = result.value
	}
	e.out.Rows = batch.Rows
	return &e.out, nil
}

// Evaluate computes an expression that reads no column. The Env may be nil.
func Evaluate(env *Env, e Expr) (vector.Value, error) {
	if value, ok := ValueOf(e); ok {
		return value, nil
	}
	c := newCompiler(env, nil)
	result, err := c.branch(e).eval(input{batch: &vector.Batch{Rows: 1}})
	if err != nil {
		return vector.Value{}, err
	}
	return result.Value(0), nil
}

// Filter finds the rows for which a predicate is true, for one worker.
type Filter struct {
	selector selector
	out      []int32
}

// NewFilter compiles a predicate for batches whose columns are those of layout.
func NewFilter(env *Env, layout []ColumnID, predicate Expr) (*Filter, error) {
	c := newCompiler(env, layout)
	return &Filter{selector: c.selector(c.bindParams(predicate)), out: []int32{}}, c.err
}

// Select returns the rows that pass among those of sel, which ascends, or among all
// if it is nil. The result is never nil, and is valid until the next call.
func (f *Filter) Select(batch *vector.Batch, sel []int32) ([]int32, error) {
	in := input{batch, sel}
	if in.rows() == 0 {
		return f.out[:0], nil
	}
	f.out = withLength(f.out, in.rows())
	return f.selector.choose(in, f.out)
}

// input is the rows of a batch that a step works on; nil selects all. It is never empty.
type input struct {
	batch *vector.Batch
	sel   []int32
}

func (in input) rows() int {
	if in.sel == nil {
		return in.batch.Rows
	}
	return len(in.sel)
}

// narrow keeps some of the rows, and keeps a dense input dense if that is all of them.
func (in input) narrow(sel []int32) input {
	if len(sel) < in.rows() {
		in.sel = sel
	}
	return in
}

// withLength resizes a scratch buffer without keeping its contents.
func withLength[T any](buffer []T, n int) []T {
	if n > cap(buffer) {
		return make([]T, n, max(n, 2*cap(buffer)))
	}
	return buffer[:n]
}
