// Package unique enforces primary keys, unique constraints and unique indexes.
//
// A statement leaves a key unique if the keys that it brings differ from each other and were not in the
// table. That is mostly known from memory (exec/probe). Where it is not so, the statement may have taken the
// other row away, as SET id = id + 1 does, and the keys are counted in the table as it has become.
//
// Other transactions are not seen, so the commit has a check too (rivals.go). It is no read of the table:
// an INSERT stays a blind append, which shares its file and its commit with others.
package unique

import (
	"context"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
)

// rule is an enforced index of one table. It outlives the statement.
type rule struct {
	index  tabledef.Index
	key    *probe.Key
	table  *catalog.Relation
	prober probe.Prober
	style  text.Options
	// hidden says that the user may not read the table.
	hidden bool
}

func newRule(env *command.Env, table *catalog.Relation, definition *delta.Snapshot, index tabledef.Index) (*rule, error) {
	bind := func() (*probe.Key, error) {
		bound, err := dml.BindIndex(env.Binder, probe.Row(definition), index)
		if err != nil {
			return nil, err
		}
		return probe.NewKey(definition, probe.Definition{Parts: bound.Parts, Where: bound.Where, NullsEqual: index.NullsNotDistinct})
	}
	var key *probe.Key
	var err error
	if columns := index.Columns(); len(columns) == len(index.Parts) && index.Where == "" {
		key, err = probe.SharedKey(definition, strconv.FormatBool(index.NullsNotDistinct)+strings.Join(columns, "\x00"), bind)
	} else {
		key, err = bind()
	}
	if err != nil {
		return nil, err
	}
	return &rule{index: index, key: key, table: table, prober: constraint.Prober(env), style: env.Exec.Env.Text()}, nil
}

// Validate refuses an index, which is staged, if the table's rows have one of its keys twice.
func Validate(ctx context.Context, env *command.Env, table *catalog.Relation, definition *delta.Snapshot, index tabledef.Index) error {
	r, err := newRule(env, table, definition, index)
	if err != nil {
		return err
	}
	rows, err := constraint.Current(ctx, env, table)
	if err != nil {
		return err
	}
	repeated, err := r.prober.Repeated(ctx, r.key.In(rows))
	if err != nil {
		return err
	}
	if repeated != nil {
		return r.explain(sqlerr.New(sqlerr.UniqueViolation, "could not create unique index %q", index.Name), repeated, "is duplicated")
	}
	return r.require(ctx, env.Txn, nil)
}

// CheckNew refuses the rows that a table starts with if they have a key twice.
func CheckNew(ctx context.Context, env *command.Env, table *catalog.Relation, definition *delta.Snapshot, rows probe.Rows) error {
	keys, err := definition.Keys()
	if err != nil {
		return err
	}
	for _, index := range keys.Indexes {
		if !index.IsEnforced() {
			continue
		}
		r, err := newRule(env, table, definition, index)
		if err != nil {
			return err
		}
		if err := r.refuse(r.prober.Repeated(ctx, r.key.In(rows))); err != nil {
			return err
		}
	}
	return nil
}

// refuse turns a repeated key, if a probe found one, into an error.
func (r *rule) refuse(repeated []vector.Value, err error) error {
	if repeated == nil {
		return err
	}
	return r.explain(sqlerr.New(sqlerr.UniqueViolation, "duplicate key value violates unique constraint %q", r.index.Name), repeated, "already exists")
}

func (r *rule) explain(violation *sqlerr.Error, key []vector.Value, fault string) error {
	violation = violation.About(sqlerr.Subject{Schema: r.table.Schema, Table: r.table.Name.Name, Constraint: r.index.Name})
	if r.hidden {
		return violation
	}
	names := make([]string, len(r.index.Parts))
	for i, part := range r.index.Parts {
		names[i] = part.Expression
		if part.Column != "" {
			names[i] = sql.QuoteIdent(part.Column)
		}
	}
	return violation.WithDetail("Key %s %s.", constraint.SpellKey(r.style, names, key), fault)
}

// repeatedIn returns one of the wanted keys that the rows have more than once, or nil.
func (r *rule) repeatedIn(ctx context.Context, rows probe.Rows, wanted probe.Set) ([]vector.Value, error) {
	return r.prober.First(ctx, probe.Question{Wanted: wanted, Occur: probe.MoreThanOnce, As: r.key, In: rows})
}
