package expr

import (
	"slices"

	"github.com/deltasql/deltasql/internal/selection"
	"github.com/deltasql/deltasql/internal/vector"
)

// selector finds the rows for which a predicate is true. FALSE and NULL need not be told apart.
type selector interface {
	// choose writes the rows to out, which has room for all and may be the input's own selection.
	choose(in input, out []int32) ([]int32, error)
}

func (c *compiler) selector(e Expr) selector {
	switch e := e.(type) {
	case *And:
		return c.conjunction(e.Args)
	case *Or:
		d := &disjunction{compiler: c}
		for _, arg := range e.Args {
			d.terms = append(d.terms, c.selector(arg))
		}
		return d
	case *Not:
		negated := Negate(e.Arg)
		if _, stuck := negated.(*Not); !stuck {
			return c.selector(negated)
		}
		return c.leaf(truthTest(false), e.Arg)
	case *Compare:
		if span, ok := spanOf(e); ok {
			return c.leaf(span.test(), span.operand)
		}
		l := c.leaf(compareTest(e.Op, e.Left.Type()), e.Left, e.Right)
		l.strict = e.Op.IsStrict()
		return l
	case *InList:
		switch {
		case !allConstant(e.List):
			return c.selector(expandInList(e))
		case e.Negated && slices.ContainsFunc(e.List, IsNullConstant):
			return c.selector(Bool(false))
		}
		return c.leaf(listTest(e), e.Arg)
	}
	return c.leaf(truthTest(true), e)
}

type conjunction []selector

// conjunction merges the bounds that its terms put on one integer column into one test.
func (c *compiler) conjunction(terms []Expr) selector {
	var all conjunction
	type bounded struct {
		span
		at int
	}
	bounds := map[ColumnID]bounded{}
	for _, term := range terms {
		s, ok := spanOf(term)
		column, isColumn := s.operand.(*Column)
		if !ok || !isColumn || s.outside {
			all = append(all, c.selector(term))
			continue
		}
		b, seen := bounds[column.ID]
		if !seen {
			b = bounded{s, len(all)}
			all = append(all, nil)
		}
		b.low, b.high = max(b.low, s.low), min(b.high, s.high)
		bounds[column.ID] = b
		all[b.at] = c.leaf(b.test(), column)
	}
	return all
}

func (terms conjunction) choose(in input, out []int32) ([]int32, error) {
	chosen := out[:0]
	for _, term := range terms {
		var err error
		if chosen, err = term.choose(in, out); err != nil || len(chosen) == 0 {
			return chosen, err
		}
		in = in.narrow(chosen)
	}
	return chosen, nil
}

type disjunction struct {
	*compiler
	terms  []selector
	open   undecided
	buffer []int32
}

func (d *disjunction) choose(in input, out []int32) ([]int32, error) {
	d.open.start(d.rowsOf(in), in.batch.Rows)
	d.buffer = withLength(d.buffer, in.rows())
	for i := 0; i < len(d.terms) && len(d.open.rows) > 0; i++ {
		taken, err := d.terms[i].choose(in.narrow(d.open.rows), d.buffer)
		if err != nil {
			return nil, err
		}
		if len(taken) > 0 {
			d.open.take(taken)
		}
	}
	if len(d.open.rows) == in.rows() {
		return out[:0], nil
	}
	return selection.ByFlag(out, d.rowsOf(in), d.open.taken, true), nil
}

// leaf applies a test to one or two operands.
type leaf struct {
	program
	test        test
	strict      bool
	left, right *slot
	// direct says that the operands are columns or constants, which are tested where they lie.
	direct bool

	dictionary dictionaryCache
	verdicts   []bool // for each entry of the dictionary
}

func (c *compiler) leaf(t test, operands ...Expr) *leaf {
	l := &leaf{program: program{compiler: c}, test: t, strict: true}
	slots := l.addAll(operands)
	l.left, l.right = slots[0], slots[len(slots)-1]
	l.direct = !slices.ContainsFunc(operands, func(e Expr) bool { return len(Children(e)) > 0 || VolatilityOf(e) == Volatile })
	return l
}

func (l *leaf) choose(in input, out []int32) ([]int32, error) {
	if in.sel == nil || l.direct && (len(in.sel) > in.batch.Rows/4 || !l.readsDictionaries(in)) {
		if err := l.run(input{batch: in.batch}); err != nil {
			return nil, err
		}
		return l.apply(l.rowsOf(in), out), nil
	}
	if err := l.run(in); err != nil {
		return nil, err
	}
	l.scratch = withLength(l.scratch, len(in.sel))
	passed := l.apply(l.all(len(in.sel)), l.scratch)
	for i, position := range passed {
		out[i] = in.sel[position]
	}
	return out[:len(passed)], nil
}

// readsDictionaries tells when testing in place might first decode the rows that are not selected.
func (l *leaf) readsDictionaries(in input) bool {
	return l.run(input{batch: in.batch}) == nil && (l.left.value.Form == vector.Dictionary || l.right.value.Form == vector.Dictionary)
}

func (l *leaf) apply(sel, out []int32) []int32 {
	a, b := l.left.value, l.right.value
	switch {
	case a.Form == vector.Constant && b.Form == vector.Constant:
		if l.strict && (a.IsNull(0) || b.IsNull(0)) || len(l.test(a, b, l.all(1), make([]int32, 1))) == 0 {
			return out[:0]
		}
		return append(out[:0], sel...)
	case l.strict && (a == b || l.right.fixed) && a.Form == vector.Dictionary && l.judgeDictionary(a, b, len(sel)):
		out = selectCodes(a.Codes, l.verdicts, sel, out)
	default:
		out = l.test(stored(l.left), stored(l.right), sel, out)
	}
	if l.strict {
		out = dropNulls(a, out)
		if a != b {
			out = dropNulls(b, out)
		}
	}
	return out
}

// stored returns a slot's value as a flat vector or a constant.
func stored(s *slot) *vector.Vector {
	if s.value.Form == vector.Dictionary {
		return s.flat(s.value.Len())
	}
	return s.value
}

func (l *leaf) judgeDictionary(v, other *vector.Vector, rows int) bool {
	usable, stale := l.dictionary.consider(v.Dict, rows)
	if stale {
		n := v.Dict.Len()
		if other == v {
			other = v.Dict
		}
		l.verdicts = withLength(l.verdicts, n)
		clear(l.verdicts)
		entries := vector.Identity(nil, n)
		scatter(l.verdicts, l.test(v.Dict, other, entries, entries), []bool{true})
	}
	return usable
}

func selectCodes(codes []int32, verdicts []bool, sel, out []int32) []int32 {
	n := 0
	for _, row := range sel {
		out[n] = row
		n += oneIf(verdicts[codes[row]])
	}
	return out[:n]
}

func dropNulls(v *vector.Vector, rows []int32) []int32 {
	if v.Nulls == nil {
		return rows
	}
	if len(v.Nulls) > 1 {
		return selection.ByFlag(rows, rows, v.Nulls, false)
	}
	if len(rows) > 0 && v.Nulls[0] {
		return rows[:0]
	}
	return rows
}
