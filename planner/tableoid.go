package planner

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

const tableOIDColumn = "tableoid"

// tableOID binds the system column of that name. It returns nil for another name, and if no table in sight has it.
func (s *scope) tableOID(name sql.Name) (*column, error) {
	if name.Last().Name != tableOIDColumn {
		return nil, nil
	}
	if qualifier := name[:len(name)-1]; len(qualifier) > 0 {
		level, item, err := s.findItem(qualifier)
		if item == nil || !item.hasTableOID() {
			return nil, err
		}
		return level.tableOIDOf(item), nil
	}
	for level := s; level != nil; level = level.outer {
		var found *column
		for _, item := range level.from.items {
			if !item.hasTableOID() {
				continue
			}
			if found != nil {
				return nil, sqlerr.New(sqlerr.AmbiguousColumn, "column reference %q is ambiguous", tableOIDColumn)
			}
			found = level.tableOIDOf(item)
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, nil
}

func (item *fromItem) hasTableOID() bool {
	return item.source.table != nil && item.source.table.HasTableOID
}

// tableOIDOf is a constant, but NULL where an outer join found no row.
func (s *scope) tableOIDOf(item *fromItem) *column {
	s.uses++
	var value expr.Expr = &expr.Constant{Value: vector.Value{Type: vector.OIDType, Int: int64(item.source.table.OID)}}
	if len(item.padded) > 0 {
		value = &expr.Case{Whens: []expr.When{{Condition: s.presence(item.padded), Result: value}}, Else: expr.Null(vector.OIDType)}
	}
	return &column{name: tableOIDColumn, value: value}
}
