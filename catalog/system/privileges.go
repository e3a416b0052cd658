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

// need is the right that a privilege takes.
type need uint8

const (
	needsNothing need = iota
	needsRead
	needsWrite
	// needsWriteEverywhere is for making schemas of any name.
	needsWriteEverywhere
)

var (
	columnPrivileges = map[string]need{"select": needsRead, "insert": needsWrite, "update": needsWrite, "references": needsWrite}
	tablePrivileges  = map[string]need{
		"select": needsRead, "insert": needsWrite, "update": needsWrite, "references": needsWrite,
		"delete": needsWrite, "truncate": needsWrite, "trigger": needsWrite,
	}
	schemaPrivileges   = map[string]need{"usage": needsRead, "create": needsWrite}
	databasePrivileges = map[string]need{"connect": needsNothing, "temp": needsNothing, "temporary": needsNothing, "create": needsWriteEverywhere}
)

// publicRole stands for every user.
const publicRole = "public"

func (c *Catalog) allowed(user, schema string, needed need) (bool, error) {
	switch {
	case needed == needsNothing:
		return true, nil
	case needed == needsWriteEverywhere:
		return c.connection.Allowed(user, "", true)
	case schema == CatalogSchema || schema == InformationSchema:
		return needed == needsRead, nil
	case schema == temporarySchema:
		return true, nil
	}
	return c.connection.Allowed(user, schema, needed == needsWrite)
}

// schemaFinder returns the schema whose rights cover an object, or "" for an unknown oid or column number.
type schemaFinder func(c *Catalog, object []vector.Value) (string, error)

func schemaOfRelation(c *Catalog, object []vector.Value) (string, error) {
	r, err := c.relationArgument(object[0])
	switch {
	case err != nil:
		return "", err
	case r == nil:
		return c.schemaOfHidden(object[0])
	case len(object) > 1:
		return c.schemaOfColumn(r, object[1])
	}
	return r.Schema, nil
}

func (c *Catalog) schemaOfHidden(relation vector.Value) (_ string, err error) {
	oid := relation.Int
	if relation.Type.Kind == vector.String {
		if oid, err = c.ObjectID(vector.RegclassType, relation.Text); err != nil {
			return "", err
		}
	}
	schemaByOID, err := c.hiddenRelations()
	return schemaByOID[oid], err
}

func (c *Catalog) listHiddenRelations() (map[int64]string, error) {
	hidden, err := c.connection.HiddenRelations(c.ctx)
	schemaByOID := map[int64]string{}
	for _, relation := range hidden {
		schemaByOID[int64(RelationOID(relation.Name))] = relation.Schema
	}
	return schemaByOID, err
}

func (c *Catalog) schemaOfColumn(r *relation, given vector.Value) (string, error) {
	columns := c.definition(r).columns
	if given.Type.Kind != vector.String {
		return choose(given.Int > 0 && given.Int <= int64(len(columns)), r.Schema, ""), nil
	}
	if !slices.ContainsFunc(columns, func(c column) bool { return c.Name == given.Text }) {
		return "", sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", given.Text, r.Name.Name)
	}
	return r.Schema, nil
}

func schemaItself(c *Catalog, object []vector.Value) (string, error) {
	byName := object[0].Type.Kind == vector.String
	matches := func(s *catalog.Schema) bool {
		return byName && s.Name == object[0].Text || !byName && schemaOID(s.Name) == object[0].Int
	}
	if schema, err := c.schema(matches); schema != nil || err != nil {
		return cmp.Or(schema, &catalog.Schema{}).Name, err
	}
	hidden, err := c.connection.HiddenSchemas(c.ctx)
	if i := slices.IndexFunc(hidden, matches); i >= 0 {
		return hidden[i].Name, nil
	}
	if byName && err == nil {
		return "", catalog.UnknownSchema(object[0].Text)
	}
	return "", err
}

func schemaOfType(c *Catalog, object []vector.Value) (string, error) {
	if object[0].Type.Kind == vector.String {
		if _, err := c.typeID(object[0].Text); err != nil {
			return "", err
		}
	}
	return CatalogSchema, nil
}

// schemaOfFunction goes by the name in a signature, since functions here take more types than they list.
func schemaOfFunction(c *Catalog, object []vector.Value) (string, error) {
	if object[0].Type.Kind != vector.String {
		return choose(c.procedure(object[0].Int).name != "", CatalogSchema, ""), nil
	}
	name, _, _ := strings.Cut(object[0].Text, "(")
	unqualified := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), CatalogSchema+".")
	if kind := c.connection.Functions().Lookup(unqualified).Kind; kind == expr.AggregateFunction || kind == expr.WindowFunction {
		return CatalogSchema, nil
	}
	if _, err := c.ObjectID(vector.RegprocType, name); err != nil {
		return "", err
	}
	return CatalogSchema, nil
}

func builtIn(*Catalog, []vector.Value) (string, error) { return CatalogSchema, nil }

// privilegeFunction defines has_<kind>_privilege([user,] object, [column,] privileges).
func privilegeFunction(kind string, columns []string, privileges map[string]need, find schemaFinder) []*expr.Function {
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
			object, last := len(args)-required, len(args)-1
			user, err := c.userArgument(args[:object])
			if err != nil {
				return null, err
			}
			needs, err := parsePrivileges(args[last].Text, privileges)
			if err != nil {
				return null, err
			}
			schema, err := find(c, args[object:last])
			if schema == "" {
				return null, err
			}
			for _, needed := range needs {
				if allowed, err := c.allowed(user, schema, needed); allowed || err != nil {
					return flag(true), err
				}
			}
			return flag(false), nil
		})
}

func (c *Catalog) userArgument(optional []vector.Value) (string, error) {
	switch {
	case len(optional) == 0:
		return c.connection.User(), nil
	case optional[0].Type.Kind != vector.String:
		return c.roleName(optional[0].Int)
	}
	name := optional[0].Text
	roles, err := c.roles()
	if err == nil && name != publicRole && !slices.ContainsFunc(roles, func(r Role) bool { return r.Name == name }) {
		return "", sqlerr.New(sqlerr.UndefinedObject, "role %q does not exist", name)
	}
	return name, err
}

// parsePrivileges leaves out those WITH GRANT OPTION, which nobody has.
func parsePrivileges(list string, privileges map[string]need) ([]need, error) {
	var needs []need
	for privilege := range strings.SplitSeq(strings.ToLower(list), ",") {
		privilege, granting := strings.CutSuffix(strings.TrimSpace(privilege), " with grant option")
		needed, known := privileges[privilege]
		if !known {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized privilege type: %q", privilege)
		}
		if !granting {
			needs = append(needs, needed)
		}
	}
	return needs, nil
}

func privilegeFunctions() []*expr.Function {
	whole := []string{""}
	return slices.Concat(
		privilegeFunction("table", whole, tablePrivileges, schemaOfRelation),
		privilegeFunction("any_column", whole, columnPrivileges, schemaOfRelation),
		privilegeFunction("column", []string{"text", "int2"}, columnPrivileges, schemaOfRelation),
		privilegeFunction("schema", whole, schemaPrivileges, schemaItself),
		privilegeFunction("database", whole, databasePrivileges, builtIn),
		privilegeFunction("function", whole, map[string]need{"execute": needsNothing}, schemaOfFunction),
		privilegeFunction("type", whole, map[string]need{"usage": needsNothing}, schemaOfType),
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
