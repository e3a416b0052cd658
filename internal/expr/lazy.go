package expr

import (
	"github.com/deltasql/deltasql/internal/selection"
	"github.com/deltasql/deltasql/internal/vector"
)

// mosaic assembles a result from pieces that each cover some rows of a batch.
type mosaic struct {
	typ           *vector.Type
	budget        *budget
	pieces, dense vector.Vector
	scratch       vector.Vector
	places        []int32 // of nested values, which lie in pieces in the order of their arrival
}

func (m *mosaic) start(batchRows int) {
	if m.typ.IsNested() {
		m.places = withLength(m.places, batchRows)
		batchRows = 0
	}
	m.pieces.Reset(m.typ, batchRows)
}

// put gives the rows their values, and may overwrite what they had.
func (m *mosaic) put(rows []int32, piece *vector.Vector) error {
	if m.typ.IsNested() {
		weight := piece.Weight(0, piece.Len())
		if err := m.budget.env.Afford(weight); err != nil {
			return err
		}
		for i, row := range rows {
			m.places[row] = int32(m.pieces.Len() + i)
		}
		m.pieces.Append(piece)
		return m.budget.charge(weight)
	}
	if piece.Form == vector.Dictionary {
		piece = piece.Flatten(&m.scratch)
	}
	switch p := m.typ.Physical(); {
	case p == vector.PhysicalString:
		scatterValues[string](&m.pieces, rows, piece)
	case p.Width() == 1:
		scatterValues[int8](&m.pieces, rows, piece)
	case p.Width() == 2:
		scatterValues[int16](&m.pieces, rows, piece)
	case p.Width() == 4:
		scatterValues[int32](&m.pieces, rows, piece)
	case p.Width() == 8:
		scatterValues[int64](&m.pieces, rows, piece)
	default:
		scatterValues[vector.Int128](&m.pieces, rows, piece)
	}
	if piece.Nulls != nil {
		scatter(m.pieces.WritableNulls(), rows, piece.Nulls)
	} else if m.pieces.Nulls != nil {
		scatter(m.pieces.Nulls, rows, []bool{false})
	}
	return nil
}

func scatterValues[T vector.Element](dst *vector.Vector, rows []int32, src *vector.Vector) {
	scatter(vector.Values[T](dst), rows, vector.Values[T](src))
}

// scatter writes a value for each row, or repeats the only one.
func scatter[T vector.Element](dst []T, rows []int32, src []T) {
	switch {
	case len(src) == 1:
		value := src[0]
		for _, row := range rows {
			dst[row] = value
		}
	case len(rows) == len(dst):
		// Rows ascend, so these are all.
		copy(dst, src)
	default:
		for i, row := range rows {
			dst[row] = src[i]
		}
	}
}

// indexMask lets one loop read a flat vector or a constant: it maps every index of the latter to 0.
func indexMask(stored int) int { return -oneIf(stored != 1) }

func (m *mosaic) finish(in input) *vector.Vector {
	if !m.typ.IsNested() {
		return selectedRows(&m.pieces, in, &m.dense)
	}
	for i, row := range in.sel {
		m.places[i] = m.places[row]
	}
	m.dense.Gather(&m.pieces, m.places[:in.rows()])
	return &m.dense
}

// selectedRows reduces a vector with a row for each of the batch's to the input's rows.
func selectedRows(v *vector.Vector, in input, scratch *vector.Vector) *vector.Vector {
	if in.sel == nil {
		return v
	}
	scratch.Gather(v, in.sel)
	return scratch
}

// undecided is the rows of a batch that no earlier condition has taken.
type undecided struct {
	rows  []int32
	taken []bool
}

func (u *undecided) start(rows []int32, batchRows int) {
	u.rows = append(u.rows[:0], rows...)
	u.taken = withLength(u.taken, batchRows)
	clear(u.taken)
}

func (u *undecided) take(rows []int32) {
	for _, row := range rows {
		u.taken[row] = true
	}
	u.rows = selection.ByFlag(u.rows, u.rows, u.taken, false)
}

