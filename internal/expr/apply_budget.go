package expr

import (
	"cmp"

	"github.com/deltasql/deltasql/internal/vector"
)

// runUndivided is run for a step that fewer rows would not help, or that must not run twice.
// What it makes leaves the other steps their room.
func (a *application) runUndivided(rows int) error {
	b := a.budget
	divisible, spare := b.divisible, b.room-b.made
	b.divisible = false
	err := a.run(rows)
	b.divisible = divisible
	b.room = max(b.room, b.made+spare)
	return err
}

// weighOperands is about what a kernel makes that copies its arguments once.
func (a *application) weighOperands(rows int) (weight int) {
	for i, operand := range a.operands {
		switch {
		case a.copiesElements || !operand.typ.IsNested():
			weight += operand.value.Weight(0, rows)
		case a.typ.IsNested():
			// Reading every element would make a kernel that picks a few of them quadratic.
			weight += a.args[i].ListBytes()
		}
	}
	return weight
}

// dictionaryBytes is how much the results for a dictionary's entries may hold.
const dictionaryBytes = 4 * vector.BatchBytes

// runOnEntries is run with room of its own, since the results serve many batches.
func (a *application) runOnEntries(entries int) error {
	b := a.budget
	outside := *b
	b.divisible = true
	b.made, b.room = 0, dictionaryBytes
	defer func() {
		outside.reserved = b.reserved
		*b = outside
	}()
	if a.sized {
		weight := 0
		for _, arg := range a.args {
			if arg.Type.IsNested() {
				weight += arg.ListBytes()
			} else {
				weight += arg.Weight(0, entries)
			}
		}
		if err := b.expect(weight); err != nil {
			return err
		}
	}
	return a.run(entries)
}

// run is runKernel, and charges the budget for the result.
func (a *application) run(rows int) error {
	if !a.sized {
		return a.runKernel(rows)
	}
	if a.out.Filled()+a.compact.Filled() > dictionaryBytes {
		// The buffers of a huge value would no longer be counted.
		a.out, a.compact = vector.Vector{}, vector.Vector{}
	}
	err := a.runKernel(rows)
	if err = cmp.Or(a.budget.refusal, err); err != nil {
		return err
	}
	return a.budget.charge(a.out.Filled() + a.compact.Filled())
}
