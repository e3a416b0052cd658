package grant

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/access"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

const (
	usersFileHint = "Logins are in the users file: use deltasql user."
	// maxRoleName is PostgreSQL's, which cuts a longer one.
	maxRoleName = 63
)

func (g *granter) mayCreateRoles() bool {
	return g.user.IsAdmin() || g.user.State.Role(g.user.Name).CreateRole
}

func (g *granter) checkMayManage(action, role string) error {
	if g.mayCreateRoles() && g.user.MayAdminister(role) && (g.user.IsAdmin() || !g.roles.Rights(role).IsAdmin()) {
		return nil
	}
	return denied("permission denied to %s role", action).
		WithDetail("Only roles with the CREATEROLE attribute and the ADMIN option on role %q may %s this role.", role, action)
}

// newName refuses what cannot be a new role's name.
func (g *granter) newName(spec sql.RoleSpec) (string, error) {
	name := g.spelled(spec)
	switch {
	case spec.Keyword != sql.NamedRole && spec.Keyword != sql.PublicRole:
		return "", sqlerr.New(sqlerr.ReservedName, "a keyword cannot be used as a role name here").At(spec.Position())
	case spec.Keyword == sql.PublicRole || strings.HasPrefix(name, "pg_"):
		return "", sqlerr.New(sqlerr.ReservedName, "role name %q is reserved", name)
	case len(name) > maxRoleName:
		return "", sqlerr.New(sqlerr.NameTooLong, "a role's name can have at most %d bytes", maxRoleName).At(spec.Position())
	case g.roles.Find(name) == nil:
		return "", sqlerr.New(sqlerr.DuplicateObject, "role %q already exists", name)
	}
	return name, nil
}

func withAttributes(role catalog.Role, attributes sql.RoleAttributes) catalog.Role {
	if attributes.Inherit != nil {
		role.NoInherit = !*attributes.Inherit
	}
	if attributes.CreateRole != nil {
		role.CreateRole = *attributes.CreateRole
	}
	return role
}

