package engine

import (
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/s3store"
)

func withStorage(s3 *s3store.Store, prefix string, settings s3store.Settings) (*s3store.Store, error) {
	if prefix == "" {
		return s3.With(objectstore.Location{}, settings)
	}
	root, err := objectstore.Parse(prefix)
	if err != nil {
		return nil, err
	}
	return s3.With(root, settings)
}

// newStore returns the store through which all of a connection's I/O goes. The
// warehouse always takes the engine's own keys, since its catalog is shared.
func (e *Engine) newStore(s3 *s3store.Store) objectstore.Store {
	engines, own := objectstore.Mux(e.inMemory, e.s3), objectstore.Mux(e.inMemory, s3)
	var store objectstore.Store = objectstore.Router(func(at objectstore.Location, access objectstore.Access) (objectstore.Store, error) {
		if access != objectstore.Read && e.config.ReadOnly {
			return nil, sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot write %q: the warehouse is served read-only", at)
		}
		if e.warehouse.Contains(at) {
			return engines, nil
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
