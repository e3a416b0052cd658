package dml

import (
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/planner"
)

// need asks for a privilege on the table.
func (t *Target) need(demand acl.Demand) error {
	if t.Need == nil {
		return nil
	}
	return t.Need(demand)
}

// needOnColumns asks for a privilege on each of some columns.
func (t *Target) needOnColumns(privilege acl.Set, columns ...int) error {
	for _, i := range columns {
		if err := t.need(privilege.On(t.Fields[i].Name)); err != nil {
			return err
		}
	}
	return nil
}

// watched makes the table's columns that expressions read need SELECT.
func (t *Target) watched(table *planner.Relation) *planner.Relation {
	if t.Need == nil {
		return table
	}
	return table.Watch(func(column string) error { return t.need(acl.Select.On(column)) })
}

// needToAssign asks for the privilege to give a column of the row a value.
func (r *rowBuilder) needToAssign(column int) error {
	if r.old == nil {
		return r.needOnColumns(acl.Insert, column)
	}
	return r.needOnColumns(acl.Update, column)
}

// needToCompare asks for SELECT on the columns of a key that ON CONFLICT names.
func (t *Target) needToCompare(arbiters []arbiter) error {
	for _, a := range arbiters {
		for _, name := range a.names {
			if err := t.need(acl.Select.On(name)); err != nil {
				return err
			}
		}
	}
	return nil
}
