package ddl

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// withOptionsAsClauses returns a statement in which the options that inspect.Options gives have become what they stand for.
func withOptionsAsClauses(written *sql.CreateTable) (*sql.CreateTable, error) {
	s := *written
	s.Properties = nil
	for _, option := range written.Properties {
		var err error
		switch option.Name {
		case tabledef.OptionColumnTypes:
			s.Columns, err = withColumnTypes(s.Columns, option.Value())
		case tabledef.OptionPartitionedBy:
			var names []sql.Name
			names, err = sql.ParseNames(option.Value())
			s.PartitionBy = lists.Map(names, func(name sql.Name) sql.Ident {
				return sql.Ident{Pos: option.Pos, Name: name.String(), Text: dotted(name)}
			})
		case tabledef.OptionClusterBy:
			s.ClusterBy, err = sql.ParseNames(option.Value())
		default:
			s.Properties = append(s.Properties, option)
		}
		if err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for option %q: %s", option.Name, err.Error()).At(option.Position())
		}
	}
	return &s, nil
}

func withColumnTypes(declared []*sql.ColumnDef, list string) ([]*sql.ColumnDef, error) {
	fields, err := sql.ParseFields(list)
	if err != nil {
		return nil, err
	}
	columns := slices.Clone(declared)
	for _, field := range fields {
		i := slices.IndexFunc(columns, func(column *sql.ColumnDef) bool { return strings.EqualFold(column.Name.Text, field.Name) })
		if i < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", field.Name)
		}
		columns[i] = new(*columns[i])
		columns[i].Type = field.Type
	}
	return columns, nil
}