func (c *compiler) branches(exprs []Expr) []*branch {
	branches := make([]*branch, len(exprs))
	for i, e := range exprs {
		branches[i] = c.branch(e)
	}
	return branches
}

func (c *compiler) caseStep(e *Case) step {
	var conditions []selector
	var results []*branch
	for _, when := range e.Whens {
		conditions = append(conditions, c.selector(when.Condition))
		results = append(results, c.branch(when.Result))
	}
	conditions = append(conditions, c.selector(Bool(true)))
	results = append(results, c.branch(e.Else))
	m := mosaic{typ: e.Type(), budget: c.env.budget}
	var open undecided
	var buffer []int32
	return func(in input) (*vector.Vector, error) {
		m.start(in.batch.Rows)
		open.start(c.rowsOf(in), in.batch.Rows)
		buffer = withLength(buffer, in.rows())
		for i := 0; len(open.rows) > 0; i++ {
			taken, err := conditions[i].choose(in.narrow(open.rows), buffer)
			if err != nil {
				return nil, err
			}
			if len(taken) == 0 {
				continue
			}
			piece, err := results[i].eval(in.narrow(taken))
			if err != nil || len(taken) == in.rows() {
				return piece, err
			}
			if err := m.put(taken, piece); err != nil {
				return nil, err
			}
			if len(taken) == len(open.rows) {
				break
			}
			open.take(taken)
		}
		return m.finish(in), nil
	}
}

func (p *program) coalesceStep(e *Coalesce) step {
	first := p.add(e.Args[0])
	rest := p.branches(e.Args[1:])
	m := mosaic{typ: e.Type(), budget: p.env.budget}
	var open []int32
	return func(in input) (*vector.Vector, error) {
		piece := first.value
		if !piece.HasNulls() {
			return piece, nil
		}
		m.start(in.batch.Rows)
		open = append(open[:0], p.rowsOf(in)...)
		if err := m.put(open, piece); err != nil {
			return nil, err
		}
		for _, next := range rest {
			n := 0
			for i, row := range open {
				open[n] = row
				n += oneIf(piece.IsNull(i))
			}
			open = open[:n]
			if n == 0 {
				break
			}
			var err error
			if piece, err = next.eval(in.narrow(open)); err != nil {
				return nil, err
			}
			if err := m.put(open, piece); err != nil {
				return nil, err
			}
		}
		return m.finish(in), nil
	}
}

// junctionStep computes AND, which FALSE decides, or OR, which TRUE decides.
func (c *compiler) junctionStep(args []Expr, decisive bool) step {
	terms := c.branches(args)
	var truths, dense, flat vector.Vector
	var open []int32
	return func(in input) (*vector.Vector, error) {
		truths.Reset(vector.BoolType, in.batch.Rows)
		values := vector.Values[bool](&truths)
		open = append(open[:0], c.rowsOf(in)...)
		scatter(values, open, []bool{!decisive})
		for i := 0; i < len(terms) && len(open) > 0; i++ {
			term, err := terms[i].eval(in.narrow(open))
			if err != nil {
				return nil, err
			}
			combineTruths(&truths, term.Flatten(&flat), open, decisive)
			open = selection.ByFlag(open, open, values, !decisive)
		}
		return selectedRows(&truths, in, &dense), nil
	}
}

// combineTruths folds a flat term's i-th value into row rows[i] of an AND or OR, which is not yet decided.
func combineTruths(out, term *vector.Vector, rows []int32, decisive bool) {
	values, truths := vector.Values[bool](out), vector.Values[bool](term)
	if term.Nulls == nil && out.Nulls == nil {
		scatter(values, rows, truths)
		return
	}
	nulls := out.WritableNulls()
	for i, row := range rows {
		unknown := oneIf(term.Nulls != nil && term.Nulls[i])
		decides := oneIf(truths[i] == decisive) &^ unknown
		values[row] = (decides != 0) == decisive
		nulls[row] = (oneIf(nulls[row])|unknown)&^decides != 0
	}
}
