package sequence

import "github.com/deltasql/deltasql/internal/sqlerr"

// mixture refuses the calls whose values depend on an order that the executor does not keep: it computes
// a column for many rows before the next column, and a new row's defaults after its given values.
type mixture struct {
	each map[key]*tally
	// all is of every sequence together, which is what lastval reads.
	all    tally
	writes bool
}

// tally counts what one statement has done with a sequence.
type tally struct {
	draws, sets, reads int
	// batched says that several rows have drawn at once.
	batched bool
}

func (t *tally) addDraws(count int) {
	t.draws += count
	t.batched = t.batched || count > 1
}

// clashes reports whether the calls for several rows may have run in another order than row by row.
func (t *tally) clashes(others int) bool {
	return t.batched && others > 0 || t.draws > 1 && others > 1 || t.sets > 1 && t.reads > 0
}

func (m *mixture) of(sequence key) *tally {
	if m.each[sequence] == nil {
		put(&m.each, sequence, &tally{})
	}
	return m.each[sequence]
}

func (m *mixture) draw(sequence key, count int) error {
	own := m.of(sequence)
	if m.writes && own.reads+own.sets+m.all.reads > 0 {
		return errMixture("before a written row draws from the sequence")
	}
	own.addDraws(count)
	m.all.addDraws(count)
	return m.check(own)
}

func (m *mixture) set(sequence key) error {
	own := m.of(sequence)
	own.sets++
	m.all.sets++
	return m.check(own)
}

func (m *mixture) read(sequence key) error {
	own := m.of(sequence)
	own.reads++
	return m.check(own)
}

func (m *mixture) readLast() error {
	m.all.reads++
	return m.check(&tally{})
}

func (m *mixture) check(own *tally) error {
	if own.clashes(own.reads+own.sets) || m.all.clashes(m.all.reads) {
		return errMixture("while several rows move the sequence")
	}
	return nil
}

func errMixture(when string) error {
	return sqlerr.Unsupported("a call of currval, lastval or setval %s, in one statement,", when).
		WithHint("Use two statements, or RETURNING, or call nextval in a subquery and use its column twice.")
}
