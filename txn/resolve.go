package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/sql"
)

// Catalog is the warehouse's catalog, to be asked about State.
func (s *Session) Catalog() *catalog.Catalog { return s.manager.catalog }

// State returns the catalog as the statement sees it, with the transaction's own changes.
func (s *Session) State(ctx context.Context) (*catalog.State, error) {
	if s.state != nil {
		return s.state, nil
	}
	var err error
	committed := s.pinned
	if committed == nil || s.statement.Isolation == ReadCommitted {
		if committed, err = s.Catalog().Load(ctx); err != nil {
			return nil, err
		}
	}
	if s.statement.Isolation != ReadCommitted {
		s.pinned = committed
	}
	s.state, err = committed.Apply(s.work.changes...)
	return s.state, asConflict(err)
}

// Find returns the table or view of a name or path, or nil. A path gives a relation
// without a schema, whether or not a table is there. Find checks no rights to a name.
func (s *Session) Find(ctx context.Context, who Principal, name sql.TableName) (*catalog.Relation, error) {
	return s.find(ctx, who, name, false)
}

func (s *Session) find(ctx context.Context, who Principal, name sql.TableName, recall bool) (*catalog.Relation, error) {
	if name.Path != "" {
		return RelationAt(name)
	}
	if err := checkDatabase(name); err != nil {
		return nil, err
	}
	schemas := who.SearchPath
	temporary, isTemporary := s.work.temporary[name.Name]
	var fallback *catalog.Relation
	switch {
	case name.Schema == TemporarySchema, isTemporary && name.Schema == "" && who.BeforeTemporary == 0:
		return temporary.Relation, nil
	case name.Schema != "":
		schemas = []string{name.Schema}
	case isTemporary:
		schemas = schemas[:who.BeforeTemporary]
		fallback = temporary.Relation
	}
	state, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		qualified := catalog.Name{Schema: schema, Name: name.Name}
		if recalled := s.Catalog().Recall(state, qualified); recall && recalled != nil {
			return recalled, nil
		}
		if relation, err := s.Catalog().Find(ctx, state, qualified); relation != nil || err != nil {
			return relation, err
		}
	}
	return fallback, nil
}

func checkDatabase(name sql.TableName) error {
	if name.Database != "" && name.Database != catalog.Database {
		return sqlerr.Unsupported("the cross-database reference %s.%s", name.Database, name).At(name.Position())
	}
	return nil
}

// RelationAt returns the relation that a path stands for.
func RelationAt(name sql.TableName) (*catalog.Relation, error) {
	if name.Format != "delta" {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s.%q is not a Delta table", name.Format, name.Path).At(name.Position())
	}
	at, err := objectstore.Parse(name.Path)
	return &catalog.Relation{Name: catalog.Name{Name: at.String()}, Location: at, Origin: catalog.External}, err
}

// IsPath reports whether a relation was named by its path.
func IsPath(relation *catalog.Relation) bool { return relation.Schema == "" }

// Resolve returns the table or view of a name or path, and needs the principal to have the right to read it.
func (s *Session) Resolve(ctx context.Context, who Principal, name sql.TableName) (*catalog.Relation, error) {
	relation, err := s.resolve(ctx, who, name)
	if err != nil {
		return nil, err
	}
	s.resolved = append(s.resolved, relation)
	if !who.InView {
		s.named = append(s.named, relation)
	}
	return relation, nil
}

// Resolved lists what Resolve has returned during the statement.
func (s *Session) Resolved() []*catalog.Relation { return s.resolved }

// Named is Resolved without what only a view's query names.
func (s *Session) Named() []*catalog.Relation { return s.named }

func (s *Session) resolve(ctx context.Context, who Principal, name sql.TableName) (*catalog.Relation, error) {
	relation, err := s.find(ctx, who, name, true)
	if err != nil {
		return nil, err
	}
	if relation == nil {
		return nil, UnknownRelation(name)
	}
	if err := s.needFor(ctx, who, relation, false); err != nil || relation.View != nil || relation.Revision != "" || IsPath(relation) {
		return relation, err
	}
	// A discovered table is remembered without a request, and may be gone.
	if _, err = s.committed(ctx, who, relation); !errors.Is(err, delta.ErrNoTable) {
		return relation, nil
	}
	if relation, err = s.Find(ctx, who, name); relation == nil && err == nil {
		err = UnknownRelation(name)
	}
	if err != nil {
		return nil, err
	}
	return relation, s.needFor(ctx, who, relation, false)
}

// UnknownRelation is the error for a name that resolves to nothing.
func UnknownRelation(name sql.TableName) error {
	return sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name.String()).At(name.Position())
}

func (s *Session) needFor(ctx context.Context, who Principal, relation *catalog.Relation, write bool) error {
	if who.Authorize == nil || IsTemporary(relation) {
		return nil
	}
	if !IsPath(relation) {
		return s.Need(Privilege{who, relation.Schema, write})
	}
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	schema, err := s.Catalog().SchemaAt(ctx, state, relation.Location)
	if err != nil {
		return err
	}
	return s.Need(Privilege{who, schema, write})
}

// CheckMayChange needs the right to change a relation, and refuses a read-only transaction.
func (s *Session) CheckMayChange(ctx context.Context, relation *catalog.Relation) error {
	if s.statement.ReadOnly && !IsTemporary(relation) {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot write in a read-only transaction")
	}
	return s.needFor(ctx, s.Principal(), relation, true)
}

// CheckMayChangeSchema is CheckMayChange for a schema.
func (s *Session) CheckMayChangeSchema(ctx context.Context, schema string) error {
	return s.CheckMayChange(ctx, &catalog.Relation{Name: catalog.Name{Schema: schema}})
}

// SchemaFor returns the schema in which a relation of this name is created.
func (s *Session) SchemaFor(ctx context.Context, name sql.TableName) (*catalog.Schema, error) {
	if err := checkDatabase(name); err != nil {
		return nil, err
	}
	state, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	candidates := s.statement.SearchPath
	if name.Schema != "" {
		candidates = []string{name.Schema}
	}
	for _, candidate := range candidates {
		if schema, err := s.Catalog().FindSchema(ctx, state, candidate); schema != nil || err != nil {
			return schema, err
		}
	}
	if name.Schema != "" {
		return nil, catalog.UnknownSchema(name.Schema)
	}
	return nil, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in")
}

// ChangeCatalog stages changes, which the rest of the statement sees.
func (s *Session) ChangeCatalog(ctx context.Context, changes ...catalog.Change) error {
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	if state, err = state.Apply(changes...); err != nil {
		return err
	}
	s.state = state
	s.work.changes = slices.Concat(s.work.changes, changes)
	return nil
}

// asConflict reports staged changes that the commits of others have made impossible.
func asConflict(err error) error {
	if err == nil || sqlerr.Is(err, sqlerr.SerializationFailure) {
		return err
	}
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access to the catalog: %s", err.Error())
}
