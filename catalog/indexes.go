package catalog

import "slices"

// TableWithIndex returns the table whose entry lists an index, or nil. Of several, as UNDROP can leave, it is the first by name.
func (s *State) TableWithIndex(index Name) *Relation {
	var found *Relation
	for _, table := range s.relations {
		if table.Schema == index.Schema && slices.Contains(table.Indexes, index.Name) && (found == nil || compareRelations(table, found) < 0) {
			found = table
		}
	}
	return found
}

// RequireVacant changes nothing, and conflicts with a transaction that has given the name to a relation or an index.
func RequireVacant(name Name) Change { return Change{vacant: &name} }
