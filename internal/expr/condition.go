package expr

import (
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// conditionStep computes a comparison or other test as a value.
func (p *program) conditionStep(e Expr) step {
	switch e := e.(type) {
	case *Not:
		return p.newApplication(notKernel, []*slot{p.add(e.Arg)}, vector.BoolType, true, Immutable).eval
	case *IsNull:
		return isNullStep(p.add(e.Arg), e.Negated)
	case *Compare:
		kernel := p.testKernel(compareTest(e.Op, e.Left.Type()), false)
		return p.newApplication(kernel, p.addAll(Children(e)), vector.BoolType, e.Op.IsStrict(), Immutable).eval
	case *InList:
		if !allConstant(e.List) {
			return p.compile(expandInList(e))
		}
		if e.Negated {
			return p.compile(&Not{Negate(e)})
		}
		kernel := p.testKernel(listTest(e), slices.ContainsFunc(e.List, IsNullConstant))
		return p.newApplication(kernel, []*slot{p.add(e.Arg)}, vector.BoolType, true, Immutable).eval
	}
	p.fail(sqlerr.New(sqlerr.InternalError, "cannot evaluate %T", e))
	return nil
}

func notKernel(out *vector.Vector, args []*vector.Vector) error {
	results := vector.Values[bool](out)
	for i, b := range vector.Values[bool](args[0]) {
		results[i] = !b
	}
	return nil
}

func isNullStep(arg *slot, negated bool) step {
	var out vector.Vector
	return func(in input) (*vector.Vector, error) {
		if arg.value.Nulls == nil || arg.value.Form == vector.Constant {
			out.SetConstant(vector.BoolValue(arg.value.IsNull(0) != negated), in.rows())
			return &out, nil
		}
		out.Reset(vector.BoolType, in.rows())
		results := vector.Values[bool](&out)
		for i, null := range arg.value.Nulls {
			results[i] = null != negated
		}
		return &out, nil
	}
}

// testKernel records which rows pass a test. The others are false, or else NULL.
func (c *compiler) testKernel(t test, othersAreNull bool) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		c.scratch = withLength(c.scratch, out.Len())
		passed := t(args[0], args[len(args)-1], c.all(out.Len()), c.scratch)
		results := vector.Values[bool](out)
		clear(results)
		scatter(results, passed, []bool{true})
		if othersAreNull {
			nulls := out.WritableNulls()
			for i, result := range results {
				nulls[i] = !result
			}
		}
		return nil
	}
}

// expandInList compares with each member of a list that is not a constant, and with the constants together.
func expandInList(e *InList) Expr {
	var terms, constants []Expr
	for _, member := range e.List {
		if isConstant(member) {
			constants = append(constants, member)
		} else {
			terms = append(terms, &Compare{Eq, e.Arg, member})
		}
	}
	if len(constants) > 0 {
		terms = append(terms, &InList{Arg: e.Arg, List: constants})
	}
	if e.Negated {
		return Negate(&Or{terms})
	}
	return &Or{terms}
}
