package dml

import (
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
)

// OwnDefault returns the default of a column that has one which Spark cannot compute.
func OwnDefault(field schema.Field) planner.Template {
	return planner.Template{Text: field.Metadata.Text(schema.KeyOwnDefault), Needs: field.Metadata.Needs(schema.DefaultAspect)}
}

// BindOwnDefault binds an OwnDefault as a value of its column. It may need [planner.Binder.Stack].
func BindOwnDefault(binder *planner.Binder, field schema.Field) (expr.Expr, error) {
	text, err := binder.Spell(OwnDefault(field))
	if err != nil {
		return nil, inStored(OwnDefault(field).Text, err)
	}
	tree, err := sql.ParseExpr(text)
	if err != nil {
		return nil, inStored(text, err)
	}
	value, err := binder.Stored(NewRowScope("", nil).Relation, tree, "DEFAULT")
	if err == nil {
		value, err = planner.Assign(value, planner.Target{Name: field.Name, Type: field.Column().Type})
	}
	if err != nil {
		return nil, inStored(text, err)
	}
	return value, nil
}

// OwnDefault spells one with the names that its objects have now.
func (t Translator) OwnDefault(field schema.Field) string {
	spelled, err := t.binder.Spell(OwnDefault(field))
	if err != nil {
		return OwnDefault(field).Text
	}
	return spelled
}
