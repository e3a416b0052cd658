package define

// stepsPerLook is about a millisecond of work, where a step handles one character or element.
const stepsPerLook = 1 << 16

// Worked counts the steps of a loop that may run long, and reports whether it
// may go on: not once the statement is canceled, or the row has failed otherwise.
func (r *Row) Worked(steps int) bool {
	r.steps += steps
	if r.steps >= stepsPerLook {
		r.steps = 0
		r.Check(r.Env.Canceled())
	}
	return r.err == nil
}
