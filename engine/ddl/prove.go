package ddl

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/sql"
)

// validateConstraint checks even what is valid, since other engines may have broken it. It takes a unique index too.
func (a *alteration) validateConstraint(action *sql.ValidateConstraint) error {
	name := action.Name.Name
	a.describeKeyChange("VALIDATE CONSTRAINT", name)
	return a.keys().edit(func(keys *tabledef.Keys) error {
		ref, err := a.findConstraint(*keys, name)
		if index := keys.Index(name); err != nil && (index == nil || !index.IsUnique()) {
			return err
		}
		a.demandProof(ref, name)
		return nil
	})
}

// proveConstraints checks the rows of the altered table against the unproven constraints that it still has.
func (a *alteration) proveConstraints(ctx context.Context) error {
	if a.unprovenDomain != nil {
		return a.proveDomain(ctx, *a.unprovenDomain)
	}
	if len(a.unproven) == 0 {
		return nil
	}
	keys, err := a.snapshot.Keys()
	if err != nil {
		return err
	}
	for _, index := range keys.Indexes {
		if index.IsUnique() && slices.Contains(a.unproven, index.Name) {
			if err := a.checkUnique(ctx, index); err != nil {
				return err
			}
		}
	}
	for _, key := range keys.Foreign {
		if slices.Contains(a.unproven, key.Name) {
			if err := a.checkForeign(ctx, key); err != nil {
				return err
			}
		}
	}
	for name, condition := range a.snapshot.Properties().Constraints() {
		if slices.Contains(a.unproven, name) {
			if err := a.checkCondition(ctx, name, condition); err != nil {
				return err
			}
		}
	}
	return nil
}
