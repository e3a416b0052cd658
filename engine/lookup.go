package engine

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// lookup is the plan that a prepared statement keeps if it only picks columns from the rows of one table that equal
// its parameters. Such a plan is the same for all values and versions, and making it is a fifth of the query.
// Each run still resolves the name, and so checks the rights and reads the latest version.
type lookup struct {
	// root has the parameters unfolded, and a scan without a source.
	root    plan.Node
	columns []Column
	basis   lookupBasis
	types   []*vector.Type
}

// lookupBasis is all that the plan follows from, other than the parameters' types.
type lookupBasis struct {
	schema, name string
	oid          uint32
	definition   *tabledef.Metadata
	settings     uint64
}

// lookupTable returns the table of a query that is a lookup, or nil.
func lookupTable(query *sql.Query) *sql.Table {
	block, ok := query.Body.(*sql.Select)
	if !ok || query.With != nil || query.Offset != nil || len(query.OrderBy)+len(query.Locking) > 0 || len(block.From) != 1 || block.Where == nil {
		return nil
	}
	if block.Distinct || block.GroupBy != nil || block.Having != nil || block.Qualify != nil || len(block.DistinctOn)+len(block.Windows) > 0 {
		return nil
	}
	table, ok := block.From[0].(*sql.Table)
	if !ok || table.AsOf != nil || table.Sample != nil {
		return nil
	}
	if _, isFixed := query.Limit.(*sql.Literal); query.Limit != nil && !isFixed {
		return nil
	}
	if !isPlain(block.Where) || slices.ContainsFunc(block.Items, func(item sql.SelectItem) bool { return !isPlain(item.Expr) }) {
		return nil
	}
	return table
}

// isPlain reports whether an expression is bound alike at all times, which a string such as 'today' is not.
func isPlain(e sql.Expr) bool {
	plain := true
	sql.Walk(e, func(e sql.Expr) bool {
		switch e := e.(type) {
		case *sql.ColumnRef, *sql.Star, *sql.Param, *sql.And, *sql.Is:
		case *sql.Binary:
			plain = plain && e.Op == "="
		case *sql.Literal:
			plain = plain && e.Kind != sql.StringLiteral
		default:
			plain = false
		}
		return plain
	})
	return plain
}

// bindLookup returns nil for a statement that has to be bound as any other.
func (r *resolver) bindLookup(ctx context.Context, request binding) (*bound, error) {
	prepared := request.prepared
	query, isQuery := prepared.parsed.Statement.(*sql.Query)
	if !request.runs || !isQuery || prepared.keepsNoPlan || len(prepared.Params) == 0 || r.session.usesCluster() {
		return nil, nil
	}
	written := lookupTable(query)
	if written == nil {
		return nil, nil
	}
	table, err := r.Table(ctx, written.Name, nil)
	if err != nil {
		return nil, nil //nolint:nilerr // The binder meets it again, and says where.
	}
	if table.Watch != nil {
		return nil, nil // Each column has to be asked for.
	}
	source, isDelta := table.Source.(*plan.DeltaTable)
	if !isDelta || table.RowOID != nil {
		prepared.keepsNoPlan = true
		return nil, nil
	}
	basis := lookupBasis{table.Schema, table.Name, table.OID, source.Snapshot.Metadata, r.session.settings.Changes()}
	if kept := prepared.lookup; kept == nil || kept.basis != basis || !slices.Equal(kept.types, request.types) {
		if prepared.lookup, err = r.planLookup(query); prepared.lookup == nil {
			prepared.keepsNoPlan = err == nil
			return nil, err
		}
		prepared.lookup.basis = basis
		prepared.lookup.types = request.types
	}
	return &bound{query: onSource(prepared.lookup.root, source), optimized: true, columns: prepared.lookup.columns, env: r.env, view: r.view}, nil
}

func (r *resolver) planLookup(query *sql.Query) (*lookup, error) {
	result, err := r.env.Binder.Query(query)
	if err != nil {
		return nil, err
	}
	s := r.session
	planned := &plan.Query{Root: result.Root, IDs: r.env.Binder.IDs}
	options := optimize.Options{Disabled: settings.SplitList(s.settings.Text(settings.DisabledPasses)), Verify: s.engine.config.VerifyPlans}
	if err := optimize.Optimize(planned, options); err != nil {
		return nil, err
	}
	root := onSource(planned.Root, nil)
	if root == nil {
		return nil, nil
	}
	return &lookup{root: root, columns: resultColumns(result)}, nil
}

// onSource copies a lookup's plan with another source for its scan. It is nil for a plan of another shape.
func onSource(node plan.Node, source plan.Source) plan.Node {
	var copied plan.Node
	switch n := node.(type) {
	case *plan.Scan:
		scan := *n
		scan.Source = source
		return &scan
	case *plan.Project:
		copied = new(*n)
	case *plan.Filter:
		copied = new(*n)
	case *plan.Limit:
		copied = new(*n)
	default:
		return nil
	}
	input := copied.Inputs()[0]
	*input = onSource(*input, source)
	if *input == nil {
		return nil
	}
	return copied
}
