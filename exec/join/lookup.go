package join

import (
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// lookup finds, for one worker, the groups of probe rows.
type lookup struct {
	columns []*vector.Vector
	flat    []vector.Vector
	packed  vector.Vector
	probe   hashProbe
	leaders []int32
	memo    dictionaryMemo
}

// find narrows c.rows to those whose key is in an index, and writes their groups into c.at if it has any.
func (l *lookup) find(x *index, c *cursor, batch *vector.Batch) {
	l.chooseColumns(x, c, batch)
	switch {
	case x.dense != nil:
		column := l.columns[0].Flatten(&l.flat[0])
		c.rows = x.dense.keep(column, c.rows)
		c.at = keys.Sized(c.at, len(c.rows))
		if x.dense.ranks != nil {
			x.dense.rank(column, c.rows, c.at)
		}
	case x.hashed != nil:
		l.leaders = keys.Sized(l.leaders, batch.Rows)
		if v := l.columns[0]; len(l.columns) == 1 && isWorthMemo(v) && (v.Nulls == nil || !x.matchesNull) {
			l.memo.answer(v, c.rows, l.leaders, x, func(values *vector.Vector, leaders []int32) {
				l.probe.find(x.hashed, []*vector.Vector{values}, vector.SharedIdentity(len(leaders)), leaders)
			})
		} else {
			l.probe.find(x.hashed, l.columns, c.rows, l.leaders)
		}
		c.rows = keepFound(c.rows, c.rows, l.leaders)
		c.at = keys.Pick(c.at, l.leaders, c.rows)
	default:
		c.at = keys.Sized(c.at, len(c.rows))
		clear(c.at)
	}
}

// chooseColumns sets the keys as the index has them, and drops the rows whose NULL matches nothing.
func (l *lookup) chooseColumns(x *index, c *cursor, batch *vector.Batch) {
	if len(l.flat) < len(x.keys) {
		l.flat = make([]vector.Vector, len(x.keys))
	}
	l.columns = l.columns[:0]
	for i, key := range x.keys {
		column := batch.Columns[key.Probe]
		if column.Form == vector.Constant || x.packing != nil {
			column = column.Flatten(&l.flat[i])
		}
		if !key.NullsEqual || !x.matchesNull {
			c.rows = keys.DropNulls(c.rows, column)
		}
		l.columns = append(l.columns, column)
	}
	if x.packing != nil {
		l.columns = append(l.columns[:0], x.packing.pack(&l.packed, l.columns))
	}
}

// dictionaryMemo remembers an answer for each value of a dictionary that has been asked about.
type dictionaryMemo struct {
	dictionary *vector.Vector
	subject    *index
	// answers holds each answer plus two, so that 0 is free to mean none yet.
	answers    []int32
	new, found []int32
	values     vector.Vector
}

func isWorthMemo(v *vector.Vector) bool { return v.Form == vector.Dictionary && v.Dict.Frozen }

// answer writes, at some rows that are not NULL, what ask says of their values: a number from -1 up.
func (m *dictionaryMemo) answer(v *vector.Vector, rows, out []int32, subject *index, ask func(values *vector.Vector, answers []int32)) {
	if m.dictionary != v.Dict || m.subject != subject {
		m.dictionary = v.Dict
		m.subject = subject
		m.answers = keys.Sized(m.answers, v.Dict.Len())
		clear(m.answers)
	}
	answers, codes := m.answers, v.Codes
	m.new = keys.Sized(m.new, len(rows))
	unknown, n := m.new, 0
	for _, row := range rows {
		out[row] = answers[codes[row]] - 2
	}
	for _, row := range rows {
		unknown[n] = codes[row]
		n += keys.One(out[row] == -2)
	}
	if n == 0 {
		return
	}
	m.values.Gather(v.Dict, unknown[:n])
	m.values.Type = v.Type
	m.values.Nulls = nil
	m.found = keys.Sized(m.found, n)
	ask(&m.values, m.found)
	for i, answer := range m.found {
		answers[unknown[i]] = answer + 2
	}
	for _, row := range rows {
		out[row] = answers[codes[row]] - 2
	}
}
