package vector

import "slices"

// Shell ends a path at a struct without its fields: a boolean that is NULL where the struct is.
const Shell = -1

// Part is the type of what a path leads to. Each step is an index into Fields. A struct gives way
// to its field, while a list or map stays, and holds that part of each element or value.
func (t *Type) Part(path []int) *Type {
	switch {
	case len(path) == 0:
		return t
	case path[0] == Shell:
		return BoolType
	case t.Kind == Struct:
		return t.Fields[path[0]].Type.Part(path[1:])
	}
	fields := slices.Clone(t.Fields)
	fields[path[0]].Type = fields[path[0]].Type.Part(path[1:])
	fields[path[0]].NotNull = false
	return &Type{Kind: t.Kind, Fields: fields}
}

// Parts returns the children of a flat nested vector that its type's Fields describe.
func (v *Vector) Parts() []*Vector {
	if v.Type.Kind == Map {
		return v.Children[0].Children
	}
	return v.Children
}

// InnerRows lists the rows of a flat nested vector's Parts that belong to those of some rows that are not NULL.
func (v *Vector) InnerRows(rows []int32) []int32 {
	inner := make([]int32, 0, len(rows))
	for _, row := range rows {
		switch {
		case v.IsNull(int(row)):
		case v.Type.Kind == Struct:
			inner = append(inner, row)
		default:
			span := Values[Span](v)[row]
			for i := range span.Length {
				inner = append(inner, span.Offset+i)
			}
		}
	}
	return inner
}
