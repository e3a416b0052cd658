package engine

import (
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	_ "github.com/deltasql/deltasql/objectstore/s3store" // registers s3://
)

func withStorage(stores *objectstore.Stores, prefix string, settings objectstore.Settings) (*objectstore.Stores, error) {
	if prefix == "" {
		return stores.With(objectstore.Location{}, settings)
	}
	root, err := objectstore.Parse(prefix)
	if err != nil {
		return nil, err
	}
	return stores.With(root, settings)
}

// newStore returns the store through which all of a connection's I/O goes. The
// warehouse always takes the engine's own keys, since its catalog is shared.
func (e *Engine) newStore(own *objectstore.Stores) objectstore.Store {
	var store objectstore.Store = objectstore.Router(func(at objectstore.Location, access objectstore.Access) (objectstore.Store, error) {
		if access != objectstore.Read && e.config.ReadOnly {
			return nil, sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot write %q: the warehouse is served read-only", at)
		}
		if e.warehouse.Contains(at) {
			return e.stores, nil
		}
		return own, nil
	})
	if e.config.WrapStore != nil {
		store = e.config.WrapStore(store)
	}
	if e.config.Confined {
		store = objectstore.Confine(store, e.reach...)
	}
	return store
}
