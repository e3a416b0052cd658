package catalog

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

// Provider is a database, which the first of a name's three parts chooses: all that a query asks of a
// catalog. It must be safe for concurrent use, and checks no rights. What it lists is the caller's to change.
type Provider interface {
	// Schemas lists the schemas in order of name.
	Schemas(ctx context.Context) ([]*Schema, error)
	// Relations lists a schema's relations in order of name.
	Relations(ctx context.Context, schema *Schema) ([]*Relation, error)
	// Find returns the relation of a name, or nil.
	Find(ctx context.Context, name Name) (*Relation, error)
	// Open reads a version of the log of a table that Find returned. The store reaches what the user may reach.
	Open(ctx context.Context, store objectstore.Store, table *Relation, read Read) (*delta.Snapshot, error)
}

// At returns the warehouse as a state has it.
func (c *Catalog) At(state *State) Provider { return warehouseAt{c, state} }

type warehouseAt struct {
	*Catalog
	state *State
}
