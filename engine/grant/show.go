package grant

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/access"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/inspect"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Show binds SHOW GRANTS. For a role, it also lists what that has through other roles and PUBLIC.
func Show(ctx context.Context, env *command.Env, s *sql.ShowGrants) (plan.BatchSource, error) {
	g, err := newGranter(ctx, env)
	if err != nil {
		return nil, err
	}
	rows, err := g.grantsOn(s.Object)
	if err != nil {
		return nil, err
	}
	if s.Role != nil {
		name, err := g.grantee(*s.Role)
		if err != nil {
			return nil, err
		}
		sources := append(g.roles.State.Reach(name, func(m catalog.Membership) bool { return m.Inherit }), acl.Public)
		rows = slices.DeleteFunc(rows, func(row inspect.Grant) bool { return !slices.Contains(sources, row.Grantee) })
	}
	return inspect.Grants(rows), nil
}

// grantsOn lists those on one object or, for nil, all that the user sees.
func (g *granter) grantsOn(named *sql.Securable) (rows []inspect.Grant, _ error) {
	if named != nil {
		t, err := g.find(*named)
		if err != nil {
			return nil, err
		}
		if !g.sees(t.Securable) {
			return nil, access.Denied(t.Securable)
		}
		return g.rowsOf(t.Securable), nil
	}
	for _, role := range g.roles.State.Roles() {
		for _, m := range role.MemberOf {
			rows = append(rows, inspect.Grant{Grantee: role.Name, Action: "MEMBER", Kind: "ROLE", Object: m.Role, Grantor: m.Grantor, Grantable: m.Admin})
		}
	}
	for _, entry := range g.roles.State.Securables() {
		if !entry.IsDefaults() && g.sees(entry) {
			rows = append(rows, g.rowsOf(entry)...)
		}
	}
	return rows, nil
}

// rowsOf has one row for the owner, in place of the privileges that come with that.
func (g *granter) rowsOf(entry catalog.Securable) (rows []inspect.Grant) {
	about := inspect.Grant{Kind: strings.ToUpper(string(entry.Kind)), Object: entry.Key()}
	if entry.Schema != "" {
		owner := about
		owner.Grantee = entry.Owner
		owner.Action = "OWN"
		owner.Grantable = true
		rows = append(rows, owner)
	}
	add := func(column string, list acl.List) {
		for _, item := range slices.SortedStableFunc(slices.Values(list), func(a, b acl.Item) int { return cmp.Compare(a.Grantee, b.Grantee) }) {
			for privilege, name := range item.Privileges.Each() {
				row := about
				row.Grantee = item.Grantee
				row.Action = name
				row.Column = column
				row.Grantor = item.Grantor
				row.Grantable = item.Options&privilege != 0
				rows = append(rows, row)
			}
		}
	}
	add("", entry.Effective().Except(entry.Owner))
	for _, column := range entry.ColumnNames() {
		add(column, entry.Column(column))
	}
	return rows
}
