package txn

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
)

// heldValues are identity values that a commit must have under its mark, or a number of new ones that it reserves.
type heldValues struct {
	*sequence
	span
	reserve uint64
	// reserved is told which values the latest try of the commit would move the mark over.
	reserved *span
}

// heldIdentities is an immutable list, newest first, so that savepoints share it.
type heldIdentities struct {
	heldValues
	earlier *heldIdentities
}

func (h *heldIdentities) with(values heldValues) *heldIdentities {
	if h != nil && h.sequence == values.sequence && h.to == values.from {
		values.from = h.from
		h = h.earlier
	}
	return &heldIdentities{values, h}
}

func (h *heldIdentities) withAll(others *heldIdentities) *heldIdentities {
	for ; others != nil; others = others.earlier {
		h = &heldIdentities{others.heldValues, h}
	}
	return h
}

// startsOver reports whether the table's marks are those of its own metadata, whatever its base has.
func (t *staged) startsOver() bool { return t.replaced || t.restarted }

// restartSequences lets go of values that were handed out and never committed, of which the log has no trace.
func (s *staging) restartSequences(table *Table) {
	for series := range table.Snapshot.Marks() {
		s.manager.forgetSequence(sequenceKey{table.Location, table.Snapshot.Metadata.ID, series}, nil)
	}
}

// holding returns the table after a change, with the values that the statement has drawn for it. Those
// of the transaction's own columns go into its metadata. The others wait for the commit.
func (s *staging) holding(t *staged, change Change) (*staged, error) {
	if change.RestartsIdentities {
		t.restarted = true
		t.identities = nil
	}
	t.transaction.TakesMarks = !t.startsOver()
	own := delta.Marks{}
	s.draws.unstaged = slices.DeleteFunc(s.draws.unstaged, func(drawn draw) bool {
		if drawn.root != t.relation.Location {
			return false
		}
		private := s.draws.private[drawn.sequenceKey] == drawn.sequence
		if private || t.startsOver() {
			own[drawn.Series] = max(own[drawn.Series], drawn.to)
		}
		if !private {
			t.identities = t.identities.with(heldValues{sequence: drawn.sequence, span: drawn.span})
		}
		return true
	})
	return t.raised(own)
}

func (t *staged) raised(marks delta.Marks) (*staged, error) {
	if len(marks) == 0 {
		return t, nil
	}
	metadata, err := marks.RaiseIn(t.view.Metadata)
	if err != nil || metadata == t.view.Metadata {
		return t, err
	}
	return t.then(action.Actions{Metadata: metadata})
}

// ShowIdentities raises the marks in a table's snapshot over the transaction's values, for a statement that edits its definition.
func (s *staging) ShowIdentities(table *Table) error {
	own := s.stagedAt(table.Location)
	if own == nil || own.identities == nil || own.startsOver() {
		return nil
	}
	marks := delta.Marks{}
	for held := own.identities; held != nil; held = held.earlier {
		marks[held.Series] = max(marks[held.Series], held.to)
	}
	own, err := own.raised(marks)
	if err != nil {
		return err
	}
	s.put(own)
	table.Snapshot = own.view
	return nil
}

// checkIdentities refuses values that may not be committed on top of a committed snapshot.
func (t *staged) checkIdentities(base *delta.Snapshot) error {
	if t.identities == nil {
		return nil
	}
	marks := base.Marks()
	for held := t.identities; held != nil; held = held.earlier {
		mark, exists := marks[held.Series]
		if !exists || held.tableID != base.Metadata.ID || held.reserve == 0 && !held.allows(held.span, mark) {
			return errOvertaken(t.name())
		}
	}
	return nil
}

// marked returns the joint's transaction with the marks that it needs on top of its base. The values
// that it moves them over are the engine's from here on, unless they are disowned.
func (j *joint) marked() (delta.Transaction, error) {
	j.disown()
	transaction := j.transaction
	if j.identities == nil && transaction.Actions.Metadata == nil {
		return transaction, nil
	}
	if j.checkIdentities(j.base) != nil {
		return transaction, errLost
	}
	marks := j.base.Marks()
	if marks == nil || j.startsOver() && transaction.Actions.Metadata != nil {
		return transaction, nil
	}
	ends := map[*sequence]uint64{}
	for held := j.identities; held != nil; held = held.earlier {
		end := held.to
		if held.reserve > 0 {
			end = held.blockEnd(marks[held.Series], held.reserve)
			*held.reserved = span{marks[held.Series], end}
		}
		ends[held.sequence] = max(ends[held.sequence], end)
	}
	for q, end := range ends {
		if mark := marks[q.Series]; end > mark {
			j.disowners = append(j.disowners, q.own(span{mark, end}))
			marks[q.Series] = end
		}
	}
	metadata, err := marks.RaiseIn(cmp.Or(transaction.Actions.Metadata, j.base.Metadata))
	if err != nil || metadata == j.base.Metadata {
		return transaction, err
	}
	if transaction.Actions.Metadata == nil {
		transaction.Operation = transaction.Operation.RaisingMarks()
	}
	transaction.Actions.Metadata = metadata
	return transaction, nil
}

// disown follows a put that is not known to have become a commit.
func (j *joint) disown() {
	for _, disown := range j.disowners {
		disown()
	}
	j.disowners = nil
}
