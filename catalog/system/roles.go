package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/access"
	"github.com/deltasql/deltasql/internal/vector"
)

// This file tells of roles and their members.

const (
	databaseOwnerOID = 6171
	roleTableOID     = 1260
)

func roleOID(name string) int64 {
	switch name {
	case "", catalog.Database:
		return ownerOID
	case catalog.DatabaseOwner:
		return databaseOwnerOID
	}
	return hashOID("role", name)
}

func (c *Catalog) listRoles() ([]string, error) {
	roles, err := c.directory()
	if err != nil {
		return nil, err
	}
	// A temporary table's owner is in no entry.
	names := append(roles.Names(), c.connection.User())
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (c *Catalog) checkRole(name string) error {
	roles, err := c.roles()
	if err == nil && !slices.Contains(roles, name) {
		return access.UnknownRole(name)
	}
	return err
}

// roleName is empty for an unknown oid.
func (c *Catalog) roleName(oid int64) (string, error) {
	roles, err := c.roles()
	if i := slices.IndexFunc(roles, func(name string) bool { return roleOID(name) == oid }); i >= 0 {
		return roles[i], nil
	}
	return "", err
}

func (c *Catalog) subject(name string) (*access.Subject, error) {
	if known, ok := c.subjects.Load(name); ok {
		return known.(*access.Subject), nil
	}
	roles, err := c.directory()
	if err != nil {
		return nil, err
	}
	subject := roles.Subject(name)
	c.subjects.Store(name, subject)
	return subject, nil
}

func hasRole(c *Catalog, args []vector.Value) (vector.Value, error) {
	last := len(args) - 1
	user, userErr := c.userArgument(args[:last-1])
	role, roleErr := c.userArgument(args[last-1 : last])
	if err := cmp.Or(userErr, roleErr); err != nil {
		return null, err
	}
	held := false
	for written := range strings.SplitSeq(args[last].Text, ",") {
		written = strings.TrimSpace(written)
		mode, option, _ := strings.Cut(strings.ToLower(written), " with ")
		has := map[string]func(string) bool{"member": user.IsMember, "usage": user.Inherits, "set": user.MayBecome}[mode]
		switch {
		case has == nil, option != "" && option != "admin option" && option != "grant option":
			return null, unknownPrivilege(written)
		case option != "":
			has = user.MayAdminister
		}
		held = held || has(role.Name)
	}
	return flag(held), nil
}

// eachRole adds the rows that describe gives.
func (s *scan) eachRole(describe func(roles access.Directory, role *catalog.Role) []row) error {
	names, err := s.roles()
	if err != nil {
		return err
	}
	roles, err := s.directory()
	for _, name := range names {
		s.add(describe(roles, roles.State.Role(name))...)
	}
	return err
}

func fillRoles(s *scan) error {
	return s.eachRole(func(roles access.Directory, role *catalog.Role) []row {
		oid, name := number(roleOID(role.Name)), text(role.Name)
		isLogin := roles.IsLogin(role.Name)
		isAdmin := isLogin && roles.Rights(role.Name).IsAdmin()
		if s.table.Name.Name == "pg_user" && !isLogin {
			return nil
		}
		return []row{{
			"oid": oid, "rolname": name, "rolsuper": flag(isAdmin), "rolinherit": flag(!role.NoInherit), "rolcanlogin": flag(isLogin),
			"rolcreaterole": flag(isAdmin || role.CreateRole), "rolconnlimit": number(-1), "rolpassword": text("********"),
			"usesysid": oid, "usename": name, "usesuper": flag(isAdmin), "passwd": text("********"),
		}}
	})
}

func fillMembers(s *scan) error {
	return s.eachRole(func(_ access.Directory, role *catalog.Role) (rows []row) {
		for _, m := range role.MemberOf {
			rows = append(rows, row{
				"oid": number(hashOID("membership", m.Role, role.Name)), "roleid": number(roleOID(m.Role)), "member": number(roleOID(role.Name)),
				"grantor": number(roleOID(m.Grantor)), "admin_option": flag(m.Admin), "inherit_option": flag(m.Inherit), "set_option": flag(m.Set),
			})
		}
		return rows
	})
}

func fillGroups(s *scan) error {
	return s.eachRole(func(roles access.Directory, role *catalog.Role) []row {
		var members vector.Value
		for _, member := range roles.State.Roles() {
			if member.Membership(role.Name) >= 0 {
				members.Items = append(members.Items, number(roleOID(member.Name)))
			}
		}
		return choose(roles.IsLogin(role.Name), nil, []row{{"groname": text(role.Name), "grosysid": number(roleOID(role.Name)), "grolist": members}})
	})
}

func fillRoleComments(s *scan) error {
	return s.eachRole(func(_ access.Directory, role *catalog.Role) []row {
		cells := row{"objoid": number(roleOID(role.Name)), "classoid": number(roleTableOID), "description": text(role.Comment)}
		return choose(role.Comment == "", nil, []row{cells})
	})
}

// roleComment is shobj_description.
func roleComment(c *Catalog, args []vector.Value) (vector.Value, error) {
	name, err := c.roleName(args[0].Int)
	if err != nil || args[1].Text != "pg_authid" {
		return null, err
	}
	roles, err := c.directory()
	return textOrNull(roles.State.Role(name).Comment), err
}

func fillEnabledRoles(s *scan) error {
	user, err := s.subject(s.connection.User())
	if err != nil {
		return err
	}
	return s.eachRole(func(_ access.Directory, role *catalog.Role) []row {
		return choose(user.Inherits(role.Name), []row{{"role_name": text(role.Name)}}, nil)
	})
}

func fillApplicableRoles(s *scan) error {
	user, err := s.subject(s.connection.User())
	if err != nil {
		return err
	}
	return s.eachRole(func(_ access.Directory, role *catalog.Role) (rows []row) {
		for _, m := range role.MemberOf {
			if user.Inherits(role.Name) && (m.Admin || s.table.Name.Name == "applicable_roles") {
				rows = append(rows, row{"grantee": text(role.Name), "role_name": text(m.Role), "is_grantable": yesNo(m.Admin)})
			}
		}
		return rows
	})
}
