package txn

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// Provider returns the catalog of a database, where "" is the warehouse as the statement sees it.
func (n *Names) Provider(ctx context.Context, database string) (catalog.Provider, error) {
	if other := n.manager.others[database]; other != nil {
		return other, nil
	}
	state, err := n.State(ctx)
	return n.Catalog().At(state), err
}

// InOtherDatabase reports whether a name is for another provider than the warehouse.
func (n *Names) InOtherDatabase(name sql.TableName) bool {
	return n.manager.others[name.Database] != nil
}

// findInOther takes of a provider's answer only what means the same outside the warehouse.
func (n *Names) findInOther(ctx context.Context, name sql.TableName) (*catalog.Relation, error) {
	found, err := n.manager.others[name.Database].Find(ctx, catalog.Name{Schema: name.Schema, Name: name.Name})
	if found == nil || err != nil {
		return nil, err
	}
	if found.View != nil {
		return nil, sqlerr.Unsupported("reading a view of database %s", name.Database).At(name.Position())
	}
	return &catalog.Relation{
		Database: name.Database, Name: found.Name, Owner: found.Owner, Comment: found.Comment,
		Location: found.Location, Origin: catalog.External, TableID: found.TableID,
	}, nil
}

// checkDatabase refuses a name outside the warehouse.
func checkDatabase(name sql.TableName) error {
	if name.Database != "" && name.Database != catalog.Database {
		return sqlerr.Unsupported("the cross-database reference %s.%s", name.Database, name).At(name.Position())
	}
	return nil
}
