package grant

import (
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

func (g *granter) grantRoles(s *sql.GrantRole) error {
	roles, err := each(s.Roles, g.role)
	if err != nil {
		return err
	}
	if err := g.checkGrantedBy(s.GrantedBy); err != nil && !g.user.IsAdmin() || sqlerr.Is(err, sqlerr.UndefinedObject) {
		return err
	}
	for _, role := range roles {
		if err := g.checkMayGrantRole(role, s.Revoke); err != nil {
			return err
		}
		if err := g.joinAll(s.Members, role, s); err != nil {
			return err
		}
	}
	return nil
}

// checkMayGrantRole keeps an administrator's login to administrators, since its members can SET ROLE to it.
func (g *granter) checkMayGrantRole(role string, revoke bool) error {
	if g.user.MayAdminister(role) && (g.user.IsAdmin() || !g.roles.Rights(role).IsAdmin()) {
		return nil
	}
	action := "grant"
	if revoke {
		action = "revoke"
	}
	return denied("permission denied to %s role %q", action, role).WithDetail("Only roles with the ADMIN option on role %q may %s this role.", role, action)
}

func (g *granter) joinAll(specs []sql.RoleSpec, role string, s *sql.GrantRole) error {
	members, err := each(specs, g.role)
	for i := 0; err == nil && i < len(members); i++ {
		if s.Revoke {
			err = g.leave(members[i], role, s)
		} else {
			err = g.join(members[i], role, s)
		}
	}
	return err
}

func withOptions(m catalog.Membership, s *sql.GrantRole) catalog.Membership {
	for option, given := range map[*bool]*bool{&m.Admin: s.Admin, &m.Inherit: s.Inherit, &m.Set: s.Set} {
		if given != nil {
			*option = *given
		}
	}
	return m
}

func (g *granter) join(name, role string, s *sql.GrantRole) error {
	state := g.roles.State
	switch {
	case role == catalog.DatabaseOwner:
		return sqlerr.New(sqlerr.FeatureNotSupported, "role %q cannot have explicit members", role)
	case name == catalog.DatabaseOwner:
		return sqlerr.New(sqlerr.FeatureNotSupported, "role %q cannot be a member of any role", name)
	case state.IsMember(role, name):
		return invalid("role %q is a member of role %q", role, name)
	}
	member := *state.Role(name)
	member.MemberOf = slices.Clone(member.MemberOf)
	i := member.Membership(role)
	if i < 0 {
		joined := catalog.Membership{Role: role, Grantor: g.user.Name, Inherit: !member.NoInherit, Set: true}
		if s.GrantedBy != nil {
			joined.Grantor = g.spelled(*s.GrantedBy)
		}
		member.MemberOf = append(member.MemberOf, withOptions(joined, s))
	} else if changed := withOptions(member.MemberOf[i], s); changed != member.MemberOf[i] {
		member.MemberOf[i] = changed
	} else {
		g.Notice("role %q has already been granted membership in role %q by role %q", name, role, changed.Grantor)
		return nil
	}
	return g.stage(append(state.RequireRoles(role), catalog.PutRole(member))...)
}

// leave takes a membership away, or one of its options.
func (g *granter) leave(name, role string, s *sql.GrantRole) error {
	member := *g.roles.State.Role(name)
	i := member.Membership(role)
	if i < 0 {
		g.Warn("role %q has not been granted membership in role %q by role %q", name, role, g.user.Name)
		return nil
	}
	wasAdmin := member.MemberOf[i].Admin
	member.MemberOf = slices.Clone(member.MemberOf)
	member.MemberOf[i] = withOptions(member.MemberOf[i], s)
	if s.Admin == nil && s.Inherit == nil && s.Set == nil {
		member.MemberOf = slices.Delete(member.MemberOf, i, i+1)
	}
	if err := g.stage(catalog.PutRole(member)); err != nil || !wasAdmin || g.roles.Subject(name).MayAdminister(role) {
		return err
	}
	return g.revokeGrantedBy(name, role, s.Cascade)
}

// revokeGrantedBy takes back, or refuses to leave behind, the memberships from a grantor who has lost the ADMIN option.
func (g *granter) revokeGrantedBy(grantor, role string, cascade bool) error {
	for _, listed := range g.roles.State.Roles() {
		member := g.roles.State.Role(listed.Name)
		if i := member.Membership(role); i < 0 || member.MemberOf[i].Grantor != grantor || member.Name == grantor {
			continue
		}
		if !cascade {
			return dependentPrivileges()
		}
		if err := g.leave(member.Name, role, &sql.GrantRole{Revoke: true, Cascade: true}); err != nil {
			return err
		}
	}
	return nil
}

func dependentPrivileges() error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
}
