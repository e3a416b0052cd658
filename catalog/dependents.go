package catalog

import (
	"cmp"
	"slices"
)

// Dependents are the entries that need an object, each in order of name.
type Dependents struct {
	Relations []*Relation
	Objects   []*Object
}

// DependentsOf returns what needs an object directly.
func (s *State) DependentsOf(id string) Dependents {
	found := Dependents{Objects: s.objectsThat(func(o *Object) bool { return slices.Contains(o.Needs, id) })}
	for _, relation := range s.relations {
		if slices.Contains(relation.Needs, id) {
			found.Relations = append(found.Relations, relation)
		}
	}
	slices.SortFunc(found.Relations, compareRelations)
	return found
}

// ObjectsReading lists the objects whose definitions name a table or a view.
func (s *State) ObjectsReading(name Name) []*Object {
	return s.objectsThat(func(o *Object) bool { return slices.Contains(o.Reads, name) })
}

// census is the names of what needed an object when a transaction looked.
type census struct {
	object *Object
	names  []string
}

func (s *State) censusOf(object *Object) *census {
	dependents := s.DependentsOf(object.ID)
	c := &census{object: object}
	for _, relation := range dependents.Relations {
		c.names = append(c.names, relation.String())
	}
	for _, other := range dependents.Objects {
		c.names = append(c.names, other.ID)
	}
	return c
}

// RequireDependents changes nothing, and conflicts with a transaction that gives an object other dependents than it has now.
// It is for a change that must reach each of them.
func (s *State) RequireDependents(object *Object) Change { return Change{census: s.censusOf(object)} }

func (s *State) checkCensus(c *census) error {
	if !slices.Equal(s.censusOf(c.object).names, c.names) {
		return concurrentChange("a dependent of "+string(c.object.Kind), c.object.Name.String())
	}
	return nil
}

// checkNeeds refuses a commit after which something would need an object that is gone.
func (s *State) checkNeeds(changes []Change) error {
	var suspects []string
	for _, change := range changes {
		switch {
		case change.objectAfter != nil:
			suspects = append(suspects, change.objectAfter.Needs...)
		case change.objectBefore != nil:
			suspects = append(suspects, change.objectBefore.ID)
		case change.after != nil:
			suspects = append(suspects, change.after.Needs...)
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	next, err := s.Apply(changes...)
	if err != nil {
		return err
	}
	for _, id := range suspects {
		if next.objects[id] != nil {
			continue
		}
		if left := next.DependentsOf(id); len(left.Relations)+len(left.Objects) > 0 {
			gone := cmp.Or(s.objects[id], &Object{ObjectName: ObjectName{Kind: "object", Name: Name{Name: id}}})
			return concurrentChange(string(gone.Kind), gone.Name.Name)
		}
	}
	return nil
}

// Existing returns the IDs whose objects are there, in order and each once.
func (s *State) Existing(ids []string) []string {
	existing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return s.objects[id] == nil })
	slices.Sort(existing)
	return slices.Compact(existing)
}
