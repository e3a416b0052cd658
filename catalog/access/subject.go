package access

import (
	"slices"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Subject is a role with all that it has. It is safe for concurrent use.
type Subject struct {
	Directory
	Name   string
	rights Rights
	// inherited is the role itself, and then those whose privileges it has.
	inherited []string

	listing sync.Once
	// inhabited has the schemas that hold something which the role sees.
	inhabited map[string]bool
}

// IsAdmin reports whether the role may do everything.
func (s *Subject) IsAdmin() bool { return s.rights.IsAdmin() }

// Inherits reports whether the role has the privileges of another.
func (s *Subject) Inherits(role string) bool {
	return s.IsAdmin() || slices.Contains(s.inherited, role)
}

// IsMember reports whether the role belongs to another, with whatever options.
func (s *Subject) IsMember(role string) bool { return s.IsAdmin() || s.State.IsMember(s.Name, role) }

// MayBecome reports whether the role may SET ROLE to another.
func (s *Subject) MayBecome(role string) bool {
	return s.IsAdmin() || slices.Contains(s.State.Reach(s.Name, func(m catalog.Membership) bool { return m.Set }), role)
}

// MayAdminister reports whether the role may grant another, alter it and drop it.
func (s *Subject) MayAdminister(role string) bool {
	return s.IsAdmin() || slices.ContainsFunc(s.inherited, func(holder string) bool {
		entry := s.State.Role(holder)
		i := entry.Membership(role)
		return i >= 0 && entry.MemberOf[i].Admin
	})
}

// Owns reports whether the role has the privileges of an object's owner.
func (s *Subject) Owns(object catalog.Securable) bool {
	return s.IsAdmin() || s.Inherits(object.Owner) && s.OwnershipHolds(object)
}

// lists returns those that can meet a demand.
func lists(object catalog.Securable, demand acl.Demand) acl.List {
	list := object.Effective()
	if demand.AnyColumn {
		return slices.Concat(list, object.Items())
	}
	if demand.Column != "" {
		return slices.Concat(list, object.Column(demand.Column))
	}
	return list
}

// held is what the catalog gives the role, of which the owner may grant everything.
func (s *Subject) held(object catalog.Securable, demand acl.Demand) (privileges, options acl.Set) {
	owns := s.Owns(object)
	privileges, options = lists(object, demand).Held(func(grantee string) bool {
		return grantee == acl.Public || slices.Contains(s.inherited, grantee) && (grantee != object.Owner || owns)
	})
	if owns {
		return privileges | acl.Own | acl.Drop, object.Kind.All()
	}
	if demand.AnyOf&acl.Drop != 0 && isInSchema(object) && s.Owns(s.schema(object.Schema)) {
		privileges |= acl.Drop
	}
	return privileges, options
}

func isInSchema(object catalog.Securable) bool {
	return object.Kind != acl.Schema && object.Kind != acl.Database && object.Kind != acl.Location
}

func (s *Subject) schema(name string) catalog.Securable { return s.State.Schema(name).Securable() }

// Granted reports whether the catalog alone meets a demand.
func (s *Subject) Granted(object catalog.Securable, demand acl.Demand) bool {
	privileges, _ := s.held(object, demand)
	return privileges&demand.AnyOf != 0
}

// Holds reports whether the users file or the catalog meets a demand.
func (s *Subject) Holds(object catalog.Securable, demand acl.Demand) bool {
	return s.rights.Check(object.Schema, demand.Writes(object.Kind)) == nil || s.Granted(object, demand)
}

// MayGrant reports whether the role has the grant option for one of a demand's privileges.
func (s *Subject) MayGrant(object catalog.Securable, demand acl.Demand) bool {
	_, options := s.held(object, demand)
	return options&demand.AnyOf != 0
}

// Check refuses a demand on an object that the role names, which also takes USAGE on its schema.
func (s *Subject) Check(object catalog.Securable, demand acl.Demand) error {
	if isInSchema(object) && !s.Holds(s.schema(object.Schema), acl.Usage.Whole()) {
		return s.rights.Check(object.Schema, demand.Writes(object.Kind))
	}
	return s.CheckStored(object, demand)
}

// CheckStored is Check for a name in a stored definition, whose schema was searched when that was made.
func (s *Subject) CheckStored(object catalog.Securable, demand acl.Demand) error {
	if s.Holds(object, demand) {
		return nil
	}
	// The users file speaks for a role that comes to the schema by it, or not at all.
	if object.Schema != "" && (s.rights.Check(object.Schema, false) == nil || !s.Granted(s.schema(object.Schema), acl.Usage.Whole())) {
		return s.rights.Check(object.Schema, demand.Writes(object.Kind))
	}
	if demand.AnyOf&^(acl.Own|acl.Drop) == 0 {
		return NotOwner(object)
	}
	return Denied(object)
}

// Denied is the error for a privilege that is lacking.
func Denied(object catalog.Securable) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", object.Kind, object.Name.Name)
}

