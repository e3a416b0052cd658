package files

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func (l *loader) parquet(ctx context.Context) (*Loading, error) {
	schemas, rows, err := readFooters(ctx, l.env, l.inputs)
	if err != nil {
		return nil, err
	}
	for i, schema := range schemas {
		l.noteNames(l.inputs[i], fieldset.Names(schema))
	}
	stored, err := unionOfSchemas(l.inputs, schemas)
	if err != nil {
		return nil, err
	}
	matches, err := l.match(l.inputs[0], fieldset.Names(stored))
	if err != nil {
		return nil, err
	}
	var fields []vector.Field
	var columns []string
	for i, column := range matches {
		if column < 0 {
			continue
		}
		target := l.target[column]
		t, unplaced := reshape(stored[i].Type, target.Type)
		if unplaced != "" && !l.options.ignoreExtraColumns {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `%s has a field "%.120s" that column "%s" lacks`, l.inputs[0].name(), stored[i].Name+unplaced, target.Name).
				WithHint("IGNORE_EXTRA_COLUMNS passes over it.")
		}
		fields = append(fields, vector.Field{Name: stored[i].Name, Type: t})
		columns = append(columns, target.Name)
	}
	if fields, columns, err = l.addPartitions(fields, columns); err != nil {
		return nil, err
	}
	fields = append(fields, l.presenceFields(columns)...)
	return l.loading(l.parquetSource(fields, rows), columns), nil
}

// reshape gives the structs in a stored type the target's fields, matched by
// name. It also returns the path, such as .a.b, of a field that this leaves out.
func reshape(stored, target *vector.Type) (t *vector.Type, unplaced string) {
	if stored.Kind == vector.String && (target.Kind == vector.Enum || target.IsParsedOnReading()) {
		// A table stores these as text too, and they are read in the same way.
		return target, ""
	}
	if !stored.IsNested() || stored.Kind != target.Kind {
		return stored, ""
	}
	t = &vector.Type{Kind: stored.Kind, Fields: slices.Clone(target.Fields)}
	placed := make([]bool, len(stored.Fields))
	for i, field := range target.Fields {
		t.Fields[i].NotNull = false
		from, step := i, ""
		if stored.Kind == vector.Struct {
			from = vector.FieldIndex(stored.Fields, field.Name)
			step = "." + field.Name
		}
		if from < 0 {
			continue
		}
		placed[from] = true
		inner, path := reshape(stored.Fields[from].Type, field.Type)
		t.Fields[i].Type = inner
		if path != "" {
			unplaced = step + path
		}
	}
	if i := slices.Index(placed, false); i >= 0 {
		unplaced = "." + stored.Fields[i].Name
	}
	return t, unplaced
}
