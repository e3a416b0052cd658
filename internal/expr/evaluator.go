package expr

import "github.com/deltasql/deltasql/internal/vector"

// Evaluator computes expressions for one worker. What they share is computed once.
type Evaluator struct {
	program *program
	results []*slot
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

// Each passes on a column for each expression, for as many of a batch's rows at a time as
// come to about vector.BatchBytes. They are valid during the call, and may borrow from the input.
func (e *Evaluator) Each(batch *vector.Batch, emit func(*vector.Batch) error) error {
	compute := func(from, to int) error { return e.program.run(e.program.piece(input{batch: batch}, from, to)) }
	return e.program.inPieces(batch.Rows, compute, func(from, to int) error {
		for i, result := range e.results {
			e.out.Columns[i] = result.value
		}
		e.out.Rows = to - from
		return emit(&e.out)
	})
}

// Eval is Each for a caller that needs all the rows at once. They are valid until the next call.
func (e *Evaluator) Eval(batch *vector.Batch) (*vector.Batch, error) {
	if batch.Rows == 0 {
		return e.newResult(), nil
	}
	var whole *vector.Batch
	err := e.Each(batch, func(piece *vector.Batch) error {
		if piece.Rows == batch.Rows {
			whole = piece
			return nil
		}
		if whole == nil {
			whole = e.newResult()
		}
		whole.Append(piece)
		if env := e.program.env; env.MemoryLimit > 0 && whole.Bytes() > 2*env.maxValue() {
			return env.budget.exhausted("a batch of values", whole.Bytes(), 2*env.maxValue())
		}
		return nil
	})
	return whole, err
}

func (e *Evaluator) newResult() *vector.Batch {
	empty := &vector.Batch{}
	for _, result := range e.results {
		empty.Columns = append(empty.Columns, vector.New(result.typ, 0))
	}
	return empty
}

// Evaluate computes an expression that reads no column. The Env may be nil.
func Evaluate(env *Env, e Expr) (vector.Value, error) {
	if value, ok := ValueOf(e); ok {
		return value, nil
	}
	if value, ok := env.given(e); ok {
		return value, nil
	}
	return evaluateIn(env.withBudget(), e)
}

// given returns the value of a parameter that needs no cast. The Env may be nil.
func (env *Env) given(e Expr) (vector.Value, bool) {
	param, ok := e.(*Param)
	if !ok || env == nil || param.Number < 1 || param.Number > len(env.Params) {
		return vector.Value{}, false
	}
	value := env.Params[param.Number-1]
	return value, value.Type.Equal(param.Typ)
}

// evaluateIn is Evaluate with a budget that is new.
func evaluateIn(env *Env, e Expr) (vector.Value, error) {
	defer env.budget.release()
	result, err := newCompiler(env, nil).branch(e).eval(input{batch: &vector.Batch{Rows: 1}})
	if err != nil {
		return vector.Value{}, err
	}
	most := env.MemoryLimit
	if boxed := result.BoxedBytes(); most > 0 && boxed > max(int(most), vector.BatchBytes) {
		return vector.Value{}, env.budget.exhausted("a constant", boxed, int(most))
	}
	return result.Value(0), nil
}

// Filter finds the rows for which a predicate is true, for one worker.
type Filter struct {
	compiler *compiler
	test     selector
	out      []int32
}

// NewFilter compiles a predicate for batches whose columns are those of layout.
func NewFilter(env *Env, layout []ColumnID, predicate Expr) (*Filter, error) {
	c := newCompiler(env, layout)
	return &Filter{compiler: c, test: c.selector(c.bindParams(predicate)), out: []int32{}}, c.err
}

// Select returns the rows that pass among those of sel, which ascends, or among all
// if it is nil. The result is never nil, and is valid until the next call.
func (f *Filter) Select(batch *vector.Batch, sel []int32) ([]int32, error) {
	in := input{batch, sel}
	if in.rows() == 0 {
		return f.out[:0], nil
	}
	f.out = withLength(f.out, in.rows())
	var chosen []int32
	passed := 0
	choose := func(from, to int) (err error) {
		chosen, err = f.test.choose(f.compiler.piece(in, from, to), f.out[passed:])
		return err
	}
	err := f.compiler.inPieces(in.rows(), choose, func(int, int) error {
		passed += len(chosen)
		return nil
	})
	return f.out[:passed], err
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