// NotOwner is the error for what only an owner may do.
func NotOwner(object catalog.Securable) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", object.Kind, object.Name.Name)
}

// Sees reports whether listings show an object in a schema to the role.
func (s *Subject) Sees(object catalog.Securable) bool {
	if object.Kind == acl.Function || object.Kind == acl.Type {
		return s.Holds(s.schema(object.Schema), acl.Usage.Whole())
	}
	return s.Holds(object, acl.Any.OnAnyColumn())
}

// SeesSchema reports whether listings show a schema to the role. What everybody has on public by default does not count.
func (s *Subject) SeesSchema(name string) bool {
	schema := s.State.Schema(name)
	if s.rights.Check(name, false) == nil || s.Owns(schema.Securable()) || schema.Grants.List != nil && s.Granted(schema.Securable(), acl.Any.Whole()) {
		return true
	}
	s.listing.Do(func() {
		s.inhabited = map[string]bool{}
		for _, entry := range s.State.Securables() {
			if isInSchema(entry) && !entry.IsDefaults() && !s.inhabited[entry.Schema] && s.Sees(entry) {
				s.inhabited[entry.Schema] = true
			}
		}
	})
	return s.inhabited[name]
}

// Grantor returns in whose name the role grants some privileges on an object or a column, and which of them it may.
func (s *Subject) Grantor(object catalog.Securable, wanted acl.Set, column string) (grantor string, options acl.Set) {
	if s.Owns(object) {
		return object.Owner, wanted
	}
	grantor = s.Name
	list := lists(object, wanted.On(column))
	for _, role := range s.inherited {
		if held := list.Options(role) & wanted; role != object.Owner && held.Count() > options.Count() {
			grantor = role
			options = held
		}
	}
	return grantor, options
}

// NewGrants returns those of an object that the role creates in a schema, or of a schema if that is "".
func (s *Subject) NewGrants(kind acl.Kind, schema string) acl.Grants {
	if kind == acl.View {
		kind = acl.Table
	}
	id := catalog.ListID{Kind: kind, Creator: s.Name}
	list := s.State.GrantList(id).Securable().Effective()
	parent := s.State.GrantList(catalog.ListID{Kind: acl.Database}).Securable()
	if schema != "" {
		id.Schema = schema
		list = list.With(s.State.GrantList(id).List...)
		parent = s.schema(schema)
	}
	grants := acl.Grants{Vested: !s.IsAdmin() && s.createsByGrant(parent)}
	if !list.Same(kind.Default(s.Name)) {
		grants.List = list
	}
	return grants
}

// createsByGrant is false where CREATE comes only with an ownership that the users file can end.
func (s *Subject) createsByGrant(parent catalog.Securable) bool {
	privileges, _ := parent.Effective().Held(func(grantee string) bool {
		return grantee == acl.Public || slices.Contains(s.inherited, grantee) && (grantee != parent.Owner || parent.Vested || grantee != s.Name)
	})
	return privileges&acl.Create != 0
}
