package ddl

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
)

// setType changes a type to one that the existing files can be read as.
func (a *alteration) setType(ref fieldRef, action *sql.SetColumnType) error {
	if action.Using != nil {
		return sqlerr.Unsupported("ALTER COLUMN … USING").WithHint("Rewrite the table with CREATE OR REPLACE TABLE … AS SELECT.")
	}
	to, err := planner.Type(action.Type)
	if err != nil {
		return err
	}
	from := ref.sqlType()
	if from.Equal(to) && from.SameScaleOrigins(to) && from.Matrix == to.Matrix {
		return nil
	}
	if ref.field().Type.UserDefined() {
		return sqlerr.Unsupported("changing the user-defined type of %q", dotted(action.Column))
	}
	if onlyLoosens(from, to) && len(ref.within) == 0 {
		*ref.field(), err = ref.field().Retyped(to)
		return err
	}
	stored, err := schema.FieldOf(vector.Field{Name: ref.owner.Name, Type: to})
	if err != nil {
		return err
	}
	if decimal.AsStored(from).Equal(decimal.AsStored(to)) && !to.Contains(isStruct) {
		// Whether a scale rounds, or an array has dimensions, is only a note, which takes no widening.
		ref.owner.Metadata = ref.owner.Metadata.WithRemarksOf(stored.Metadata, ref.within...)
		return nil
	}
	if isComputed(*ref.owner) || !widen(ref.owner, &ref.field().Type, stored.Type, ref.within) || !hasLimitsOf(ref.sqlType(), to) {
		return sqlerr.Unsupported("changing column %q from %s to %s", dotted(action.Column), from, to).
			WithHint("A type can only be widened in place. Rewrite the table with CREATE OR REPLACE TABLE … AS SELECT.")
	}
	if !a.definition.Properties.Bool(tabledef.PropTypeWidening) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "widening column %q needs type widening", dotted(action.Column)).
			WithHint("Enable it with SET TBLPROPERTIES ('%s' = 'true'). Readers then need that table feature.", tabledef.PropTypeWidening)
	}
	ref.owner.Metadata = ref.owner.Metadata.WithRemarksOf(stored.Metadata, ref.within...)
	// A stored expression may compute something else from the wider type.
	column := a.definition.Schema.Index(action.Column[0].Text)
	return a.checkUnused(slices.Delete(slices.Clone(a.definition.Schema), column, column+1), action.Column)
}

func isStruct(t *vector.Type) bool { return t.Kind == vector.Struct }

func (ref fieldRef) sqlType() *vector.Type {
	t := ref.owner.Column().Type
	for _, part := range ref.within {
		t = t.Fields[vector.FieldIndex(t.Fields, part)].Type
	}
	return t
}

// onlyLoosens reports whether the new type takes every stored value as it is, by a greater length or more digits.
func onlyLoosens(from, to *vector.Type) bool {
	switch {
	case from.Kind != to.Kind:
		return false
	case from.Kind == vector.List:
		return onlyLoosens(from.Element(), to.Element())
	case from.HasSeconds():
		return to.Resolution.SecondDigits() >= from.Resolution.SecondDigits()
	}
	// The padding of char(n) is stored, and is no part of the value.
	return from.Kind == vector.String && from.Alias != vector.AliasBpchar && to.Alias != vector.AliasBpchar &&
		(!to.LimitsText() || from.Length > 0 && to.Length >= from.Length)
}

// hasLimitsOf reports whether two types of one shape agree in what only metadata tells, which widening leaves alone.
func hasLimitsOf(a, b *vector.Type) bool {
	widens := a.IsNumeric() || a.Kind == vector.Date
	alike := a.Kind == b.Kind && a.IsJSONB() == b.IsJSONB() && a.LimitsText() == b.LimitsText()
	return (widens || alike) && a.Length == b.Length && a.Resolution == b.Resolution &&
		slices.EqualFunc(a.Fields, b.Fields, func(a, b vector.Field) bool { return hasLimitsOf(a.Type, b.Type) })
}

// widen widens a type, or those inside an array or a map, and records that in the owner's metadata.
func widen(owner *schema.Field, t *schema.Type, to schema.Type, path []string) bool {
	if t.Name != to.Name || !t.Nested() {
		if !schema.CanWiden(*t, to) {
			return false
		}
		owner.Metadata = owner.Metadata.WithTypeChange(*t, to, strings.Join(path, "."))
		*t = to
		return true
	}
	if t.Name == schema.Struct {
		return false
	}
	widened := false
	for i := range t.Fields {
		part, wanted := &t.Fields[i], to.Fields[i].Type
		if !part.Type.Nested() && part.Type.String() == wanted.String() {
			continue
		}
		widened = widen(owner, &part.Type, wanted, append(slices.Clip(path), part.Name))
		if !widened {
			return false
		}
	}
	return widened
}