func (g *granter) createRole(s *sql.CreateRole) error {
	if !g.mayCreateRoles() {
		return denied("permission denied to create role").WithDetail("Only roles with the CREATEROLE attribute may create roles.")
	}
	name, err := g.newName(s.Role)
	if s.IfNotExists && sqlerr.Is(err, sqlerr.DuplicateObject) {
		g.Notice("%s, skipping", err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if err := g.stage(catalog.PutRole(withAttributes(catalog.Role{Name: name, Group: true}, s.RoleAttributes))); err != nil {
		return err
	}
	if !g.user.IsAdmin() {
		// Its creator may hand the role out, and does not act as it.
		if err := g.join(g.user.Name, name, &sql.GrantRole{Admin: new(true), Inherit: new(false), Set: new(false)}); err != nil {
			return err
		}
	}
	if err := g.joinAll(s.Members, name, &sql.GrantRole{}); err != nil {
		return err
	}
	if err := g.joinAll(s.Admins, name, &sql.GrantRole{Admin: new(true)}); err != nil {
		return err
	}
	return g.grantRoles(&sql.GrantRole{Roles: s.InRoles, Members: []sql.RoleSpec{s.Role}})
}

// isFixed reports whether a role is not the catalog's to drop or rename.
func (g *granter) isFixed(role string) bool {
	return role == catalog.Database || role == catalog.DatabaseOwner || g.roles.IsLogin(role)
}

func (g *granter) alterRole(s *sql.AlterRole) error {
	name, err := g.role(s.Role)
	if err != nil {
		return err
	}
	if s.RenameTo != nil {
		return g.renameRole(name, *s.RenameTo)
	}
	if err := g.checkMayManage("alter", name); err != nil {
		return err
	}
	if s.OnlyGroup && g.isFixed(name) {
		return sqlerr.Unsupported("NOLOGIN or NOSUPERUSER for a login").WithHint(usersFileHint)
	}
	return g.stage(catalog.PutRole(withAttributes(*g.roles.State.Role(name), s.RoleAttributes)))
}

func (g *granter) commentRole(s *sql.CommentRole) error {
	name, err := g.role(s.Role)
	if err != nil {
		return err
	}
	if err := g.checkMayManage("comment on", name); err != nil {
		return err
	}
	role := *g.roles.State.Role(name)
	role.Comment = s.Text
	return g.stage(catalog.PutRole(role))
}

// checkMayRemove is for dropping a role, and for taking its name away.
func (g *granter) checkMayRemove(action, participle, role string) error {
	if err := g.checkMayManage(action, role); err != nil {
		return err
	}
	switch {
	case role == g.user.Name:
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be %s", participle)
	case role == g.Settings.Text(settings.SessionAuthorization):
		return sqlerr.New(sqlerr.ObjectInUse, "session user cannot be %s", participle)
	case g.isFixed(role):
		return sqlerr.New(sqlerr.FeatureNotSupported, "role %q is no group, and cannot be %s here", role, participle).WithHint(usersFileHint)
	}
	return nil
}

func (g *granter) renameRole(from string, spec sql.RoleSpec) error {
	if err := g.checkMayRemove("rename", "renamed", from); err != nil {
		return err
	}
	to, err := g.newName(spec)
	if err != nil {
		return err
	}
	renamed := *g.roles.State.Role(from)
	renamed.Name = to
	renamed.Revision = ""
	if err := g.stage(catalog.PutRole(renamed)); err != nil {
		return err
	}
	for _, entry := range g.roles.State.Naming(from) {
		if err := g.renameIn(entry, from, to); err != nil {
			return err
		}
	}
	return g.forgetRole(from, func(m catalog.Membership) []catalog.Membership {
		if m.Role == from {
			m.Role = to
		}
		if m.Grantor == from {
			m.Grantor = to
		}
		return []catalog.Membership{m}
	})
}

func (g *granter) renameIn(entry catalog.Securable, from, to string) error {
	renamed := entry
	renamed.Grants = entry.Renamed(from, to)
	if entry.Owner != from {
		return g.store(entry, renamed)
	}
	renamed.Owner = to
	if !entry.IsDefaults() {
		return g.store(entry, renamed)
	}
	// Default privileges go by their role's name.
	moved := g.roles.State.GrantList(catalog.ListID{Kind: entry.Kind, Creator: to, Schema: entry.Schema}).Securable()
	moved.Grants = renamed.Grants
	entry.List = nil
	return g.stage(entry.Change(), moved.Change())
}

// forgetRole drops a role's entry, after it has replaced each membership that names the role.
func (g *granter) forgetRole(name string, replace func(catalog.Membership) []catalog.Membership) error {
	var changes []catalog.Change
	for _, member := range g.roles.State.Roles() {
		changed := *member
		changed.MemberOf = nil
		for _, m := range member.MemberOf {
			changed.MemberOf = append(changed.MemberOf, replace(m)...)
		}
		if member.Name != name && !slices.Equal(changed.MemberOf, member.MemberOf) {
			changes = append(changes, catalog.PutRole(changed))
		}
	}
	return g.stage(append(changes, catalog.DropRole(g.roles.State.Role(name)))...)
}

func (g *granter) dropRoles(s *sql.DropRole) error {
	if !g.mayCreateRoles() {
		return denied("permission denied to drop role").
			WithDetail("Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.")
	}
	for _, spec := range s.Roles {
		switch err := g.roles.Find(spec.Name); {
		case spec.Keyword != sql.NamedRole:
			return sqlerr.New(sqlerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE")
		case err != nil && s.IfExists:
			g.Notice("%s, skipping", err.Error())
		case err != nil:
			return access.UnknownRole(spec.Name)
		default:
			if err := g.dropRole(spec.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *granter) dropRole(name string) error {
	if err := g.checkMayRemove("drop", "dropped", name); err != nil {
		return err
	}
	if naming := g.roles.State.Naming(name); len(naming) > 0 {
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "role %q cannot be dropped because some objects depend on it", name).
			WithDetail("%s", g.describeDependents(name, naming)).WithHint("Use REASSIGN OWNED and DROP OWNED first.")
	}
	return g.forgetRole(name, func(m catalog.Membership) []catalog.Membership {
		if m.Role == name {
			return nil
		}
		if m.Grantor == name {
			m.Grantor = catalog.Database
		}
		return []catalog.Membership{m}
	})
}

// describeDependents lists the first of those that the user sees.
func (g *granter) describeDependents(role string, entries []catalog.Securable) string {
	const longest = 100
	var lines []string
	for _, entry := range entries {
		switch {
		case len(lines) == longest || !g.sees(entry):
		case entry.Owner == role:
			lines = append(lines, "owner of "+entry.String())
		default:
			lines = append(lines, "privileges for "+entry.String())
		}
	}
	return strings.Join(lines, "\n")
}
