package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

func (a *alteration) checkUnused(without schema.Schema, column sql.Name) error {
	return dml.CheckUnused(a.Binder, without, a.definition.Properties, dotted(column))
}

// validate checks the existing rows against the constraints that the statement adds.
func (a *alteration) validate(ctx context.Context) error {
	before, after := a.table.Snapshot, a.snapshot
	for name, condition := range after.Properties().Constraints() {
		if before.Properties().Constraints()[name] == condition {
			continue
		}
		if err := a.checkCondition(ctx, name, condition); err != nil {
			return err
		}
	}
	return a.validateNotNull(ctx, before.Schema, after.Schema, nil)
}

func (a *alteration) checkCondition(ctx context.Context, name, condition string) error {
	violation := sqlerr.New(sqlerr.CheckViolation, "check constraint %q of relation %q is violated by some row", name, a.table.Name.Name)
	return a.refuseRows(ctx, violation, func(columns []plan.Column) (expr.Expr, error) {
		e, err := dml.BindStored(a.Binder, columns, condition, vector.BoolType)
		if err != nil {
			return nil, err
		}
		return dml.IsNotTrue(e), nil
	})
}

// validateNotNull looks at the fields that are NOT NULL in after, and are not so in before.
// A nil before holds no field.
func (a *alteration) validateNotNull(ctx context.Context, before, after schema.Schema, path []string) error {
	earlier := map[string]schema.Field{}
	for _, field := range before {
		earlier[a.table.Snapshot.Mapping.PhysicalName(field)] = field
	}
	for _, field := range after {
		old, existed := earlier[a.snapshot.Mapping.PhysicalName(field)]
		fieldPath := append(slices.Clip(path), field.Name)
		if !field.Nullable && (!existed || old.Nullable) {
			violation := sqlerr.New(sqlerr.NotNullViolation, "column %q of relation %q contains null values", strings.Join(fieldPath, "."), a.table.Name.Name)
			if err := a.refuseRows(ctx, violation, func(columns []plan.Column) (expr.Expr, error) { return a.lacksValue(columns, fieldPath) }); err != nil {
				return err
			}
		}
		if existed {
			if err := a.validateNotNull(ctx, old.Type.Fields, field.Type.Fields, fieldPath); err != nil {
				return err
			}
		}
	}
	return nil
}

// lacksValue holds where a field is NULL although the struct around it is not.
func (a *alteration) lacksValue(columns []plan.Column, path []string) (expr.Expr, error) {
	value := columns[a.snapshot.Schema.Index(path[0])].Ref()
	present := expr.Expr(expr.Bool(true))
	for _, name := range path[1:] {
		if value.Type().Kind != vector.Struct {
			return nil, sqlerr.Unsupported("adding NOT NULL inside an array or a map")
		}
		present = &expr.IsNull{Arg: value, Negated: true}
		value = &expr.Field{Arg: value, Index: vector.FieldIndex(value.Type().Fields, name)}
	}
	return expr.AllOf(present, &expr.IsNull{Arg: value}), nil
}

// refuseRows returns the violation if any row of the altered table meets a condition.
func (a *alteration) refuseRows(ctx context.Context, violation error, bind func([]plan.Column) (expr.Expr, error)) error {
	if a.Txn.HasStaged(a.table.Location) {
		a.Txn.NoteRead(a.table)
	}
	rows := dml.ScanRows(a.Binder.IDs, a.snapshot, nil)
	condition, err := bind(rows.Columns)
	if err != nil {
		return err
	}
	found := &plan.Project{Input: &plan.Filter{Input: rows.Scan, Predicate: condition}, Items: plan.PassThrough([]plan.Column{rows.Position})}
	return a.Each(ctx, found, func(*vector.Batch) error { return violation })
}
