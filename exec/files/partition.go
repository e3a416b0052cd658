package files

import (
	"fmt"
	"iter"
	"strings"

	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/exec/files/hive"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/cell"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

const filenameColumn = "filename"

// partitions yields the names of the folders written name=value, and their values as written.
func (in input) partitions() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for folder := range strings.SplitSeq(in.folders, "/") {
			if name, value, found := strings.Cut(folder, "="); found && name != "" && !yield(objectstore.Unescape(name), value) {
				return
			}
		}
	}
}

// partitionNames numbers the partition columns of all the inputs.
func partitionNames(inputs []input) *fieldset.Index {
	var lists fieldset.Lists
	for _, in := range inputs {
		var names []string
		for name := range in.partitions() {
			names = append(names, name)
		}
		lists.Add(names)
	}
	return fieldset.NewIndex(lists...)
}

// partitionCells returns each input's text of one of the partition columns.
func partitionCells(inputs []input, names *fieldset.Index, column int) (*vector.Vector, error) {
	cells := vector.New(vector.StringType, len(inputs))
	for i, in := range inputs {
		value, found := hive.Null, false
		for name, written := range in.partitions() {
			if names.Find(name) != column {
				continue
			}
			if found && written != value {
				return nil, sqlerr.New(sqlerr.DuplicateColumn, `the folders of %s give column "%s" two values`, in.name(), name).
					WithHint("Set the option hive_partitioning to false.")
			}
			value, found = written, true
		}
		if value == hive.Null {
			cells.SetNull(i)
		} else {
			vector.Values[string](cells)[i] = objectstore.Unescape(value)
		}
	}
	return cells, nil
}

// addPartition gives each input its value of a partition column. The type is
// inferred if it is nil.
func addPartition(env Env, inputs []input, names *fieldset.Index, column int, t *vector.Type, order cell.DateOrder) (vector.Field, error) {
	name := names.Names[column]
	cells, err := partitionCells(inputs, names, column)
	if err != nil {
		return vector.Field{}, err
	}
	// Programs name folders, so the files' decimal mark says nothing of them.
	profile := cell.NewProfile(cell.Conventions{DateOrder: order})
	profile.ObserveAll(cells)
	format, doubt := profile.Decide(name, cell.Evidence{})
	if t != nil {
		format.Type = t
	} else if doubt != nil {
		env.Notice(doubt)
	}
	var failure error
	values := cell.NewParser(format, env.Text).Parse(cells, func(row int, err error) {
		failure = fmt.Errorf("folder %s: %w", inputs[row].Location.Parent(), err)
	})
	if t == nil && failure == nil && mergesSpellings(cells, values, env.Text) {
		env.Notice(notice(`column "%s" is read as text: as %s, two folders would have one value; the types option says otherwise`, name, format.Type))
		format.Type, values = vector.StringType, cells
	}
	for i := range inputs {
		inputs[i].constants = append(inputs[i].constants, values.Value(i))
	}
	return vector.Field{Name: name, Type: format.Type}, failure
}

// mergesSpellings reports whether two folders, such as 1.1 and 1.10, have become one value, or a blank one NULL.
func mergesSpellings(cells, values *vector.Vector, options text.Options) bool {
	format := text.NewFormatter(values.Type, options)
	spellings := map[string]string{}
	for row, written := range vector.Values[string](cells) {
		if cells.IsNull(row) {
			continue
		}
		if values.IsNull(row) {
			return true
		}
		value := string(format(nil, values, row))
		if earlier, seen := spellings[value]; seen && earlier != written {
			return true
		}
		spellings[value] = written
	}
	return false
}

// addPathColumns appends to a function's columns those that come from paths. A
// column that the files hold themselves is not taken from their folders.
func addPathColumns(env Env, inputs []input, fields []vector.Field, options *readOptions) ([]vector.Field, error) {
	stored := len(fields)
	partitions := partitionNames(inputs)
	for column, name := range partitions.Names {
		if vector.FieldIndex(fields[:stored], name) >= 0 {
			continue
		}
		field, err := addPartition(env, inputs, partitions, column, options.declaredType(name, partitions.Names), options.conventions.DateOrder)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	for _, declared := range options.types {
		if vector.FieldIndex(fields, declared.Name) < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `the types option names "%s", which is not a column`, declared.Name).
				WithHint("The columns are: %s.", fieldset.List(fields))
		}
	}
	if !options.filename {
		return fields, nil
	}
	if vector.FieldIndex(fields, filenameColumn) >= 0 {
		return nil, sqlerr.New(sqlerr.DuplicateColumn, `the files have a column "%s" of their own`, filenameColumn)
	}
	for i := range inputs {
		inputs[i].constants = append(inputs[i].constants, vector.StringValue(inputs[i].Location.String()))
	}
	return append(fields, vector.Field{Name: filenameColumn, Type: vector.StringType}), nil
}
