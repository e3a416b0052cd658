package engine

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
)

// Allowed gives no right to a name that is no role, such as PUBLIC.
func (v *statementView) Allowed(user, schema string, write bool) (bool, error) {
	if write && v.session.engine.config.ReadOnly {
		return false, nil
	}
	if user == v.User() {
		return v.session.config.Rights.Check(schema, write) == nil, nil
	}
	all, err := v.everybody()
	return all[user].Check(schema, write) == nil, err
}

func (v *statementView) hides(schema string) bool { return !v.session.config.Rights.CanRead(schema) }

func (v *statementView) HiddenSchemas(ctx context.Context) ([]*catalog.Schema, error) {
	warehouse, _, err := v.warehouse(ctx)
	if err != nil {
		return nil, err
	}
	return schemasIn(ctx, warehouse, v.hides)
}

func (v *statementView) HiddenRelations(ctx context.Context) ([]*catalog.Relation, error) {
	warehouse, _, err := v.warehouse(ctx)
	if err != nil {
		return nil, err
	}
	return relationsIn(ctx, warehouse, v.hides)
}
