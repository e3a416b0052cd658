// Package inspect answers DESCRIBE, SHOW and table_files, with Spark's column names.
//
// Each is bound to a source of rows, so the engine runs it as a query and it works
// as a subquery too. Binding resolves the table; the log's history is read only
// when the rows are.
package inspect

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// Inspector looks at the warehouse as one user of one session sees it.
type Inspector struct {
	Session *txn.Session
	Who     txn.Principal
	Binder  *planner.Binder
}

// Bind returns the rows of a statement, or nil if it is not one of this package's.
func (in Inspector) Bind(ctx context.Context, statement sql.Statement) (plan.BatchSource, error) {
	switch s := statement.(type) {
	case *sql.DescribeTable:
		return in.describe(ctx, s)
	case *sql.DescribeHistory:
		return in.aboutTable(ctx, s.Table, func(t table) (plan.BatchSource, error) { return history(t, s.Limit), nil })
	case *sql.DescribeDetail:
		return in.aboutTable(ctx, s.Table, detail)
	case *sql.ShowPartitions:
		return in.aboutTable(ctx, s.Table, partitions)
	case *sql.ShowProperties:
		return in.aboutTable(ctx, s.Table, func(t table) (plan.BatchSource, error) { return properties(t, s.Key) })
	case *sql.ShowColumns:
		return in.showColumns(ctx, s)
	case *sql.ShowCreateTable:
		return in.showCreate(ctx, s)
	case *sql.ShowTables:
		return in.showTables(ctx, s)
	case *sql.ShowDropped:
		return in.showDropped(ctx, s)
	case *sql.ShowSchemas:
		return in.showSchemas(ctx, s)
	}
	return nil, nil
}

// table is a relation with its snapshot, which a view lacks.
type table struct {
	*catalog.Relation
	*delta.Snapshot
}

func (in Inspector) open(ctx context.Context, name sql.TableName, asOf *sql.AsOf) (t table, err error) {
	if t.Relation, err = in.Session.Resolve(ctx, in.Who, name); err != nil {
		return t, err
	}
	switch {
	case t.View != nil && asOf != nil:
		err = notATable(name)
	case asOf != nil:
		t.Snapshot, err = in.Session.ReadVersion(ctx, in.Who, t.Relation, in.Binder.Travel(asOf))
	case t.View == nil:
		t.Snapshot, err = in.Session.Read(ctx, in.Who, t.Relation)
	}
	return t, err
}

func (in Inspector) aboutTable(ctx context.Context, name sql.TableName, about func(table) (plan.BatchSource, error)) (plan.BatchSource, error) {
	t, err := in.open(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	if t.View != nil {
		return nil, notATable(name)
	}
	return about(t)
}

func notATable(name sql.TableName) error {
	return sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", name.String()).At(name.Position())
}
