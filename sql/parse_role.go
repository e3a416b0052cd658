package sql

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const loginHint = "Logins, passwords and administrators are in the users file: run deltasql user add."

// accessStatement reads a statement about roles, owners or privileges, or returns nil if another comes next.
func (p *parser) accessStatement(pos Pos) Statement {
	switch verb := p.token.word; verb {
	case "grant", "revoke":
		return p.grant(pos)
	case "reassign":
		p.expect("reassign", "owned", "by")
		roles := list(p, p.roleSpec)
		p.expect("to")
		return &ReassignOwned{Pos: pos, Roles: roles, To: p.roleSpec()}
	case "create", "alter", "drop":
		switch {
		case p.at(verb, "user", "mapping"):
		case p.at(verb, "role"), p.at(verb, "group"), p.at(verb, "user"):
			return p.roleStatement(pos)
		case p.accept("drop", "owned", "by"):
			return &DropOwned{Pos: pos, Roles: list(p, p.roleSpec), Cascade: p.cascade()}
		case p.accept("alter", "default", "privileges"):
			return p.alterDefaultPrivileges(pos)
		case verb == "alter":
			return p.alterOwner(pos)
		}
	case "comment":
		if p.accept("comment", "on", "role") {
			return p.commentRole(pos)
		}
	}
	return nil
}

func (p *parser) roleSpec() RoleSpec {
	spec := RoleSpec{Pos: p.pos()}
	switch {
	case p.acceptAny("current_user", "current_role") != "":
		spec.Keyword = CurrentUser
	case p.accept("session_user"):
		spec.Keyword = SessionUser
	default:
		if keywords[p.token.word] == Reserved && p.token.kind == tokenWord {
			p.unexpected()
		}
		spec = p.namedRole(p.label())
	}
	return spec
}

func (p *parser) namedRole(name Ident) RoleSpec {
	switch name.Name {
	case "public":
		return RoleSpec{Pos: name.Pos, Keyword: PublicRole}
	case "none":
		p.fail(name.Pos, sqlerr.New(sqlerr.ReservedName, `role name "none" is reserved`))
	}
	return RoleSpec{Pos: name.Pos, Name: name.Name}
}

func (p *parser) roleStatement(pos Pos) Statement {
	verb := p.advance().word
	noun := p.advance().word
	switch verb {
	case "drop":
		return &DropRole{Pos: pos, IfExists: p.ifExists(), Roles: list(p, p.roleSpec)}
	case "alter":
		return p.alterRole(pos, noun)
	}
	if noun == "user" {
		p.fail(pos, sqlerr.Unsupported("CREATE USER").WithHint(loginHint))
	}
	s := &CreateRole{Pos: pos, IfNotExists: p.ifNotExists(), Role: p.roleSpec()}
	p.accept("with")
	for !p.atStatementEnd() {
		switch {
		case p.accept("in"):
			p.expectAny("role", "group")
			s.InRoles = append(s.InRoles, list(p, p.roleSpec)...)
		case p.acceptAny("role", "user") != "":
			s.Members = append(s.Members, list(p, p.roleSpec)...)
		case p.accept("admin"):
			s.Admins = append(s.Admins, list(p, p.roleSpec)...)
		default:
			p.roleAttribute(&s.RoleAttributes)
		}
	}
	return s
}

func (p *parser) alterRole(pos Pos, noun string) Statement {
	if p.at("all") {
		p.unsupported("ALTER ROLE ALL")
	}
	s := &AlterRole{Pos: pos, Role: p.roleSpec()}
	switch {
	case p.accept("rename", "to"):
		s.RenameTo = new(p.roleSpec())
		return s
	case noun == "group":
		revoke := p.expectAny("add", "drop") == "drop"
		p.expect("user")
		return &GrantRole{Pos: pos, Revoke: revoke, Roles: []RoleSpec{s.Role}, Members: list(p, p.roleSpec)}
	case p.atAny("set", "reset", "in"):
		p.unsupported("a role's own setting")
	}
	p.accept("with")
	for !p.atStatementEnd() {
		p.roleAttribute(&s.RoleAttributes)
	}
	return s
}

// roleAttribute also takes those that say what is so of every group.
func (p *parser) roleAttribute(into *RoleAttributes) {
	word := p.token.word
	switch word {
	case "inherit", "noinherit":
		setOnce(p, p.pos(), &into.Inherit, new(word == "inherit"))
	case "createrole", "nocreaterole":
		setOnce(p, p.pos(), &into.CreateRole, new(word == "createrole"))
	case "nologin", "nosuperuser":
		into.OnlyGroup = true
	case "nocreatedb", "noreplication", "nobypassrls":
	case "login", "superuser", "password", "encrypted", "valid", "connection":
		p.fail(p.pos(), sqlerr.Unsupported("a role with %s", strings.ToUpper(word)).WithHint(loginHint))
	case "createdb", "replication", "bypassrls", "sysid":
		p.unsupported("a role with " + strings.ToUpper(word))
	default:
		p.unexpected()
	}
	p.advance()
}

func (p *parser) commentRole(pos Pos) Statement {
	s := &CommentRole{Pos: pos, Role: p.roleSpec()}
	p.expect("is")
	if !p.accept("null") {
		s.Text = p.stringValue()
	}
	return s
}

// membershipOption reads ADMIN, INHERIT or SET, and returns its field.
func (p *parser) membershipOption(s *GrantRole) **bool {
	switch p.expectAny("admin", "inherit", "set") {
	case "admin":
		return &s.Admin
	case "inherit":
		return &s.Inherit
	}
	return &s.Set
}

// grantRole reads the rest of a statement whose list has turned out to be of roles.
func (p *parser) grantRole(s *GrantRole, roles []Privilege) Statement {
	for _, role := range roles {
		if role.Columns != nil {
			p.fail(role.Pos, sqlerr.New(sqlerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE"))
		}
		s.Roles = append(s.Roles, p.namedRole(Ident{Pos: role.Pos, Name: role.Name}))
	}
	p.expect(granteeWord(s.Revoke))
	s.Members = list(p, p.roleSpec)
	for more := !s.Revoke && p.accept("with"); more; more = p.accept(",") {
		setOnce(p, p.pos(), p.membershipOption(s), new(p.expectAny("option", "true", "false") != "false"))
	}
	s.GrantedBy = p.grantedBy()
	if s.Revoke {
		s.Cascade = p.cascade()
	}
	return s
}
