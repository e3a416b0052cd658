package expr

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/internal/expr/cast"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// compiler holds what the programs of one Evaluator or Filter share, and their first error.
type compiler struct {
	env *Env
	// inner says that a kernel is compiling, whose caller has the budget and divides the rows.
	inner     bool
	positions map[ColumnID]int
	err       error
	identity  []int32
	scratch   []int32
}

func newCompiler(env *Env, layout []ColumnID) *compiler {
	c := &compiler{env: env, inner: env != nil && env.budget != nil, positions: make(map[ColumnID]int, len(layout))}
	if !c.inner {
		c.env = env.withBudget()
	}
	for position, id := range slices.Backward(layout) {
		c.positions[id] = position
	}
	return c
}

func (c *compiler) fail(err error) { c.err = cmp.Or(c.err, err) }

// bindParams folds what the Env decides, so that kernels can specialize on it.
func (c *compiler) bindParams(e Expr) Expr {
	if VolatilityOf(e) == Immutable {
		return e
	}
	return Fold(c.env, e)
}

// all returns the selection of the first n rows, which must not be written to.
func (c *compiler) all(n int) []int32 {
	if n > len(c.identity) {
		c.identity = vector.SharedIdentity(n)
	}
	return c.identity[:n]
}

// rowsOf lists the rows of an input.
func (c *compiler) rowsOf(in input) []int32 {
	if in.sel == nil {
		return c.all(in.batch.Rows)
	}
	return in.sel
}

// inPieces is budget.inPieces, if the budget is the compiler's own.
func (c *compiler) inPieces(rows int, compute, use func(from, to int) error) error {
	if !c.inner {
		return c.env.budget.inPieces(rows, compute, use)
	}
	if err := compute(0, rows); err != nil {
		return err
	}
	return use(0, rows)
}

// piece returns some of an input's rows.
func (c *compiler) piece(in input, from, to int) input { return in.narrow(c.rowsOf(in)[from:to]) }

func (c *compiler) position(column *Column) int {
	position, ok := c.positions[column.ID]
	if !ok {
		c.fail(sqlerr.New(sqlerr.InternalError, "column %s (#%d) is not in the input", column.Name, column.ID))
	}
	return position
}

// step computes one node, with a row for each row of the input.
type step func(in input) (*vector.Vector, error)

// slot is a step with its latest result.
type slot struct {
	step  step
	typ   *vector.Type
	value *vector.Vector
	// fixed says that the value is the same in every batch.
	fixed bool
	// invariant says so too of a value that was too large to fold, and is computed when first needed.
	invariant bool
	// flattened is the value in flat form, once a kernel has asked for it.
	flattened     *vector.Vector
	scratch, view vector.Vector
}

// flat returns the value as a flat vector. A fixed one is expanded once, to any length.
func (s *slot) flat(rows int) *vector.Vector {
	if s.fixed {
		if s.scratch.Len() < rows {
			s.view.Slice(s.value, 0, rows)
			s.view.Flatten(&s.scratch)
		}
		s.view.Slice(&s.scratch, 0, rows)
		return &s.view
	}
	if s.flattened == nil {
		s.flattened = s.value.Flatten(&s.scratch)
	}
	return s.flattened
}

// program is the steps that all run on the same rows, operands first. What only
// some rows need is a program of its own, inside the step that picks those rows.
type program struct {
	*compiler
	slots  []*slot
	known  Set
	shared []*slot // by number in known
}

func (p *program) run(in input) error {
	for _, s := range p.slots {
		var err error
		if s.value, err = s.step(in); err != nil {
			return err
		}
		s.flattened = nil
	}
	return nil
}

// add returns the slot that holds e, adding the steps that it lacks.
func (p *program) add(e Expr) *slot {
	if number := p.known.Index(e); number >= 0 {
		return p.shared[number]
	}
	s := &slot{typ: e.Type(), fixed: isConstant(e), invariant: isInvariant(e)}
	s.step = p.compile(e)
	p.slots = append(p.slots, s)
	if VolatilityOf(e) != Volatile {
		p.known.Add(e)
		p.shared = append(p.shared, s)
	}
	return s
}

// isInvariant reports whether e is calls and casts of constants, none of them volatile.
func isInvariant(e Expr) bool {
	switch e := e.(type) {
	case *Call:
		return e.Func.Volatility != Volatile && !slices.ContainsFunc(e.Args, func(arg Expr) bool { return !isInvariant(arg) })
	case *Cast:
		return isInvariant(e.Arg)
	}
	return isConstant(e)
}

func (p *program) addAll(exprs []Expr) []*slot {
	slots := make([]*slot, len(exprs))
	for i, e := range exprs {
		slots[i] = p.add(e)
	}
	return slots
}

