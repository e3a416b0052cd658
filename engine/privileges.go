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

func (v *statementView) HiddenSchemas(ctx context.Context) (hidden []*catalog.Schema, _ error) {
	fork, state, err := v.state(ctx)
	if err != nil {
		return nil, err
	}
	schemas, err := fork.Catalog().Schemas(ctx, state)
	for _, schema := range schemas {
		if !v.session.config.Rights.CanRead(schema.Name) {
			hidden = append(hidden, schema)
		}
	}
	return hidden, err
}

func (v *statementView) HiddenRelations(ctx context.Context) (hidden []*catalog.Relation, _ error) {
	fork, state, err := v.state(ctx)
	if err != nil {
		return nil, err
	}
	schemas, err := v.HiddenSchemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		listed, err := fork.Catalog().Relations(ctx, state, schema)
		if err != nil {
			return nil, err
		}
		hidden = append(hidden, listed...)
	}
	return hidden, nil
}
