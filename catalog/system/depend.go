package system

import (
	"slices"

	"github.com/deltasql/deltasql/catalog"
)

// This file fills pg_depend, by which pg_dump orders what it writes.

// address is an object as pg_depend names it: its system table, its oid there, and a column's number or 0.
type address struct {
	class  int
	oid    int64
	column int
}

// dependency is a value of pg_depend.deptype.
type dependency string

const (
	// normalDependency keeps the referenced object from being dropped.
	normalDependency dependency = "n"
	// automaticDependency drops the object with the referenced one.
	automaticDependency dependency = "a"
	// internalDependency makes the object a part of the referenced one.
	internalDependency dependency = "i"
)

func (s *scan) addDependency(object address, kind dependency, referenced address) {
	s.add(row{
		"classid": number(object.class), "objid": number(object.oid), "objsubid": number(object.column), "deptype": text(string(kind)),
		"refclassid": number(referenced.class), "refobjid": number(referenced.oid), "refobjsubid": number(referenced.column),
	})
}

// dependencySource adds rows that all have one classid and refclassid. It is not run if the query's filters keep none such.
type dependencySource struct {
	class, referenced int
	fill              func(*scan) error
}

var dependencySources = []dependencySource{
	{rewriteTableOID, classTableOID, fillViewDependencies},
	{rewriteTableOID, classTableOID, viewsNeeding(catalog.SequenceKind)},
	{classTableOID, classTableOID, fillSequenceOwners},
	{defaultTableOID, classTableOID, defaultsNeeding(catalog.SequenceKind)},
}

func fillDependencies(s *scan) error {
	for _, source := range dependencySources {
		var possible []row
		for _, kind := range []dependency{normalDependency, automaticDependency, internalDependency} {
			possible = append(possible, row{"classid": number(source.class), "refclassid": number(source.referenced), "deptype": text(string(kind))})
		}
		kept, err := s.candidates(possible)
		if err == nil && len(kept) > 0 {
			err = source.fill(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func relationAddress(name catalog.Name) address {
	return address{class: classTableOID, oid: int64(RelationOID(name))}
}

func ruleAddress(view *relation) address {
	return address{class: rewriteTableOID, oid: ruleOID(view).Int}
}

func (c *Catalog) views() ([]*relation, error) {
	relations, err := c.relations()
	return slices.DeleteFunc(slices.Clone(relations), func(r *relation) bool { return r.View == nil }), err
}

func fillViewDependencies(s *scan) error {
	views, err := s.views()
	for _, view := range views {
		for _, used := range view.View.Uses {
			s.addDependency(ruleAddress(view), normalDependency, relationAddress(used))
		}
	}
	return err
}
