package ddl

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/sql"
)

// ownedSequences lists those of a table's columns.
func (d definer) ownedSequences(ctx context.Context, table *catalog.Relation) ([]*catalog.Object, error) {
	if !hasSequences(table) {
		return nil, nil
	}
	state, err := d.Txn.StateOf(ctx, table.Schema)
	if err != nil {
		return nil, err
	}
	return state.SequencesOf(table.Name), nil
}

// sequenceOf returns the one that a column owns, or nil.
func (d definer) sequenceOf(ctx context.Context, table *catalog.Relation, column string) (*catalog.Object, error) {
	state, err := d.Txn.State(ctx)
	if err != nil || !hasSequences(table) {
		return nil, err
	}
	return state.SequenceOf(catalog.ColumnName{Table: table.Name, Column: column}), nil
}

// giveSequence makes a definition that of a column's sequence, and returns its ID. The name may be nil.
// A column that is defined anew keeps the name and the rights of the sequence that it had.
func (d definer) giveSequence(ctx context.Context, table *catalog.Relation, column string, name *sql.TableName, q catalog.Sequence) (string, error) {
	q.OwnedBy = &catalog.ColumnName{Table: table.Name, Column: column}
	existing, err := d.sequenceOf(ctx, table, column)
	if err != nil {
		return "", err
	}
	if existing != nil && (name == nil || name.Name == existing.Name.Name) && (existing.Sequence.Identity || existing.Sequence.InTable()) {
		return existing.ID, d.redefineSequence(ctx, existing, q)
	}
	chosen, err := d.nameSequence(ctx, table, column, name)
	if err != nil {
		return "", err
	}
	if err := d.createObject(ctx, chosen, sequenceObject(q)); err != nil {
		return "", err
	}
	created, err := d.Txn.FindSequence(ctx, d.Txn.Principal(), chosen)
	if err != nil || table.Owner == "" || table.Owner == created.Owner {
		return created.ID, err
	}
	owned := *created
	owned.Owner = table.Owner
	owned.Grants = created.Grants.Renamed(created.Owner, table.Owner)
	owned.Grants.Vested = table.Grants.Vested
	return created.ID, d.Txn.ChangeCatalog(ctx, catalog.ReplaceObject(created, owned))
}

func (d definer) nameSequence(ctx context.Context, table *catalog.Relation, column string, given *sql.TableName) (sql.TableName, error) {
	name := catalog.Name{Schema: table.Schema}
	if given != nil && given.Schema != "" && given.Schema != table.Schema {
		return sql.TableName{}, errSequenceElsewhere()
	}
	for attempt := 0; ; attempt++ {
		name.Name = defaultName(table.Name.Name, []string{column}, "seq", attempt)
		if given != nil {
			name.Name = given.Name
		}
		p, err := d.placeOf(ctx, qualifiedName(name), false)
		switch isFree := p.existing == nil && !p.isOtherRelation && name != table.Name; {
		case err != nil || isFree:
			return qualifiedName(name), err
		case given != nil:
			return sql.TableName{}, d.alreadyExists(name.Name, false)
		}
	}
}

// reconcileSequences follows a change of a table's columns. It drops the sequences whose column or identity is
// gone, and gives one to each Delta identity column that lacks it, as those of other engines and of copies do.
func (d definer) reconcileSequences(ctx context.Context, table *catalog.Relation, columns schema.Schema, cascade bool) error {
	owned, err := d.ownedSequences(ctx, table)
	if err != nil || !hasSequences(table) {
		return err
	}
	var orphans []*catalog.Object
	served := map[int]bool{}
	for _, sequence := range owned {
		q := sequence.Sequence
		at := columns.Index(q.OwnedBy.Column)
		switch {
		case at < 0, q.InTable() && !columns[at].Metadata.Has(schema.KeyIdentityStart):
			orphans = append(orphans, sequence)
		case q.InTable():
			served[at] = true
		case q.Identity && !columns[at].Metadata.Has(schema.KeyOwnIdentity):
			orphans = append(orphans, sequence)
		}
	}
	if len(orphans) > 0 {
		err = d.dropObjects(ctx, orphans, cascade)
	}
	for i, field := range columns {
		if err == nil && !served[i] && field.Metadata.Has(schema.KeyIdentityStart) {
			_, err = d.giveSequence(ctx, table, field.Name, nil, sequenceInTable(field))
		}
	}
	return err
}

// sequenceInTable describes a Delta identity column.
func sequenceInTable(field schema.Field) catalog.Sequence {
	start, _ := field.Metadata.Int(schema.KeyIdentityStart)
	step, _ := field.Metadata.Int(schema.KeyIdentityStep)
	// Another engine's column that no sequence can describe fails when it is used.
	q, _ := newSequence(sequenceTypeOf(field.Column().Type), startingAnywhere(sql.SequenceOptions{Start: &start, Increment: &step}))
	q.Identity = !field.Metadata.Bool(schema.KeySerial)
	return q
}

// renameOwningColumn gives a column's sequences its new name. An empty one leaves them to reconcileSequences.
func (a *alteration) renameOwningColumn(ctx context.Context, column sql.Name, to string) error {
	owned, err := a.ownedSequences(ctx, a.table.Relation)
	for _, sequence := range owned {
		if q := *sequence.Sequence; err == nil && len(column) == 1 && strings.EqualFold(q.OwnedBy.Column, column[0].Text) {
			q.OwnedBy = &catalog.ColumnName{Table: q.OwnedBy.Table, Column: to}
			err = a.redefineSequence(ctx, sequence, q)
		}
	}
	return err
}

// moveOwnedSequences follows a table to its new name and schema.
func (d definer) moveOwnedSequences(ctx context.Context, table *catalog.Relation, to catalog.Name) error {
	owned, err := d.ownedSequences(ctx, table)
	for _, sequence := range owned {
		after, q := *sequence, *sequence.Sequence
		q.OwnedBy = &catalog.ColumnName{Table: to, Column: q.OwnedBy.Column}
		after.Sequence = &q
		if err == nil {
			err = d.moveObject(ctx, sequence, after, sql.TableName{Schema: to.Schema, Name: sequence.Name.Name})
		}
	}
	return err
}

// restoreSequences brings back those that were dropped with a table, under other names if theirs are taken.
func (d definer) restoreSequences(ctx context.Context, table *catalog.Relation, dropped []*catalog.Object) error {
	for _, sequence := range dropped {
		name, err := d.nameSequence(ctx, table, "", new(qualifiedName(sequence.Name)))
		if err != nil {
			name, err = d.nameSequence(ctx, table, sequence.Sequence.OwnedBy.Column, nil)
		}
		if err != nil {
			return err
		}
		restored := *sequence
		restored.Name.Name = name.Name
		home, err := d.Txn.SchemaFor(ctx, name)
		if err != nil {
			return err
		}
		if err := d.Txn.ChangeCatalog(ctx, append(catalog.EnsureSchema(home), catalog.CreateObject(restored))...); err != nil {
			return err
		}
	}
	return nil
}
