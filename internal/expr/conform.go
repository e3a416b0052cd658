package expr

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// DomainValue is the column by which a domain's conditions read VALUE.
const DomainValue ColumnID = 0

// DomainConditions has, by a domain's ID, a bound condition for each of its Checks.
type DomainConditions map[string][]Expr

// HasRules reports whether a value that is converted to a type may yet be refused: by a domain, or as no label of an enum.
func HasRules(t *vector.Type) bool {
	return t.Contains(func(part *vector.Type) bool { return part.Kind == vector.Enum || part.Domain() != nil })
}

// Conforming is e as a value of a type that it is Equal to, and an error if it breaks one of that type's rules.
func Conforming(e Expr, t *vector.Type, conditions DomainConditions) Expr {
	return conditions.call(e, t, t, func(out, value *vector.Vector) {
		out.Slice(value, 0, out.Len())
		out.Type = t
	})
}

// BreaksRules is never true: it fails as Conforming does.
func BreaksRules(e Expr, t *vector.Type, conditions DomainConditions) Expr {
	return conditions.call(e, t, vector.BoolType, func(out, _ *vector.Vector) { clear(vector.Values[bool](out)) })
}

func (c DomainConditions) call(e Expr, t, result *vector.Type, fill func(out, value *vector.Vector)) Expr {
	function := &Function{Name: t.String(), SeesNulls: true}
	for _, conditions := range c {
		function.Volatility = max(function.Volatility, VolatilityOf(AllOf(conditions...)))
	}
	function.Kernel = func(env *Env, _ *Call) (Kernel, error) {
		check, err := c.checker(env, t)
		var rows []int32
		return func(out *vector.Vector, args []*vector.Vector) error {
			rows = vector.Identity(rows, out.Len())
			fill(out, args[0])
			return check(args[0], rows)
		}, err
	}
	return &Call{function, []Expr{e}, result}
}

// ruleCheck tests some rows of a vector.
type ruleCheck func(v *vector.Vector, rows []int32) error

func (c DomainConditions) checker(env *Env, t *vector.Type) (ruleCheck, error) {
	var checks []ruleCheck
	if t.Kind == vector.Enum {
		checks = append(checks, labelCheck(t.Named))
	}
	for i, field := range t.Fields {
		if HasRules(field.Type) {
			check, err := c.checker(env, field.Type)
			if err != nil {
				return nil, err
			}
			checks = append(checks, partCheck(i, check))
		}
	}
	if t.HasNotNullDomain() {
		checks = append(checks, nullCheck(t.Domain()))
	}
	for _, domain := range t.Domains {
		for i, condition := range c[domain.ID] {
			violated, err := NewFilter(env, []ColumnID{DomainValue}, &Not{condition})
			if err != nil {
				return nil, err
			}
			checks = append(checks, conditionCheck(t.Domain(), domain.Checks[i].Name, violated))
		}
	}
	return func(v *vector.Vector, rows []int32) (err error) {
		for i := 0; err == nil && len(rows) > 0 && i < len(checks); i++ {
			err = checks[i](v, rows)
		}
		return err
	}, nil
}

func labelCheck(enum *vector.Definition) ruleCheck {
	return func(v *vector.Vector, rows []int32) error {
		for _, row := range rows {
			if v.IsNull(int(row)) {
				continue
			}
			label := vector.At[string](v, int(row))
			if _, isLabel := enum.Rank(label); !isLabel {
				return text.NoLabel(enum, label)
			}
		}
		return nil
	}
}

func nullCheck(domain *vector.Definition) ruleCheck {
	return func(v *vector.Vector, rows []int32) error {
		if slices.ContainsFunc(rows, func(row int32) bool { return v.IsNull(int(row)) }) {
			return sqlerr.New(sqlerr.NotNullViolation, "domain %s does not allow null values", domain)
		}
		return nil
	}
}

func conditionCheck(domain *vector.Definition, name string, violated *Filter) ruleCheck {
	var values vector.Vector
	return func(v *vector.Vector, rows []int32) error {
		for piece := range slices.Chunk(rows, vector.DefaultBatchRows) {
			values.Gather(v, piece)
			violating, err := violated.Select(&vector.Batch{Columns: []*vector.Vector{&values}, Rows: len(piece)}, nil)
			if err != nil {
				return err
			}
			if len(violating) > 0 {
				return sqlerr.New(sqlerr.CheckViolation, "value for domain %s violates check constraint %q", domain, name)
			}
		}
		return nil
	}
}

// partCheck tests one field of the structs, or the elements, keys or values of the collections, that are not NULL.
func partCheck(field int, check ruleCheck) ruleCheck {
	var flat vector.Vector
	return func(v *vector.Vector, rows []int32) error {
		v = v.Flatten(&flat)
		return check(v.Parts()[field], v.InnerRows(rows))
	}
}
