package system

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// procedure is a row of pg_proc. Those that only pg_type names have no function.
type procedure struct {
	oid      int64
	name     string
	function *expr.Function
}

func procedureOID(signature string) int64 { return hashOID("function", signature) }

func (c *Catalog) listProcedures() []procedure {
	var all []procedure
	for _, t := range pgTypes() {
		for _, suffix := range ioSuffixes {
			all = append(all, procedure{oid: procedureOID(t.io + suffix), name: t.io + suffix})
		}
	}
	registry := c.connection.Functions()
	for _, name := range registry.Names() {
		for _, function := range registry.Signatures(name) {
			if unicode.IsLetter(rune(name[0])) {
				p := procedure{name: name, function: function}
				p.oid = procedureOID(name + "(" + p.arguments() + ")")
				all = append(all, p)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b procedure) int { return cmp.Compare(a.oid, b.oid) })
	return slices.CompactFunc(all, func(a, b procedure) bool { return a.oid == b.oid })
}

// procedure returns the zero procedure for an unknown oid.
func (c *Catalog) procedure(oid int64) procedure {
	all := c.procedures()
	if i, found := slices.BinarySearchFunc(all, oid, func(p procedure, oid int64) int { return cmp.Compare(p.oid, oid) }); found {
		return all[i]
	}
	return procedure{}
}

// declaredType also maps the patterns that a signature may hold in place of a type.
func declaredType(t *vector.Type) *pgType {
	switch t {
	case nil, expr.AnyMap:
		return typeNamed("any")
	case expr.AnyType, expr.AnyElement, expr.AnyArray:
		return typeNamed(string(t.Alias))
	}
	return typeOf(t)
}

func (p procedure) parameters() (types []*pgType) {
	if p.function != nil {
		for _, t := range p.function.Params {
			types = append(types, declaredType(t))
		}
	}
	return types
}

func (p procedure) arguments() string {
	var names []string
	for _, t := range p.parameters() {
		names = append(names, t.sqlName)
	}
	if last := len(names) - 1; last >= 0 && p.function.Variadic {
		names[last] = "VARIADIC " + names[last]
	}
	return strings.Join(names, ", ")
}

func (p procedure) result() *pgType {
	if p.function == nil {
		return typeNamed("any")
	}
	return declaredType(p.function.Result)
}

func fillProcedures(s *scan) error {
	for _, p := range s.procedures() {
		function := cmp.Or(p.function, &expr.Function{})
		var parameters vector.Value
		for _, t := range p.parameters() {
			parameters.Items = append(parameters.Items, number(t.oid))
		}
		s.add(row{
			"oid": number(p.oid), "proname": text(p.name), "pronamespace": number(catalogSchemaOID), "proowner": number(ownerOID),
			"prolang": number(internalLanguageOID), "prokind": text("f"), "proisstrict": flag(!function.SeesNulls),
			"proretset": flag(function.ReturnsSet()), "provolatile": text(string("isv"[function.Volatility])), "proparallel": text("s"),
			"pronargs": number(len(parameters.Items)), "proargtypes": parameters, "prorettype": number(p.result().oid), "prosrc": text(p.name),
		})
	}
	return s.eachUserFunction(func(f userFunction) { s.add(f.row()) })
}
