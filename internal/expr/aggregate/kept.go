package aggregate

import (
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// chain is a group's first and last row, each plus one.
type chain struct{ head, tail int32 }

// rowLists keeps all the rows of all groups in one batch, linked by group.
type rowLists struct {
	flat[chain]
	stored *vector.Batch
	next   []int32
}

func newRowLists(types []*vector.Type) rowLists { return rowLists{stored: vector.NewBatch(types)} }

func (l *rowLists) Bytes() int { return l.flat.Bytes() + l.stored.Bytes() + 4*cap(l.next) }

// add appends rows[i] of source to groups[i].
func (l *rowLists) add(groups []int32, source *vector.Batch, rows []int32) {
	l.stored.AppendSelected(source, rows)
	for _, group := range groups {
		l.next = append(l.next, 0)
		link, state := int32(len(l.next)), &l.states[group]
		if state.head == 0 {
			state.head = link
		} else {
			l.next[state.tail-1] = link
		}
		state.tail = link
	}
}

// appendRows lists a group's rows in the order of their arrival.
func (l *rowLists) appendRows(rows []int32, group int32) []int32 {
	for link := l.states[group].head; link != 0; link = l.next[link-1] {
		rows = append(rows, link-1)
	}
	return rows
}

// visit lists the rows of the groups from[i], each labelled to[i], about a batch at a time.
func (l *rowLists) visit(to, from []int32, take func(groups, rows []int32) error) error {
	var groups, rows []int32
	for i, group := range from {
		for rows = l.appendRows(rows, group); len(groups) < len(rows); {
			groups = append(groups, to[i])
		}
		if len(rows) >= vector.DefaultBatchRows || i == len(from)-1 && len(rows) > 0 {
			if err := take(groups, rows); err != nil {
				return err
			}
			groups, rows = groups[:0], rows[:0]
		}
	}
	return nil
}

// keptStates are those of a holistic call, for a caller that merges states: they keep the rows.
type keptStates struct {
	rowLists
	finisher     *Finisher
	rows, groups []int32
}

func (s *keptStates) Update(groups []int32, args []*vector.Vector) error {
	s.rows = s.finisher.Relevant(vector.Identity(s.rows, len(groups)), args)
	s.groups = keys.Pick(s.groups, groups, s.rows)
	s.add(s.groups, &vector.Batch{Columns: args}, s.rows)
	return nil
}

func (s *keptStates) Merge(to []int32, other States, from []int32) error {
	source := other.(*keptStates)
	return source.visit(to, from, func(groups, rows []int32) error {
		s.add(groups, source.stored, rows)
		return nil
	})
}

func (s *keptStates) Results(out *vector.Vector, first int) error {
	count := out.Len()
	out.Reset(out.Type, 0)
	for at := range count {
		s.rows = s.appendRows(s.rows[:0], int32(first+at))
		if err := s.finisher.Whole(out, s.stored.Columns, s.rows); err != nil {
			return err
		}
	}
	return nil
}
