package ddl

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
)

// This file refuses a change of a type that would break an expression which is kept as it was written.

// takesNames reports whether the type loses its name, a label or an attribute.
func (r *redefinition) takesNames() bool {
	old := r.object.Type.SQL().Definition()
	return old.Name != r.definition.Name || old.Schema != r.definition.Schema || len(old.Renames) != len(r.definition.Renames) || r.attributeActions != nil
}

func (r *redefinition) refuseToBreak(what, name string, fault error) error {
	return sqlerr.Unsupported("a change of type %s that breaks %s %s", r.object.Name.Name, what, name).
		WithDetail("%s", fault).WithHint("Drop what names it, and add that again afterwards.")
}

// checkDomainsRemain comes after the catalog has the new definition.
func (r *redefinition) checkDomainsRemain(ctx context.Context) error {
	state, err := r.Txn.State(ctx)
	if err != nil || !r.takesNames() {
		return err
	}
	for _, object := range state.DependentsOf(r.object.ID).Objects {
		if object.Type == nil || object.Type.SQL().Domain() == nil {
			continue
		}
		_, fault := r.Binder.DomainConditions(object.Type.SQL())
		if fault == nil {
			_, fault = r.Binder.DefaultOf(planner.Target{Name: object.Name.Name, Type: object.Type.SQL()})
		}
		if fault != nil {
			return r.refuseToBreak("domain", object.Name.Name, fault)
		}
	}
	return nil
}

// workingFunctions lists those that can be called, if a label is renamed.
func (r *redefinition) workingFunctions(state *catalog.State) []*catalog.Object {
	if len(r.definition.Renames) == len(r.object.Type.SQL().Definition().Renames) {
		return nil
	}
	return slices.DeleteFunc(state.Objects(catalog.FunctionKind), func(function *catalog.Object) bool { return r.tryFunction(function) != nil })
}

// tryFunction binds a function's defaults and its body. A quoted body is mere text, in PostgreSQL too.
func (d definer) tryFunction(function *catalog.Object) error {
	f := Inlinable(function)
	f.Defaults = d.Binder.Within(function.Function.DefinedIn)
	f.Names = f.Defaults
	_, err := d.Binder.Scratch().CheckFunction(f, f.Form != sql.QuotedBody)
	return err
}

func (r *redefinition) checkFunctionsRemain(functions []*catalog.Object) error {
	for _, function := range functions {
		if fault := r.tryFunction(function); fault != nil {
			return r.refuseToBreak("function", function.Name.String(), fault)
		}
	}
	return nil
}

// checkTableRemains looks at the defaults and indexes of a table's new definition.
func (r *redefinition) checkTableRemains(a *alteration) error {
	keys, err := a.definition.Properties.Keys()
	if err != nil || !r.takesNames() {
		return err
	}
	for _, field := range a.definition.Schema {
		if !field.Metadata.Has(schema.KeyOwnDefault) || !field.Column().Type.Holds(r.object.ID) {
			continue
		}
		if _, fault := dml.BindOwnDefault(r.Binder, field); fault != nil {
			return r.refuseToBreak("the default of column", field.Name, fault)
		}
	}
	for _, index := range keys.Indexes {
		if _, fault := dml.BindIndex(r.Binder, a.keys().columns(), index); fault != nil {
			return r.refuseToBreak("index", index.Name, fault)
		}
	}
	return nil
}
