package dml

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/cast"
	"github.com/deltasql/deltasql/internal/vector"
)

// counterparts gives, for each field of a nested type, the place of the field of a column's type that it goes to, or cast.NoSource.
func counterparts(from, column *vector.Type) []int {
	if from.Kind == vector.Struct && !from.Positional {
		return cast.FieldsByName(column, from)
	}
	if places := cast.FieldSources(column, from, false); places != nil {
		return places
	}
	return slices.Repeat([]int{cast.NoSource}, len(from.Fields))
}

// namedLike gives a type's fields, at any depth, the names of those of a column that they go to.
// A ROW(…) of another width has none to add, so it is taken for the column's type.
func namedLike(from, column *vector.Type) *vector.Type {
	if !from.IsNested() || from.Kind != column.Kind {
		return from
	}
	if from.Positional && len(from.Fields) != len(column.Fields) {
		return column
	}
	named := &vector.Type{Kind: from.Kind, Fields: slices.Clone(from.Fields)}
	for i, place := range counterparts(from, column) {
		if place != cast.NoSource {
			named.Fields[i].Name = column.Fields[place].Name
			named.Fields[i].Type = namedLike(from.Fields[i].Type, column.Fields[place].Type)
		}
	}
	return named
}

// paddedType adds to a type's structs, at any depth, the fields that only a column's have.
func paddedType(from, column *vector.Type) *vector.Type {
	if !from.IsNested() || from.Kind != column.Kind {
		return from
	}
	padded := *from
	padded.Fields = slices.Clone(from.Fields)
	places := counterparts(from, column)
	for i, place := range places {
		if place == cast.NoSource {
			return from
		}
		padded.Fields[i].Type = paddedType(from.Fields[i].Type, column.Fields[place].Type)
	}
	for place, field := range column.Fields {
		if !slices.Contains(places, place) {
			padded.Fields = append(padded.Fields, field)
		}
	}
	return &padded
}

// withNullFields gives a value's structs NULL for the fields that only a column's have.
func withNullFields(value expr.Expr, column *vector.Type) expr.Expr {
	if padded := paddedType(value.Type(), column); !padded.Equal(value.Type()) {
		return &expr.Cast{Arg: value, To: padded, Mode: expr.Assignment}
	}
	return value
}

// withOldFields gives a struct the old values of the fields that it lacks, also if it is NULL.
// The elements of arrays and maps have no old values.
func withOldFields(value, old expr.Expr) expr.Expr {
	from, to := value.Type(), old.Type()
	if !lacksFields(from, to) {
		return value
	}
	names, members := make([]string, len(to.Fields)), make([]expr.Expr, len(to.Fields))
	for i, field := range to.Fields {
		names[i] = field.Name
		members[i] = &expr.Field{Arg: old, Index: i}
	}
	for i, place := range counterparts(from, to) {
		members[place] = withOldFields(&expr.Field{Arg: value, Index: i}, members[place])
	}
	whole := expr.NewStruct(names, members)
	neither := expr.AllOf(&expr.IsNull{Arg: value}, &expr.IsNull{Arg: old})
	return firstOf([]expr.When{{Condition: neither, Result: expr.Null(whole.Type())}}, whole)
}

// lacksFields reports whether a struct, or one directly in it, has only some of the fields of a column's.
func lacksFields(from, column *vector.Type) bool {
	if from.Kind != vector.Struct || column.Kind != vector.Struct {
		return false
	}
	lacks := len(from.Fields) < len(column.Fields)
	for i, place := range counterparts(from, column) {
		if place == cast.NoSource {
			return false
		}
		lacks = lacks || lacksFields(from.Fields[i].Type, column.Fields[place].Type)
	}
	return lacks
}
