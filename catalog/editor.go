package catalog

import "maps"

// editor makes a new state. That shares the maps of the old one until a change is about them,
// so that deciding a transaction costs the same however many tables there are.
type editor struct {
	*State
	ownsMaps bool
}

func (s *State) editor() *editor { return &editor{State: new(*s)} }

func (e *editor) apply(c Change) {
	e.commits.applyToCommits(c)
	if !e.changesEntries(c) {
		return
	}
	if !e.ownsMaps {
		e.ownsMaps = true
		e.schemas = maps.Clone(e.schemas)
		e.relations = maps.Clone(e.relations)
		e.objects = maps.Clone(e.objects)
		e.objectIDs = maps.Clone(e.objectIDs)
		e.functionNames = maps.Clone(e.functionNames)
		e.dropped = maps.Clone(e.dropped)
		e.arrivals = maps.Clone(e.arrivals)
		e.holds = maps.Clone(e.holds)
		e.clones = maps.Clone(e.clones)
	}
	e.applyToEntries(c)
}

// changesEntries is false of a change that is about transactions alone.
func (s *State) changesEntries(c Change) bool {
	aboutTransactions := Change{forget: c.forget, marks: c.marks, part: c.part, claim: c.claim}
	return c != aboutTransactions || s.dropped[c.forget] != nil || s.arrivals[c.forget] != nil || s.holds[c.forget] != nil
}

func (s *State) applyToEntries(c Change) {
	if c.before != nil {
		delete(s.relations, c.before.Name)
	}
	if c.after != nil {
		s.relations[c.after.Name] = c.after
	}
	if c.schemaBefore != nil {
		delete(s.schemas, c.schemaBefore.Name)
	}
	if c.schemaAfter != nil {
		s.schemas[c.schemaAfter.Name] = c.schemaAfter
	}
	s.applyToObjects(c)
	s.applyToAccess(c)
	delete(s.dropped, c.forget)
	delete(s.arrivals, c.forget)
	delete(s.holds, c.forget)
	switch {
	case c.dropped != nil:
		s.dropped[c.dropped.ID] = c.dropped
	case c.arrival != nil:
		s.arrivals[c.arrival.ID] = c.arrival
	case c.hold != nil:
		s.holds[c.hold.ID] = c.hold
	case c.clone != nil:
		s.clones[c.clone.ID] = c.clone
	case c.comment != nil:
		for _, entry := range s.commentedBy(c.comment) {
			commented := *entry
			commented.Comment = c.comment.text
			s.relations[entry.Name] = &commented
		}
	}
}
