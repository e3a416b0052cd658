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
		return level.tableOIDOf(item)
	}
	for level := s; level != nil; level = level.outer {
		var found *fromItem
		for _, item := range level.from.items {
			if !item.hasTableOID() {
				continue
			}
			if found != nil {
				return nil, sqlerr.New(sqlerr.AmbiguousColumn, "column reference %q is ambiguous", tableOIDColumn)
			}
			found = item
		}
		if found != nil {
			return level.tableOIDOf(found)
		}
	}
	return nil, nil
}

func (item *fromItem) hasTableOID() bool {
	return item.source.table != nil && item.source.table.HasTableOID
}

// tableOIDOf is NULL where an outer join found no row.
func (s *scope) tableOIDOf(item *fromItem) (*column, error) {
	s.uses++
	value, err := s.rowOID(item)
	if err == nil && len(item.padded) > 0 {
		value = &expr.Case{Whens: []expr.When{{Condition: s.presence(item.padded), Result: value}}, Else: expr.Null(vector.OIDType)}
	}
	return &column{name: tableOIDColumn, value: value}, err
}

func (s *scope) rowOID(item *fromItem) (expr.Expr, error) {
	table := item.source.table
	if table.RowOID == nil {
		return expr.Const(vector.Value{Type: vector.OIDType, Int: int64(table.OID)}), nil
	}
	defer s.takeNotesIn(nil)()
	written, err := sql.ParseExpr(table.RowOID())
	if err != nil {
		return nil, withoutPosition(err)
	}
	value, err := s.Stored(&Relation{columns: item.columns}, written, tableOIDColumn)
	return value, withoutPosition(err)
}