// branch is a program with one result.
type branch struct {
	program
	result *slot
}

func (c *compiler) branch(e Expr) *branch {
	b := &branch{program: program{compiler: c}}
	b.result = b.add(e)
	return b
}

func (b *branch) eval(in input) (*vector.Vector, error) {
	if b.err != nil {
		return nil, b.err
	}
	err := b.run(in)
	return b.result.value, err
}

func (p *program) compile(e Expr) step {
	switch e := e.(type) {
	case *Column:
		return columnStep(p.position(e))
	case *Constant:
		return constantStep(e.Value)
	case *Literal:
		return constantStep(vector.StringValue(e.Text))
	case *Param:
		return p.paramStep(e)
	case *Call:
		return p.callStep(e)
	case *Cast:
		return p.castStep(e)
	case *Field:
		return fieldStep(p.add(e.Arg), e.Index)
	case *Case:
		if positions, labels := numberLabels(e); labels != nil {
			return labelStep(p.caseStep(positions), labels)
		}
		return p.caseStep(e)
	case *Coalesce:
		return p.coalesceStep(e)
	case *And:
		return p.junctionStep(e.Args, false)
	case *Or:
		return p.junctionStep(e.Args, true)
	}
	return p.conditionStep(e)
}

func columnStep(position int) step {
	var selected vector.Vector
	return func(in input) (*vector.Vector, error) {
		if in.sel == nil {
			return in.batch.Columns[position], nil
		}
		selected.Gather(in.batch.Columns[position], in.sel)
		return &selected, nil
	}
}

func constantStep(value vector.Value) step {
	constant := vector.NewConstant(value, 1)
	return func(in input) (*vector.Vector, error) {
		constant.MakeConstant(in.rows())
		return constant, nil
	}
}

func (p *program) paramStep(e *Param) step {
	if e.Number < 1 || e.Number > len(p.env.Params) {
		p.fail(sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", e.Number))
		return nil
	}
	value := p.env.Params[e.Number-1]
	if value.Type.Equal(e.Typ) {
		return constantStep(value)
	}
	return p.castStep(&Cast{Const(value), e.Typ, Assignment})
}

func (p *program) callStep(e *Call) step {
	if e.Func.Kernel == nil {
		p.fail(sqlerr.New(sqlerr.FeatureNotSupported, "set-valued function %s called in context that cannot accept a set", e.Func.Name))
		return nil
	}
	kernel, err := e.Func.Kernel(p.env, e)
	if err != nil {
		// A bad constant argument fails the rows that reach it, as a bad variable one would.
		kernel = func(*vector.Vector, []*vector.Vector) error { return err }
	}
	a := p.newApplication(kernel, p.addAll(e.Args), e.Typ, !e.Func.SeesNulls, e.Func.Volatility)
	if e.Func.Costly || e.Typ.Physical() == vector.PhysicalString {
		a.remember()
	}
	if e.Func.Volatility == Volatile && !p.inner {
		return p.env.budget.replaying(a.eval)
	}
	return a.eval
}

func (p *program) castStep(e *Cast) step {
	arg := p.add(e.Arg)
	if isLossless(arg.typ, e.To) && storedAlike(arg.typ, e.To) {
		var relabeled vector.Vector
		return func(in input) (*vector.Vector, error) {
			relabeled.Slice(arg.value, 0, in.rows())
			relabeled.Type = e.To
			return &relabeled, nil
		}
	}
	convert := cast.New(arg.typ, e.To, cast.Options{
		Text: p.env.Text(), Cut: e.Mode >= Explicit, Try: e.Mode == Try, Saturate: e.Mode == Saturating,
	})
	kernel := func(out *vector.Vector, args []*vector.Vector) error { return convert(out, args[0]) }
	a := p.newApplication(kernel, []*slot{arg}, e.To, true, Stable)
	a.copiesElements = true
	a.skipsNulls = true
	if e.To.Physical() == vector.PhysicalString || arg.typ.IsFloat() && e.To.Kind == vector.Decimal {
		a.remember()
	}
	return a.eval
}

func fieldStep(arg *slot, index int) step {
	var field vector.Vector
	return func(in input) (*vector.Vector, error) {
		parent := arg.flat(in.rows())
		field.Slice(parent.Children[index], 0, in.rows())
		addNulls(&field, parent.Nulls)
		return &field, nil
	}
}

// addNulls makes the flagged rows of a flat or dictionary vector NULL.
func addNulls(v *vector.Vector, flags []bool) {
	if flags == nil {
		return
	}
	if v.Nulls == nil {
		v.Nulls = flags
		return
	}
	nulls := v.WritableNulls()
	for i, null := range flags {
		nulls[i] = oneIf(nulls[i])|oneIf(null) != 0
	}
}
