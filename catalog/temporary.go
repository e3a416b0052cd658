package catalog

// TemporarySchema has the objects that belong to one session. No log has it.
const TemporarySchema = "pg_temp"

// EmptyState returns the state of a warehouse that has nothing.
func EmptyState() *State { return emptyState() }

// WithTemporary returns the state with a session's own objects.
func (s *State) WithTemporary(objects []*Object) *State {
	if len(objects) == 0 {
		return s
	}
	next := s.editor()
	for _, object := range objects {
		next.apply(Change{objectAfter: object})
	}
	return next.State
}

// IsTemporary reports whether the change is one of a session's own objects.
func (c Change) IsTemporary() bool {
	return c.objectBefore != nil && c.objectBefore.Schema == TemporarySchema || c.objectAfter != nil && c.objectAfter.Schema == TemporarySchema
}

// Needs lists the objects that the entry which the change puts has need of.
func (c Change) Needs() []string {
	switch {
	case c.objectAfter != nil:
		return c.objectAfter.Needs
	case c.after != nil:
		return c.after.Needs
	}
	return nil
}
