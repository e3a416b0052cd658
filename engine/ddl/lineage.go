package ddl

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/sql"
)

// step is what one action of an ALTER TABLE does to a column, or to a part of one.
type step struct {
	// from and to are its paths before and after. One is nil if it is added or dropped.
	from, to []string
	retyping *sql.SetColumnType
	cascades bool
}

// lineage is the steps of a statement, in order.
type lineage []step

// origin is where a field of the new definition comes from.
type origin struct {
	// path is nil for a new field.
	path []string
	// retyping is the action on the field itself, if there is one.
	retyping *sql.SetColumnType
}

func (l lineage) originOf(path []string) origin {
	o := origin{path: path}
	for _, s := range slices.Backward(l) {
		switch {
		case s.to == nil || !hasPrefix(o.path, s.to):
		case s.from == nil:
			o.path = nil
		case s.retyping == nil:
			o.path = slices.Concat(s.from, o.path[len(s.to):])
		case len(o.path) == len(s.to):
			o.retyping = s.retyping
		}
	}
	return o
}

func (l lineage) retypes() bool {
	return slices.ContainsFunc(l, func(s step) bool { return s.retyping != nil })
}

// hasNestedSteps reports whether any step is on a part of a column.
func (l lineage) hasNestedSteps() bool {
	return slices.ContainsFunc(l, func(s step) bool { return max(len(s.from), len(s.to)) > 1 })
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.EqualFunc(path[:len(prefix)], prefix, strings.EqualFold)
}

// fieldAt follows a path through structs, arrays and maps.
func fieldAt(fields schema.Schema, path []string) (field schema.Field, found bool) {
	for _, name := range path {
		at := fields.Index(name)
		if at < 0 {
			return schema.Field{}, false
		}
		field = fields[at]
		fields = field.Type.Fields
	}
	return field, path != nil
}
