package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// isLookup reports whether a question is about one value of some columns in files, which needs no join and no optimizer.
func (q Question) isLookup() bool {
	listed := q.Wanted.listed
	return listed != nil && listed.Rows == 1 && len(q.In.Batches) == 0 && q.As.Where == nil && len(q.As.read) == len(q.As.Parts) &&
		!slices.ContainsFunc(listed.Columns, func(part *vector.Vector) bool { return part.IsNull(0) }) &&
		!slices.ContainsFunc(q.As.Parts, func(part expr.Expr) bool {
			_, bounded := boundedColumn(part)
			return !bounded
		})
}

// lookUp reports whether the one key of a lookup answers it.
func (p Prober) lookUp(ctx context.Context, q Question) (bool, error) {
	scan := &plan.Scan{Source: &plan.DeltaTable{Snapshot: q.As.withFiles(q.In), Schema: q.As.table.Schema.Columns()}}
	for i, part := range q.As.Parts {
		field, _ := boundedColumn(part)
		scan.Output = append(scan.Output, plan.ScanColumn{Column: q.As.row[field], Field: field})
		scan.Filters = append(scan.Filters, &expr.Compare{Op: expr.Eq, Left: part, Right: expr.Const(q.Wanted.listed.Columns[i].Value(0))})
	}
	enough := 1
	if q.Occur == MoreThanOnce {
		enough = 2
	}
	found := 0
	err := exec.Each(ctx, scan, p.options, func(rows *vector.Batch) error {
		found += rows.Rows
		if found >= enough {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return false, err
	}
	if q.Occur == Never {
		return found == 0, nil
	}
	return found >= enough, nil
}
