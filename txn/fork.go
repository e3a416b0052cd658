package txn

import (
	"maps"

	"github.com/deltasql/deltasql/objectstore"
)

// Fork returns a session that finds names and definitions as this one does now,
// for use by another goroutine. It must not write, commit or roll back.
func (s *Session) Fork() *Session {
	return &Session{
		manager: s.manager, statement: s.statement, state: s.state, pinned: s.pinned, work: s.work, temporary: s.temporary,
		opened: maps.Clone(s.opened), read: map[objectstore.Location]bool{},
	}
}
