package access

import (
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/objectstore"
)

// Place is a file or a folder, whose links are resolved.
type Place struct {
	At objectstore.Location
	catalog.Site
}

// Reaches reports whether the role may read or write a place by its path. A table's files
// take SELECT on the whole table to read, and its ownership to write.
func (s *Subject) Reaches(place Place, write bool) bool {
	switch {
	case s.rights.Check(place.Schema, write) == nil:
		return true
	case place.Table == nil:
		return !place.NearTable && s.hasLocation(place, write)
	case write:
		return !place.Dropped && s.Check(place.Table.Securable(), acl.Own.Whole()) == nil
	}
	return !place.Dropped && s.Check(place.Table.Securable(), acl.Select.Whole()) == nil
}

// hasLocation does not let a location around the warehouse cover what is in it.
func (s *Subject) hasLocation(place Place, write bool) bool {
	demand := acl.Write
	if !write {
		demand |= acl.Read
	}
	return slices.ContainsFunc(s.State.GrantLists(), func(list *catalog.GrantList) bool {
		if list.Kind != acl.Location || !s.Granted(list.Securable(), demand.Whole()) {
			return false
		}
		prefix, err := objectstore.Parse(list.URI)
		prefix = prefix.Real()
		return err == nil && prefix.Contains(place.At) && (place.Schema == "" || !prefix.Contains(place.Warehouse))
	})
}
