package acl

import (
	"maps"
	"slices"
	"strings"
)

// Grants is what an object's entry stores of who may use it. It is immutable.
type Grants struct {
	// List is nil until something is granted or revoked, and then stands for the kind's default.
	List List `json:"list,omitzero"`
	// Columns has lists that are not empty, by the columns' names in lower case.
	Columns map[string]List `json:"columns,omitempty"`
	// Vested says that the owner came by the object through a grant or OWNER TO. Any other
	// owner created it by a right in the users file, and is one only for as long as that lasts.
	Vested bool `json:"vested,omitempty"`
}

// Column returns a column's own list.
func (g Grants) Column(name string) List { return g.Columns[strings.ToLower(name)] }

// ColumnNames lists the columns that have a list, in order.
func (g Grants) ColumnNames() []string { return slices.Sorted(maps.Keys(g.Columns)) }

// WithColumn replaces a column's list.
func (g Grants) WithColumn(name string, list List) Grants {
	columns := map[string]List{}
	maps.Copy(columns, g.Columns)
	columns[strings.ToLower(name)] = list
	maps.DeleteFunc(columns, func(_ string, list List) bool { return len(list) == 0 })
	g.Columns = columns
	if len(columns) == 0 {
		g.Columns = nil
	}
	return g
}

// Map changes the object's list, if it has one, and each column's.
func (g Grants) Map(change func(List) List) Grants {
	if g.List != nil {
		g.List = change(g.List)
	}
	for name, list := range g.Columns {
		g = g.WithColumn(name, change(list))
	}
	return g
}

// Renamed puts one role in the place of another.
func (g Grants) Renamed(from, to string) Grants {
	return g.Map(func(l List) List { return l.Renamed(from, to) })
}

// Supported leaves out what was granted without a grant option that is still there.
func (g Grants) Supported(owner string) Grants {
	if g.List != nil {
		g.List = g.List.Supported(owner, nil)
	}
	for name, list := range g.Columns {
		g = g.WithColumn(name, list.Supported(owner, g.List))
	}
	return g
}

// Except leaves out what was granted to a role, and all that rests on that.
func (g Grants) Except(grantee, owner string) Grants {
	return g.Map(func(l List) List { return l.Except(grantee) }).Supported(owner)
}

// Items lists those of the object and of all its columns.
func (g Grants) Items() List {
	items := slices.Clone(g.List)
	for _, name := range g.ColumnNames() {
		items = append(items, g.Columns[name]...)
	}
	return items
}

// Equal reports whether storing the other would change nothing.
func (g Grants) Equal(other Grants) bool {
	return g.Vested == other.Vested && (g.List == nil) == (other.List == nil) && slices.Equal(g.List, other.List) &&
		maps.EqualFunc(g.Columns, other.Columns, slices.Equal)
}
