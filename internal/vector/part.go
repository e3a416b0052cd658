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
