package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// Key is what a constraint computes from each row of a table. It is immutable, and keeps none of the table's files.
type Key struct {
	Definition
	// table has the columns by which files are read, whatever the table has come to have.
	table *delta.Snapshot
	row   []plan.Column
	// read are the columns that the key reads.
	read []expr.ColumnID
	// name is the same for keys that are the same for every row of every file.
	name string
}

// Definition is a key as expressions over a [Row].
type Definition struct {
	Parts []expr.Expr
	// Where, if set, says which rows have the key.
	Where expr.Expr
	// NullsEqual makes NULL a value. Otherwise a row with a NULL in a part has no key.
	NullsEqual bool
}

// Row returns the table's columns as a Definition reads them.
func Row(table *delta.Snapshot) []plan.Column {
	return dml.NewColumns(&plan.IDs{}, table.Schema.Columns())
}

// NewKey returns a key of the table.
func NewKey(table *delta.Snapshot, d Definition) (*Key, error) {
	d.Parts = slices.Clone(d.Parts)
	for i, part := range d.Parts {
		if t := part.Type(); t.Alias == vector.AliasBpchar {
			// Padding does not count, and not every writer pads.
			var err error
			if d.Parts[i], err = expr.Coerce(part, t.Unlimited(), expr.Implicit); err != nil {
				return nil, err
			}
		}
	}
	bare := &delta.Snapshot{
		Table: table.Table, Protocol: table.Protocol, Metadata: table.Metadata,
		Schema: table.Schema, PartitionColumns: table.PartitionColumns, Mapping: table.Mapping,
	}
	k := &Key{Definition: d, table: bare, row: Row(table)}
	k.read = expr.Columns(k.exprs()...)
	k.name = k.spell()
	return k, nil
}

// SharedKey returns a key that follows from the table's definition and a name, and has it made only once.
func SharedKey(table *delta.Snapshot, name string, newKey func() (*Key, error)) (*Key, error) {
	shared, err := delta.Derived(table, "key "+name, func() (Key, error) {
		key, err := newKey()
		if err != nil {
			return Key{}, err
		}
		key.table = key.table.HeldBy(nil)
		return *key, nil
	})
	if err != nil {
		return nil, err
	}
	shared.table = shared.table.HeldBy(table.Table)
	if len(table.PartitionColumns) > 0 {
		shared.name = shared.spell()
	}
	return &shared, nil
}

// ColumnKey returns the key of some columns, by position. Types, unless nil, are what they are compared as.
func ColumnKey(table *delta.Snapshot, columns []int, types []*vector.Type) (*Key, error) {
	row := Row(table)
	var d Definition
	for i, position := range columns {
		part := row[position].Ref()
		if types != nil {
			var err error
			if part, err = expr.Coerce(part, types[i], expr.Explicit); err != nil {
				return nil, err
			}
		}
		d.Parts = append(d.Parts, part)
	}
	return NewKey(table, d)
}

func (k *Key) spell() string {
	var name strings.Builder
	fmt.Fprint(&name, len(k.Parts), k.NullsEqual)
	if len(k.table.PartitionColumns) > 0 {
		// A partition value may name no zone.
		fmt.Fprintf(&name, " %s", k.table.Zone())
	}
	for _, e := range k.exprs() {
		fmt.Fprintf(&name, " %q %s", expr.String(e), e.Type())
		for _, id := range expr.Columns(e) {
			column := k.row[position(id)]
			fmt.Fprintf(&name, ",%q %q %s", column.Name, k.table.Mapping.PhysicalName(k.table.Schema[position(id)]), column.Type)
		}
	}
	return name.String()
}

// String is the same for keys that are the same.
func (k *Key) String() string { return k.name }

func position(id expr.ColumnID) int { return int(id) - 1 }

func (k *Key) exprs() []expr.Expr {
	if k.Where == nil {
		return k.Parts
	}
	return append(slices.Clip(k.Parts), k.Where)
}

// Columns lists the positions of the columns that the key reads.
func (k *Key) Columns() (columns []int) {
	for _, id := range k.read {
		columns = append(columns, position(id))
	}
	return columns
}

// Types are those of the parts.
func (k *Key) Types() []*vector.Type {
	types := make([]*vector.Type, len(k.Parts))
	for i, part := range k.Parts {
		types[i] = part.Type()
	}
	return types
}

// Extractor computes a key for one goroutine. Its results are flat, and valid until its next call.
type Extractor struct {
	key *Key
	// parts is nil if they are the columns that the key reads.
	parts *expr.Evaluator
	where *expr.Filter

	flattener                keys.Flattener
	all                      []int32
	read, chosen, flat, kept vector.Batch
}

// NewExtractor returns an extractor for batches of the table's rows, of which only the key's columns need be there.
func (k *Key) NewExtractor(env *expr.Env) (*Extractor, error) {
	x := &Extractor{key: k}
	var err error
	if k.Where != nil {
		if x.where, err = expr.NewFilter(env, k.read, k.Where); err != nil {
			return nil, err
		}
	}
	if !slices.EqualFunc(k.Parts, k.read, isColumn) {
		x.parts, err = expr.NewEvaluator(env, k.read, k.Parts...)
	}
	return x, err
}

func isColumn(e expr.Expr, id expr.ColumnID) bool {
	column, ok := e.(*expr.Column)
	return ok && column.ID == id
}

// Keys returns the keys of the rows that have one, and which rows those are.
func (x *Extractor) Keys(rows *vector.Batch) (*vector.Batch, []int32, error) {
	x.read.Columns = x.read.Columns[:0]
	x.read.Rows = rows.Rows
	for _, id := range x.key.read {
		x.read.Columns = append(x.read.Columns, rows.Columns[position(id)])
	}
	input := &x.read
	var covered []int32
	if x.where != nil {
		var err error
		if covered, err = x.where.Select(input, nil); err != nil {
			return nil, nil, err
		}
		// A part may fail on a row that the condition leaves out.
		x.chosen.Gather(input, covered)
		input = &x.chosen
	}
	parts := input
	if x.parts != nil {
		var err error
		if parts, err = x.parts.Eval(input); err != nil {
			return nil, nil, err
		}
	}
	found := x.withoutNulls(parts)
	if covered != nil {
		for i, row := range x.all {
			x.all[i] = covered[row]
		}
	}
	return found, x.all, nil
}

// withoutNulls leaves in all the rows that it keeps.
func (x *Extractor) withoutNulls(parts *vector.Batch) *vector.Batch {
	x.flat.Columns = x.flattener.Flatten(parts, keys.Positions(len(parts.Columns)))
	x.flat.Rows = parts.Rows
	x.all = vector.Identity(x.all, parts.Rows)
	if x.key.NullsEqual {
		return &x.flat
	}
	for _, part := range x.flat.Columns {
		x.all = keys.DropNulls(x.all, part)
	}
	if len(x.all) == parts.Rows {
		return &x.flat
	}
	x.kept.Gather(&x.flat, x.all)
	return &x.kept
}
