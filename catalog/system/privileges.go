package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// privilegeWrites says of each privilege whether it takes the right to write.
var privilegeWrites = map[string]bool{
	"select": false, "usage": false, "connect": false, "temp": false, "temporary": false, "execute": false,
	"insert": true, "update": true, "delete": true, "truncate": true, "references": true, "trigger": true, "create": true,
}

func (c *Catalog) allowed(user, schema string, write bool) (bool, error) {
	switch schema {
	case CatalogSchema, InformationSchema:
		return !write, nil
	case temporarySchema:
		return true, nil
	}
	return c.connection.Allowed(user, schema, write)
}

// schemaFinder returns the schema whose rights cover an object, or "" for an unknown oid.
type schemaFinder func(c *Catalog, object vector.Value) (string, error)

func schemaOfRelation(c *Catalog, object vector.Value) (string, error) {
	r, err := c.relationArgument(object)
	if r == nil {
		return "", err
	}
	return r.Schema, nil
}

func schemaItself(c *Catalog, object vector.Value) (string, error) {
	if object.Type.Kind == vector.String {
		return object.Text, nil
	}
	schema, err := c.schemaByOID(object.Int)
	return cmp.Or(schema, &catalog.Schema{}).Name, err
}

func inSchema(name string) schemaFinder {
	return func(*Catalog, vector.Value) (string, error) { return name, nil }
}

// privilegeFunction defines has_<kind>_privilege([user,] object, [column,] privileges).
func privilegeFunction(kind string, columns []string, find schemaFinder) []*expr.Function {
	var lists []string
	for _, user := range []string{"", "name", "oid"} {
		for _, object := range []string{"text", "oid"} {
			for _, column := range columns {
				lists = append(lists, strings.Join([]string{user, object, column, "text"}, " "))
			}
		}
	}
	required := 2 + len(strings.Fields(columns[0]))
	return define("has_"+kind+"_privilege("+strings.Join(lists, "|")+") bool", "Whether the user has one of some privileges.",
		func(c *Catalog, args []vector.Value) (vector.Value, error) {
			user, err := c.userArgument(args[:len(args)-required])
			if err != nil {
				return null, err
			}
			schema, err := find(c, args[len(args)-required])
			if schema == "" {
				return null, err
			}
			return c.hasAny(user, schema, args[len(args)-1].Text)
		})
}

func (c *Catalog) userArgument(optional []vector.Value) (string, error) {
	switch {
	case len(optional) == 0:
		return c.connection.User(), nil
	case optional[0].Type.Kind == vector.String:
		return optional[0].Text, nil
	}
	return c.roleName(optional[0].Int)
}

func (c *Catalog) hasAny(user, schema, privileges string) (vector.Value, error) {
	for privilege := range strings.SplitSeq(strings.ToLower(privileges), ",") {
		privilege, granting := strings.CutSuffix(strings.TrimSpace(privilege), " with grant option")
		write, known := privilegeWrites[privilege]
		if !known {
			return null, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized privilege type: %q", privilege)
		}
		// Every user may connect, and make temporary tables.
		everybody := privilege == "connect" || strings.HasPrefix(privilege, "temp")
		if allowed, err := c.allowed(user, schema, write); err != nil || !granting && (allowed || everybody) {
			return flag(true), err
		}
	}
	return flag(false), nil
}

func privilegeFunctions() []*expr.Function {
	whole := []string{""}
	return slices.Concat(
		privilegeFunction("table", whole, schemaOfRelation),
		privilegeFunction("any_column", whole, schemaOfRelation),
		privilegeFunction("column", []string{"text", "int2"}, schemaOfRelation),
		privilegeFunction("schema", whole, schemaItself),
		privilegeFunction("database", whole, inSchema(catalog.DefaultSchema)),
		privilegeFunction("function", whole, inSchema(CatalogSchema)),
		privilegeFunction("type", whole, inSchema(CatalogSchema)),
		define("pg_has_role(name text | oid text | name name text | name oid text | oid name text | oid oid text) bool",
			"Whether the user is that role, or an administrator.", hasRole),
	)
}

func hasRole(c *Catalog, args []vector.Value) (vector.Value, error) {
	user, userErr := c.userArgument(args[:len(args)-2])
	role, roleErr := c.userArgument(args[len(args)-2:])
	roles, err := c.roles()
	return flag(user == role || slices.Contains(roles, Role{user, true})), cmp.Or(userErr, roleErr, err)
}
