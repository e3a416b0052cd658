package ddl

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/txn"
	"github.com/deltasql/deltasql/sql"
)

// dropping is one DROP.
type dropping struct {
	definer
	*sql.Drop
	relations []*catalog.Relation
	doomed    map[catalog.Name]bool
}

func (d definer) drop(ctx context.Context, s *sql.Drop) error {
	if s.Kind == sql.IndexObject {
		d.Warn("there is nothing to drop: Delta tables have no indexes")
		return nil
	}
	p := &dropping{definer: d, Drop: s, doomed: map[catalog.Name]bool{}}
	var schemas []catalog.Change
	for _, name := range s.Names {
		var err error
		if s.Kind == sql.SchemaObject {
			schemas, err = p.addSchema(ctx, schemas, name.Name)
		} else {
			err = p.addNamed(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	if err := p.addDependents(ctx); err != nil {
		return err
	}
	var changes []catalog.Change
	for _, relation := range p.relations {
		if txn.IsTemporary(relation) {
			d.Txn.DropTemporary(relation.Name.Name)
			continue
		}
		change, err := p.changeFor(ctx, relation)
		if err != nil {
			return err
		}
		changes = append(changes, change)
	}
	return d.Txn.ChangeCatalog(ctx, append(changes, schemas...)...)
}

func (p *dropping) add(relation *catalog.Relation) {
	if !p.doomed[relation.Name] {
		p.doomed[relation.Name], p.relations = true, append(p.relations, relation)
	}
}

func (p *dropping) addNamed(ctx context.Context, name sql.TableName) error {
	if name.Path != "" {
		return sqlerr.Unsupported("dropping a table by its path").WithHint("A path is not in the catalog. Delete its folder, or use TRUNCATE.")
	}
	relation, err := p.findToChange(ctx, name, p.IfExists)
	if relation == nil || err != nil {
		return err
	}
	p.add(relation)
	return checkKind(relation, p.Kind)
}

func (p *dropping) addSchema(ctx context.Context, changes []catalog.Change, name string) ([]catalog.Change, error) {
	schema, err := p.schemaToChange(ctx, name)
	if p.IfExists && sqlerr.Is(err, sqlerr.InvalidSchemaName) {
		p.Notice("%s, skipping", err.Error())
		return changes, nil
	}
	if err != nil {
		return nil, err
	}
	state, err := p.Txn.State(ctx)
	if err != nil {
		return nil, err
	}
	relations, err := p.Txn.Catalog().Relations(ctx, state, schema)
	if err != nil {
		return nil, err
	}
	for _, relation := range relations {
		if !p.Cascade {
			return nil, stillUsed("schema "+name, relation)
		}
		p.add(relation)
	}
	return append(changes, catalog.DropSchema(schema)), nil
}

func stillUsed(what string, user *catalog.Relation) error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", what).
		WithDetail("%s depends on it.", user.Name).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

// addDependents adds, or refuses to leave behind, the views of what is dropped, and theirs in turn.
func (p *dropping) addDependents(ctx context.Context) error {
	state, err := p.Txn.State(ctx)
	if err != nil {
		return err
	}
	readers := map[catalog.Name][]*catalog.Relation{}
	for _, relation := range slices.Concat(state.Entries(), p.Txn.Temporaries()) {
		if relation.View == nil {
			continue
		}
		for _, used := range relation.View.Uses {
			readers[used] = append(readers[used], relation)
		}
	}
	// The list grows while it is read.
	for i := 0; i < len(p.relations); i++ {
		for _, view := range readers[p.relations[i].Name] {
			if err := p.addReader(ctx, view, p.relations[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *dropping) addReader(ctx context.Context, view, read *catalog.Relation) error {
	if p.doomed[view.Name] {
		return nil
	}
	if !p.Cascade {
		return stillUsed(strings.ToLower(string(p.Kind))+" "+read.Name.Name, view)
	}
	if err := p.Txn.CheckMayChange(ctx, view); err != nil {
		return err
	}
	p.Notice("drop cascades to view %s", view.Name)
	p.add(view)
	return nil
}

// changeFor decides whether a relation's files go with it.
func (p *dropping) changeFor(ctx context.Context, relation *catalog.Relation) (catalog.Change, error) {
	switch {
	case relation.View != nil:
		return catalog.Drop(relation), nil
	case relation.Origin == catalog.External:
		if p.Purge {
			p.Notice("the files of table %q stay in %s, since it was named with a LOCATION", relation.Name.Name, relation.Location)
		}
		return catalog.Drop(relation), nil
	case relation.Origin == catalog.Found && !p.Purge:
		return catalog.Change{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q was not created here, and dropping it would delete its files", relation.Name.Name).
			WithHint("Use DROP TABLE … PURGE to delete %s.", relation.Location)
	}
	defer p.Txn.Unstage(relation.Location)
	if p.Txn.IsUncommitted(relation.Location) {
		return catalog.Drop(relation), nil
	}
	id := relation.TableID
	if relation.Origin == catalog.Found {
		switch snapshot, err := p.Txn.Definition(ctx, relation); {
		case sqlerr.Is(err, sqlerr.DataCorrupted):
			id = catalog.DamagedID(relation.Location)
		case err != nil:
			return catalog.Change{}, err
		default:
			id = snapshot.Metadata.ID
		}
	}
	return catalog.DropWithFiles(relation, id), p.checkFilesUnused(ctx, relation, id)
}

func (p *dropping) checkFilesUnused(ctx context.Context, table *catalog.Relation, id string) error {
	state, err := p.Txn.State(ctx)
	if err != nil {
		return err
	}
	for _, other := range state.Entries() {
		if !p.doomed[other.Name] && (other.CloneOf == id || other.Location == table.Location) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop table %q because %s reads its files", table.Name.Name, other.Name).
				WithHint("Drop that table first.")
		}
	}
	return nil
}
