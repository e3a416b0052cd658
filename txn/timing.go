package txn

import (
	"context"
	"maps"
	"slices"
)

// timing is what SET CONSTRAINTS has said in a transaction: whether work of a name is deferred. It is immutable.
type timing map[string]bool

// everyName stands for the names that a timing does not list.
const everyName = ""

// Defers reports whether work of a name that may wait for the commit does so.
func (s *scope) Defers(name string, initially bool) bool {
	for _, name := range []string{name, everyName} {
		if deferred, said := s.work.timing[name]; said {
			return deferred
		}
	}
	return initially
}

// SetDeferred says for the rest of the transaction whether work of some names, or of any if there are
// none, waits for the commit. What may wait no longer is done at once.
func (s *staging) SetDeferred(ctx context.Context, names []string, deferred bool) error {
	next := timing{}
	if len(names) == 0 {
		next[everyName] = deferred
	} else {
		maps.Copy(next, s.work.timing)
	}
	for _, name := range names {
		next[name] = deferred
	}
	s.work.timing = next
	if deferred {
		return nil
	}
	return s.RunDeferred(ctx, func(name string) bool { return len(names) == 0 || slices.Contains(names, name) })
}

// HasDeferred reports whether work that is chosen is waiting.
func (s *scope) HasDeferred(chosen func(Deferred) bool) bool {
	return slices.ContainsFunc(s.work.deferred, chosen)
}
