package planner

import "strings"

// ColumnWatch is told of each column of a table or a view that a statement's text reads, and may refuse it.
type ColumnWatch func(column string) error

// Watch has a function, which may be nil, told of the relation's columns as expressions read them.
func (r *Relation) Watch(watch ColumnWatch) *Relation {
	watchColumns(r.columns.all, watch)
	return r
}

func watchColumns(columns []*column, watch ColumnWatch) {
	for i := 0; watch != nil && i < len(columns); i++ {
		name := columns[i].name
		columns[i].read = func() error { return watch(name) }
	}
}

// ReadColumn tells of a read that no expression spells out, such as that of a MERGE's SET *.
func (r *Relation) ReadColumn(name string) error {
	return readColumns(r.columns.withKey(strings.ToLower(name))...)
}

func readColumns(columns ...*column) error {
	for _, c := range columns {
		if c.read == nil {
			continue
		}
		if err := c.read(); err != nil {
			return err
		}
	}
	return nil
}
