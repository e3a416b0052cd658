package ddl

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// canWiden reports whether type widening would spare a rewrite.
func (a *alteration) canWiden(ref fieldRef, path []string, to *vector.Type) bool {
	isPartition := slices.ContainsFunc(a.definition.PartitionColumns, func(name string) bool { return strings.EqualFold(name, path[0]) })
	if isComputed(*ref.owner) || ref.owner.NotesType() || expr.HasRules(to) || isPartition && ref.field().Type.Name == schema.Float {
		return false
	}
	trial := schema.Schema{*ref.owner}.Clone()
	copied := fieldRef{siblings: (*[]schema.Field)(&trial), owner: &trial[0], within: ref.within}
	for _, part := range ref.within {
		copied.siblings = &copied.field().Type.Fields
		copied.index = schema.Schema(*copied.siblings).Index(part)
	}
	stored, err := schema.FieldOf(vector.Field{Name: ref.owner.Name, Type: to})
	return err == nil && widen(copied.owner, &copied.field().Type, stored.Type, ref.within) && hasLimitsOf(copied.sqlType(), to)
}

func widenInPlace(ref fieldRef, to *vector.Type) error {
	stored, err := schema.FieldOf(vector.Field{Name: ref.owner.Name, Type: to})
	if err != nil {
		return err
	}
	widen(ref.owner, &ref.field().Type, stored.Type, ref.within)
	ref.owner.Metadata = ref.owner.Metadata.WithRemarksOf(stored.Metadata, ref.within...)
	return nil
}

// hasLimitsOf reports whether two types of one shape agree in what only metadata tells, which widening leaves alone.
func hasLimitsOf(a, b *vector.Type) bool {
	widens := a.IsNumeric() || a.Kind == vector.Date
	alike := a.Kind == b.Kind && a.IsJSONB() == b.IsJSONB() && a.IsCIDR() == b.IsCIDR() && a.LimitsText() == b.LimitsText()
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
