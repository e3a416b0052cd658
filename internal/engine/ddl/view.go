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

func (d definer) createView(ctx context.Context, s *sql.CreateView) error {
	view, err := d.bindView(s)
	if err != nil {
		return err
	}
	temporary := s.Temporary || slices.ContainsFunc(view.Uses, func(used catalog.Name) bool { return used.Schema == txn.TemporarySchema })
	if temporary && !s.Temporary {
		d.Notice("view %q will be a temporary view", s.Name.Name)
	}
	p, err := d.placeOf(ctx, s.Name, temporary)
	if err != nil {
		return err
	}
	if p.existing != nil {
		if !s.OrReplace {
			return d.alreadyExists(s.Name.Name, s.IfNotExists)
		}
		if err := checkKind(p.existing, sql.ViewObject); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(d.Txn.Resolved(), func(used *catalog.Relation) bool { return used.Name == p.name }) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "view %q would read itself", s.Name.Name)
	}
	return d.register(ctx, p.schema, p.existing, catalog.Relation{Name: p.name, Owner: d.Txn.Principal().User, Comment: s.Comment, View: view})
}

func (d definer) bindView(s *sql.CreateView) (*catalog.View, error) {
	query, err := d.Binder.Query(s.Query)
	if err != nil {
		return nil, err
	}
	if len(d.Binder.ParamTypes()) > 0 {
		return nil, sqlerr.Unsupported("a parameter in a view")
	}
	if len(s.Columns) > len(query.Columns) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "CREATE VIEW specifies more column names than columns")
	}
	view, seen := &catalog.View{Query: s.Text, SearchPath: d.Txn.Principal().SearchPath}, map[string]bool{}
	for i, column := range query.Columns {
		source := column.Name
		if i < len(s.Columns) {
			column.Name = s.Columns[i].Text
		}
		if seen[strings.ToLower(column.Name)] {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column %q specified more than once", column.Name)
		}
		seen[strings.ToLower(column.Name)] = true
		view.Columns = append(view.Columns, catalog.Column{Name: column.Name, Type: column.Type.String(), Source: source})
	}
	for _, used := range d.Txn.Named() {
		if !txn.IsPath(used) && !slices.Contains(view.Uses, used.Name) {
			view.Uses = append(view.Uses, used.Name)
		}
	}
	return view, nil
}
