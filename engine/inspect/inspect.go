// Package inspect answers DESCRIBE, SHOW and table_files, with Spark's column names.
//
// Each is bound to a source of rows, so the engine runs it as a query and it works
// as a subquery too. Binding resolves the table; the log's history is read only
// when the rows are.
package inspect

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// Inspector looks at the warehouse as one user of one session sees it.
type Inspector struct {
	Tables *txn.Reader
	Who    txn.Principal
	Binder *planner.Binder
}

// DescribeHistory lists a table's commits.
func (in Inspector) DescribeHistory(ctx context.Context, s *sql.DescribeHistory) (plan.BatchSource, error) {
	return in.aboutTable(ctx, s.Table, func(t table) (plan.BatchSource, error) { return history(t, s.Limit), nil })
}

// DescribeDetail sums a table up in one row.
func (in Inspector) DescribeDetail(ctx context.Context, s *sql.DescribeDetail) (plan.BatchSource, error) {
	return in.aboutTable(ctx, s.Table, detail)
}

// ShowPartitions lists a table's partitions.
func (in Inspector) ShowPartitions(ctx context.Context, s *sql.ShowPartitions) (plan.BatchSource, error) {
	return in.aboutTable(ctx, s.Table, partitions)
}

// ShowProperties lists a table's properties, or one of them.
func (in Inspector) ShowProperties(ctx context.Context, s *sql.ShowProperties) (plan.BatchSource, error) {
	return in.aboutTable(ctx, s.Table, func(t table) (plan.BatchSource, error) { return properties(t, s.Key) })
}

// table is a relation with its snapshot, which a view lacks.
type table struct {
	*catalog.Relation
	*delta.Snapshot
}

// open is for a definition, which any privilege shows.
func (in Inspector) open(ctx context.Context, name sql.TableName, asOf *sql.AsOf) (table, error) {
	if asOf != nil {
		return in.openFor(ctx, name, asOf, acl.Select.Whole())
	}
	return in.openFor(ctx, name, nil, acl.Any.OnAnyColumn())
}

func (in Inspector) openFor(ctx context.Context, name sql.TableName, asOf *sql.AsOf, demand acl.Demand) (t table, err error) {
	if t.Relation, err = in.Tables.ResolveFor(ctx, in.Who, name, demand); err != nil {
		return t, err
	}
	switch {
	case t.Partition != nil:
		err = sqlerr.Unsupported("describing partition %q", name.Name).WithHint("Name the partitioned table.")
	case t.View != nil && asOf != nil:
		err = notATable(name)
	case asOf != nil:
		t.Snapshot, err = in.Tables.ReadVersion(ctx, in.Who, t.Relation, in.Binder.Travel(asOf))
	case t.View == nil:
		t.Snapshot, err = in.Tables.Read(ctx, in.Who, t.Relation)
		if err == nil {
			t.Snapshot, err = in.Tables.StoreDrafts(ctx, t.Snapshot)
		}
	}
	return t, err
}

func (in Inspector) aboutTable(ctx context.Context, name sql.TableName, about func(table) (plan.BatchSource, error)) (plan.BatchSource, error) {
	t, err := in.openFor(ctx, name, nil, acl.Select.Whole())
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
