package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/catalog/acl"
)

// DatabaseOwner is the role that owns schema public until it is given away. Nobody is a member of it.
const DatabaseOwner = "pg_database_owner"

// Role is a group, or what the catalog knows of a login. It is immutable: change a copy.
type Role struct {
	Name string `json:"name"`
	// Group says that CREATE ROLE made it.
	Group bool `json:"group,omitempty"`
	// NoInherit is the default of its new memberships.
	NoInherit  bool         `json:"noInherit,omitempty"`
	CreateRole bool         `json:"createRole,omitempty"`
	MemberOf   []Membership `json:"memberOf,omitempty"`
	Comment    string       `json:"comment,omitempty"`
	// Revision is empty for a login that has no entry.
	Revision string `json:"revision"`
}

// Membership is a role's place in another.
type Membership struct {
	Role    string `json:"role"`
	Grantor string `json:"by"`
	// The member may grant the role to others, has its privileges, and may SET ROLE to it.
	Admin   bool `json:"admin,omitempty"`
	Inherit bool `json:"inherit,omitempty"`
	Set     bool `json:"set,omitempty"`
}

// Membership returns the index in MemberOf of a role, or -1.
func (r *Role) Membership(role string) int {
	return slices.IndexFunc(r.MemberOf, func(m Membership) bool { return m.Role == role })
}

// accessState is who the roles are, and the grants that are in no other entry. Its maps are copied at each change.
type accessState struct {
	roles map[string]*Role
	lists map[ListID]*GrantList
}

// accessChange has one of its exported fields set, or none if it only checks.
type accessChange struct {
	PutRole  *Role  `json:"putRole,omitempty"`
	DropRole string `json:"dropRole,omitempty"`
	// PutList drops a list that is nil.
	PutList *GrantList `json:"putList,omitempty"`

	// revision is that of what it replaces, and group a role that must still be there.
	revision, group string
}

// PutRole stores a new role, or a changed copy of what [State.Role] returned.
func PutRole(role Role) Change {
	change := &accessChange{PutRole: &role, revision: role.Revision}
	role.Revision = uuid.NewString()
	return Change{access: change}
}

// DropRole forgets a role, which nothing may name any more.
func DropRole(role *Role) Change {
	return Change{access: &accessChange{DropRole: role.Name, revision: role.Revision}}
}

// RequireRoles changes nothing, and conflicts with a concurrent DROP of those of the roles that are groups.
func (s *State) RequireRoles(names ...string) (changes []Change) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if s.Role(name).Group {
			changes = append(changes, Change{access: &accessChange{group: name}})
		}
	}
	return changes
}

// Role returns a role's entry, or else that of a login of which nothing is known.
func (s *State) Role(name string) *Role {
	if role := s.access.roles[name]; role != nil {
		return role
	}
	return &Role{Name: name}
}

// Roles lists the roles that have an entry, in order of name.
func (s *State) Roles() []*Role {
	return slices.SortedFunc(maps.Values(s.access.roles), func(a, b *Role) int { return cmp.Compare(a.Name, b.Name) })
}

// Reach returns a role and those that it leads to by memberships of some sort, the nearest first.
func (s *State) Reach(role string, follows func(Membership) bool) []string {
	reached := []string{role}
	seen := map[string]bool{role: true}
	// The list grows while it is read.
	for i := 0; i < len(reached); i++ {
		for _, m := range s.Role(reached[i]).MemberOf {
			if follows(m) && !seen[m.Role] {
				seen[m.Role] = true
				reached = append(reached, m.Role)
			}
		}
	}
	return reached
}

// IsMember reports whether a role is another, or belongs to it by any chain of memberships.
func (s *State) IsMember(member, role string) bool {
	return slices.Contains(s.Reach(member, func(Membership) bool { return true }), role)
}

// checkAccess finds only what others have changed: a statement has refused the rest by its own state.
func (s *State) checkAccess(c *accessChange) error {
	switch {
	case c.PutList != nil:
		return s.checkList(c.PutList.ListID, c.revision)
	case c.PutRole != nil:
		name := c.PutRole.Name
		closesCycle := func(m Membership) bool { return s.IsMember(m.Role, name) }
		if s.Role(name).Revision != c.revision || slices.ContainsFunc(c.PutRole.MemberOf, closesCycle) {
			return concurrentChange("role", name)
		}
	case c.DropRole != "":
		hasMember := slices.ContainsFunc(s.Roles(), func(r *Role) bool { return r.Membership(c.DropRole) >= 0 })
		if s.Role(c.DropRole).Revision != c.revision || hasMember || len(s.Naming(c.DropRole)) > 0 {
			return concurrentChange("role", c.DropRole)
		}
	case !s.Role(c.group).Group:
		return concurrentChange("role", c.group)
	}
	return nil
}

func (s *State) applyToAccess(c Change) {
	switch a := c.access; {
	case c.schemaBefore != nil && c.schemaAfter == nil:
		s.access.lists = maps.Clone(s.access.lists)
		maps.DeleteFunc(s.access.lists, func(id ListID, _ *GrantList) bool { return id.Schema == c.schemaBefore.Name })
	case a == nil:
	case a.PutRole != nil:
		s.access.roles = withEntry(s.access.roles, a.PutRole.Name, a.PutRole)
	case a.DropRole != "":
		s.access.roles = withEntry(s.access.roles, a.DropRole, nil)
		s.forgetInDropped(a.DropRole)
	case a.PutList != nil && a.PutList.List == nil:
		s.access.lists = withEntry(s.access.lists, a.PutList.ListID, nil)
	case a.PutList != nil:
		s.access.lists = withEntry(s.access.lists, a.PutList.ListID, a.PutList)
	}
}

// withEntry returns a copy of a map in which a key has another entry, or for nil none.
func withEntry[K comparable, V any](entries map[K]*V, key K, entry *V) map[K]*V {
	changed := map[K]*V{key: entry}
	if entry == nil {
		clear(changed)
	}
	for other, kept := range entries {
		if other != key {
			changed[other] = kept
		}
	}
	return changed
}

// forgetInDropped keeps UNDROP from giving anything to a later role of the same name.
func (s *State) forgetInDropped(role string) {
	for id, d := range s.dropped {
		scrubbed := *d
		scrubbed.Table = new(*d.Table)
		scrubbed.Table.Owner, scrubbed.Table.Grants = d.Table.Securable().without(role)
		scrubbed.Sequences = nil
		for _, sequence := range d.Sequences {
			kept := new(*sequence)
			kept.Owner, kept.Grants = sequence.Securable().without(role)
			scrubbed.Sequences = append(scrubbed.Sequences, kept)
		}
		s.dropped[id] = &scrubbed
	}
}

// without returns the owner and the grants that are left when a role is gone.
func (s Securable) without(role string) (string, acl.Grants) {
	if s.Owner == role {
		return "", acl.Grants{}
	}
	return s.Owner, s.Except(role, s.Owner)
}

func (s *State) rebuildAccess() (changes []Change) {
	for _, role := range s.Roles() {
		changes = append(changes, Change{access: &accessChange{PutRole: role}})
	}
	for _, list := range s.GrantLists() {
		changes = append(changes, Change{access: &accessChange{PutList: list}})
	}
	return changes
}
