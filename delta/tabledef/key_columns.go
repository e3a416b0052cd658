package tabledef

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/delta/schema"
)

// RenameColumns replaces each mention of one of the table's own columns, except in expressions.
func (k Keys) RenameColumns(renamed func(string) string) {
	for _, name := range k.mentions() {
		*name = renamed(*name)
	}
}

func (k Keys) mentions() []*string {
	var all []*string
	for _, x := range k.Indexes {
		all = append(all, x.mentions()...)
	}
	for _, f := range k.Foreign {
		all = append(all, f.mentions()...)
	}
	return all
}

func (x Index) mentions() []*string {
	all := addresses(x.Include)
	for i, part := range x.Parts {
		if part.Column != "" {
			all = append(all, &x.Parts[i].Column)
		}
	}
	return all
}

func (f ForeignKey) mentions() []*string {
	if f.RefersToItself() {
		return addresses(f.Columns, f.OnDeleteColumns, f.ParentColumns)
	}
	return addresses(f.Columns, f.OnDeleteColumns)
}

func addresses(lists ...[]string) []*string {
	var all []*string
	for _, names := range lists {
		for i := range names {
			all = append(all, &names[i])
		}
	}
	return all
}

// notePhysicalNames records where the keys' columns are stored, for [Keys.Following].
func (d Definition) notePhysicalNames() {
	keys, damage := d.Properties.Keys()
	if damage != nil {
		return
	}
	keys.PhysicalNames = map[string]string{}
	for _, name := range keys.mentions() {
		if i := d.Schema.Index(*name); i >= 0 {
			keys.PhysicalNames[*name] = d.Properties.ColumnMapping().PhysicalName(d.Schema[i])
		}
	}
	d.Properties.SetKeys(keys)
}

// Following returns the keys as they are after other engines have renamed and dropped columns, which leaves the property alone.
func (k Keys) Following(columns schema.Schema, mapping schema.ColumnMapping) Keys {
	if mapping != schema.MappingNone {
		k.RenameColumns(func(name string) string {
			// A column from before the mapping is stored under the name that it had.
			physical := cmp.Or(k.PhysicalNames[name], name)
			if i := slices.IndexFunc(columns, func(f schema.Field) bool { return mapping.PhysicalName(f) == physical }); i >= 0 {
				return columns[i].Name
			}
			return name
		})
	}
	isGone := func(name *string) bool { return columns.Index(*name) < 0 }
	k.Indexes = slices.DeleteFunc(k.Indexes, func(x Index) bool { return slices.ContainsFunc(x.mentions(), isGone) })
	k.Foreign = slices.DeleteFunc(k.Foreign, func(f ForeignKey) bool { return slices.ContainsFunc(f.mentions(), isGone) })
	return k
}

// Columns lists the columns by which rows are looked up: those of the indexes and of the foreign keys. Some may repeat.
func (k Keys) Columns() (columns []string) {
	for _, index := range k.Indexes {
		columns = append(columns, index.Columns()...)
	}
	for _, foreign := range k.Foreign {
		columns = append(columns, foreign.Columns...)
	}
	return columns
}
