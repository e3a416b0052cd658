package system

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const parallelLogs = 16

// definition is what a relation's name does not tell.
type definition struct {
	columns []column
	checks  []check
	// snapshot is nil for a view, and for a table that cannot be read.
	snapshot *delta.Snapshot
}

type column struct {
	vector.Field
	comment string
	// expression is the default, or the formula of a generated column.
	expression string
	generated  bool
	// identity is "a" for always, "d" for by default, or empty.
	identity string
}

type check struct {
	oid              int64
	name, expression string
}

func (c *Catalog) definition(r *relation) *definition {
	load, _ := c.definitions.LoadOrStore(r, sync.OnceValue(func() *definition { return c.define(r) }))
	return load.(func() *definition)()
}

// open loads definitions side by side.
func (c *Catalog) open(relations []*relation) error {
	var group errgroup.Group
	group.SetLimit(parallelLogs)
	for _, r := range relations {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			c.definition(r)
			return c.ctx.Err()
		})
	}
	return group.Wait()
}

func (c *Catalog) define(r *relation) *definition {
	d := &definition{}
	switch {
	case r.system != nil:
		for _, field := range r.system.Fields {
			d.columns = append(d.columns, column{Field: field})
		}
	case r.View != nil:
		for _, stored := range r.View.Columns {
			t, _ := c.connection.ParseType(stored.Type)
			d.columns = append(d.columns, column{Field: vector.Field{Name: stored.Name, Type: cmp.Or(t, vector.StringType)}, comment: stored.Comment})
		}
	default:
		// One unreadable table must not hide the others; a query on it names the cause.
		if snapshot, err := c.connection.Definition(c.ctx, r.Relation); err == nil {
			d = tableDefinition(r, snapshot, c.connection.Translator(snapshot))
		}
	}
	return d
}

func tableDefinition(r *relation, snapshot *delta.Snapshot, translate Translator) *definition {
	d := &definition{snapshot: snapshot}
	for _, field := range snapshot.Schema {
		meta := field.Metadata
		described := column{
			Field: field.Column(), comment: meta.Text(schema.KeyComment), generated: meta.Has(schema.KeyGeneration),
		}
		if stored := cmp.Or(meta.Text(schema.KeyGeneration), meta.Text(schema.KeyDefault)); stored != "" {
			described.expression = translate.Value(stored)
		}
		if meta.Bool(schema.KeyIdentityAllowExplicit) {
			described.identity = "d"
		} else if meta.Has(schema.KeyIdentityStart) {
			described.identity = "a"
		}
		d.columns = append(d.columns, described)
	}
	constraints := snapshot.Properties().Constraints()
	for _, name := range slices.Sorted(maps.Keys(constraints)) {
		d.checks = append(d.checks, check{hashOID("check", r.Schema, r.Name.Name, name), name, translate.Condition(constraints[name])})
	}
	return d
}
