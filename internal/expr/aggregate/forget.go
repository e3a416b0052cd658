package aggregate

// Forget makes all groups such as have seen no rows, keeping their memory, if the states can do that.
func Forget(states States) bool {
	switch s := states.(type) {
	case *filtered:
		return Forget(s.States)
	case interface{ forget() }:
		s.forget()
		return true
	}
	return false
}

func (s *counts) forget()        { clear(s.states) }
func (s *extremes) forget()      { clear(s.states) }
func (s *exactSpreads) forget()  { clear(s.states) }
func (s *foldStates[S]) forget() { clear(s.states) }

func (t *tally) forget() {
	clear(t.counts)
	clear(t.seen)
}

func (s *exactSums) forget() {
	s.tally.forget()
	clear(s.lows)
	s.highs = nil
}

func (s *floatSums[F]) forget() {
	s.tally.forget()
	clear(s.totals)
	s.infinite = nil
}
