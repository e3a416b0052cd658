// Package access decides what a role may do. It is not a supported API.
//
// A role has what the users file gives its login, and what the catalog grants to it, to the roles
// whose privileges it inherits, and to PUBLIC. Either source is enough. The users file goes by
// schema and is never inherited: a right to write a schema allows all that owning its contents
// does, other than to grant them or give them away.
package access

import (
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Rights are what the users file gives one login.
type Rights interface {
	IsAdmin() bool
	// Check refuses to read or write a schema, where "" is any place outside all schemas.
	Check(schema string, write bool) error
}

// Logins is the users file, with the connection's own user.
type Logins interface {
	Names() []string
	// Rights gives none to a name that is no login, unless there is no file and the name may be anybody's.
	Rights(name string, mayLogIn bool) Rights
}

// Directory is all the roles at one moment. It is safe for concurrent use.
type Directory struct {
	State  *catalog.State
	Logins Logins
}

// IsLogin reports whether a role is in the users file, or is the connection's user.
func (d Directory) IsLogin(role string) bool { return slices.Contains(d.Logins.Names(), role) }

// Names lists the roles: the logins, the groups, and former logins that the catalog still names.
func (d Directory) Names() []string {
	names := append(d.Logins.Names(), catalog.Database, catalog.DatabaseOwner)
	for _, role := range d.State.Roles() {
		names = append(names, role.Name)
		for _, m := range role.MemberOf {
			names = append(names, m.Role)
		}
	}
	for _, entry := range d.State.Securables() {
		names = append(names, entry.Roles()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Find refuses a name that is no role's.
func (d Directory) Find(role string) error {
	if d.State.Role(role).Revision != "" || d.IsLogin(role) || slices.Contains(d.Names(), role) {
		return nil
	}
	return UnknownRole(role)
}

// UnknownRole is the error for a role that does not exist.
func UnknownRole(role string) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedObject, "role %q does not exist", role)
}

// Rights returns what the users file gives a role.
func (d Directory) Rights(role string) Rights {
	return d.Logins.Rights(role, role != acl.Public && role != catalog.DatabaseOwner && !d.State.Role(role).Group)
}

// Subject returns a role, or PUBLIC, with all that it has.
func (d Directory) Subject(role string) *Subject { return d.SubjectWith(role, d.Rights(role)) }

// SubjectWith is Subject with other rights than the users file gives.
func (d Directory) SubjectWith(role string, rights Rights) *Subject {
	inherited := d.State.Reach(role, func(m catalog.Membership) bool { return m.Inherit })
	return &Subject{Directory: d, Name: role, rights: rights, inherited: inherited}
}

// OwnershipHolds is false of an owner who has lost the right in the users file by which they made an object.
func (d Directory) OwnershipHolds(object catalog.Securable) bool {
	return object.Vested || d.Rights(object.Owner).Check(object.Schema, true) == nil
}
