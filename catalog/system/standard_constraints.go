package system

import (
	"cmp"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/keysql"
	"github.com/deltasql/deltasql/delta/tabledef"
)

func standardConstraintSchema(r *relation) row {
	return row{"constraint_catalog": text(catalog.Database), "constraint_schema": text(r.Schema)}
}

func standardConstraintTable(r *relation) row {
	cells := standardName(r)
	maps.Copy(cells, standardConstraintSchema(r))
	return cells
}

func fillTableConstraints(s *scan) error {
	return s.eachConstraint(standardConstraintTable, func(k *constraint) []row {
		cells := row{
			"constraint_name": text(k.name), "constraint_type": text(k.kind.standard), "is_deferrable": yesNo(k.Deferrable),
			"initially_deferred": yesNo(k.InitiallyDeferred), "enforced": yesNo(!k.NotEnforced),
		}
		if k.kind == uniqueKind {
			cells["nulls_distinct"] = yesNo(!k.key.NullsNotDistinct)
		}
		return []row{cells}
	})
}

func fillCheckConstraints(s *scan) error {
	if err := fillDomainChecks(s); err != nil {
		return err
	}
	return s.eachConstraint(standardConstraintSchema, func(k *constraint) []row {
		return choose(k.kind != checkKind, nil, []row{{"constraint_name": text(k.name), "check_clause": text("(" + k.condition + ")")}})
	})
}

func fillKeyColumns(s *scan) error {
	return s.eachConstraint(standardConstraintTable, func(k *constraint) (rows []row) {
		if k.kind == checkKind {
			return nil
		}
		var parentKey []string
		if k.foreign != nil {
			parentKey = cmp.Or(s.parentOf(k).key, &tabledef.Index{}).Columns()
		}
		for i, column := range k.columns {
			cells := row{"constraint_name": text(k.name), "column_name": text(column), "ordinal_position": number(i + 1)}
			if parentKey != nil {
				cells["position_in_unique_constraint"] = number(slices.Index(parentKey, k.foreign.ParentColumns[i]) + 1)
			}
			rows = append(rows, cells)
		}
		return rows
	})
}

func fillReferentialConstraints(s *scan) error {
	return s.eachConstraint(standardConstraintSchema, func(k *constraint) []row {
		if k.foreign == nil {
			return nil
		}
		cells := row{
			"constraint_name": text(k.name), "match_option": text(choose(k.foreign.MatchFull, "FULL", "NONE")),
			"update_rule": text(keysql.Action(k.foreign.OnUpdate)), "delete_rule": text(keysql.Action(k.foreign.OnDelete)),
		}
		if p := s.parentOf(k); p.key != nil && p.key.IsConstraint() {
			cells["unique_constraint_catalog"] = text(catalog.Database)
			cells["unique_constraint_schema"] = text(p.name.Schema)
			cells["unique_constraint_name"] = text(p.key.Name)
		}
		return []row{cells}
	})
}

// fillConstraintColumns lists the columns that each constraint uses, which for a foreign key are its parent's.
func fillConstraintColumns(s *scan) error {
	return s.eachConstraint(standardConstraintSchema, func(k *constraint) (rows []row) {
		table, columns := k.table, k.columns
		if k.foreign != nil {
			table, columns = s.parentOf(k).table, k.foreign.ParentColumns
		}
		if table == nil {
			return nil
		}
		for _, column := range columns {
			cells := standardName(table)
			cells["constraint_name"] = text(k.name)
			cells["column_name"] = text(column)
			rows = append(rows, cells)
		}
		return rows
	})
}

// fillConstraintTables lists the table that each key uses, which for a foreign key is its parent.
func fillConstraintTables(s *scan) error {
	return s.eachConstraint(standardConstraintSchema, func(k *constraint) []row {
		table := k.table
		if k.foreign != nil {
			table = s.parentOf(k).table
		}
		if table == nil || k.kind == checkKind {
			return nil
		}
		cells := standardName(table)
		cells["constraint_name"] = text(k.name)
		return []row{cells}
	})
}
