package expr

import (
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

// application runs a kernel, and spares it the forms of vectors and, if it is strict, NULLs.
type application struct {
	budget   *budget
	kernel   Kernel
	operands []*slot
	typ      *vector.Type
	strict   bool
	volatile bool
	// skipsNulls says that the kernel, though strict, passes over NULLs by itself.
	skipsNulls bool
	// hopeful tries the kernel on the values under NULLs too, until it fails on them.
	hopeful bool
	// variable is the one operand that is not fixed, or -1.
	variable int
	// sized says that the result may hold text or lists, which the budget bounds.
	sized bool
	// copiesElements says that the kernel goes through all that its operands' lists hold.
	copiesElements bool
	// settled says that out holds the result for operands that never change.
	settled bool

	args       []*vector.Vector
	views      []vector.Vector
	out, coded vector.Vector
	dictionary dictionaryCache
	entries    *vector.Vector // the results for the dictionary

	nullFlags       []bool
	present, places []int32
	compact         vector.Vector
	compactArgs     []vector.Vector
}

func (c *compiler) newApplication(kernel Kernel, operands []*slot, t *vector.Type, strict bool, volatility Volatility) *application {
	a := &application{
		budget: c.env.budget, sized: !isFixedWidth(t),
		kernel: kernel, operands: operands, typ: t, strict: strict, volatile: volatility == Volatile,
		hopeful: isFixedWidth(t) && volatility == Immutable, variable: -1,
		args: make([]*vector.Vector, len(operands)), views: make([]vector.Vector, len(operands)),
	}
	variables := 0
	for i, operand := range operands {
		if !operand.fixed {
			a.variable = i
			variables++
			a.hopeful = a.hopeful && isFixedWidth(operand.typ)
		}
	}
	if variables != 1 || a.volatile {
		a.variable = -1
	}
	return a
}

func isFixedWidth(t *vector.Type) bool { return !t.IsNested() && t.Physical() != vector.PhysicalString }

func (a *application) eval(in input) (*vector.Vector, error) {
	if err := a.budget.env.Canceled(); err != nil {
		return nil, err
	}
	rows := in.rows()
	if !a.volatile && !slices.ContainsFunc(a.operands, func(s *slot) bool { return s.value.Form != vector.Constant }) {
		err := a.runOnConstants()
		a.out.MakeConstant(rows)
		return &a.out, err
	}
	if a.variable >= 0 && a.throughDictionary(a.operands[a.variable].value) {
		return &a.coded, nil
	}
	for i, operand := range a.operands {
		a.args[i] = operand.flat(rows)
	}
	if a.volatile {
		return &a.out, a.runUndivided(rows)
	}
	if a.sized {
		if err := a.budget.expect(a.weighOperands(rows)); err != nil {
			return nil, err
		}
	}
	return &a.out, a.run(rows)
}

func (a *application) runOnConstants() error {
	if a.settled {
		return nil
	}
	for i, operand := range a.operands {
		a.views[i].Slice(operand.value, 0, 1)
		a.views[i].Form, a.args[i] = vector.Flat, &a.views[i]
	}
	err := a.runUndivided(1)
	a.settled = err == nil && !slices.ContainsFunc(a.operands, func(s *slot) bool { return !s.invariant })
	return err
}

// throughDictionary computes the result for each entry of a dictionary, if that pays.
// An entry that no row uses may fail, so a failure only sends the work to the rows.
func (a *application) throughDictionary(v *vector.Vector) bool {
	if v.Form != vector.Dictionary || !a.strict && v.Nulls != nil {
		return false
	}
	usable, stale := a.dictionary.consider(v.Dict, v.Len())
	if stale {
		for i, operand := range a.operands {
			if i != a.variable {
				a.args[i] = operand.flat(v.Dict.Len())
			}
		}
		entries := &a.views[a.variable]
		entries.Slice(v.Dict, 0, v.Dict.Len())
		entries.Type, a.args[a.variable] = v.Type, entries
		if a.runOnEntries(v.Dict.Len()) != nil {
			a.dictionary.refuse()
			return false
		}
		a.entries = &a.out
		if v.Dict.Frozen {
			a.entries = a.out.Clone()
			a.entries.Frozen = true
		}
	}
	if !usable {
		return false
	}
	a.coded.Slice(v, 0, v.Len())
	a.coded.Type, a.coded.Dict = a.typ, a.entries
	if a.entries.Nulls != nil {
		nulls := a.coded.WritableNulls()
		for row, code := range v.Codes {
			nulls[row] = nulls[row] || a.entries.Nulls[code]
		}
	}
	return true
}

// runKernel applies the kernel to a.args, into a.out.
func (a *application) runKernel(rows int) error {
	nulls := a.nullRows(rows)
	if nulls == nil || a.hopeful {
		a.out.Reset(a.typ, rows)
		err := a.kernel(&a.out, a.args)
		if err == nil || nulls == nil {
			addNulls(&a.out, nulls)
			return err
		}
		a.hopeful = false
	}
	return a.runOnPresent(nulls)
}

// nullRows flags the rows that a strict kernel has no say in, or is nil.
func (a *application) nullRows(rows int) (nulls []bool) {
	for _, arg := range a.args {
		switch {
		case !a.strict || a.skipsNulls || !arg.HasNulls():
		case nulls == nil:
			nulls = arg.Nulls
		default:
			a.nullFlags = withLength(a.nullFlags, rows)
			for i, null := range arg.Nulls {
				a.nullFlags[i] = oneIf(nulls[i])|oneIf(null) != 0
			}
			nulls = a.nullFlags
		}
	}
	return nulls
}

func (a *application) runOnPresent(nulls []bool) error {
	a.present, a.places = withLength(a.present, len(nulls)), withLength(a.places, len(nulls))
	n := 0
	for row, null := range nulls {
		a.present[n], a.places[row] = int32(row), int32(n*oneIf(!null))
		n += oneIf(!null)
	}
	if n == 0 {
		a.out.Reset(a.typ, 0)
		a.out.AppendNulls(len(nulls))
		return nil
	}
	a.compactArgs = withLength(a.compactArgs, len(a.args))
	for i, arg := range a.args {
		a.compactArgs[i].Gather(arg, a.present[:n])
		a.args[i] = &a.compactArgs[i]
	}
	a.compact.Reset(a.typ, n)
	if err := a.kernel(&a.compact, a.args); err != nil {
		return err
	}
	a.out.Gather(&a.compact, a.places)
	addNulls(&a.out, nulls)
	return nil
}

// dictionaryCache decides when work on a dictionary's entries beats work on the
// rows, and knows whether the last such work still applies.
type dictionaryCache struct {
	dict          *vector.Vector
	rowsSeen      int
	done, refused bool
}

// consider reports whether to go through the dictionary, and whether that work has yet to be done.
func (c *dictionaryCache) consider(dict *vector.Vector, rows int) (usable, stale bool) {
	if dict != c.dict || !dict.Frozen {
		*c = dictionaryCache{dict: dict}
	}
	if dict.Frozen {
		// More batches with this dictionary are likely to follow.
		rows *= 4
	}
	c.rowsSeen += rows
	if c.refused || c.rowsSeen < dict.Len() || dict.Len() == 0 {
		return false, false
	}
	stale, c.done = !c.done, true
	return true, stale
}

func (c *dictionaryCache) refuse() { c.refused = true }
