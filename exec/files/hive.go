package files

import (
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/cell"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	hiveNull       = "__HIVE_DEFAULT_PARTITION__"
	filenameColumn = "filename"
)

// partitions yields the names and values of the folders written name=value.
func (in input) partitions() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for folder := range strings.SplitSeq(in.folders, "/") {
			if name, value, found := strings.Cut(folder, "="); found && name != "" && !yield(unescapeHive(name), unescapeHive(value)) {
				return
			}
		}
	}
}

func unescapeHive(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// escapeHive makes text safe in a folder's name, as Hive and Spark do.
func escapeHive(s string) string {
	var escaped strings.Builder
	for i := range len(s) {
		if c := s[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^<>|", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// partitionNames lists the partition columns of any of the inputs.
func partitionNames(inputs []input) []string {
	var names nameIndex
	for _, in := range inputs {
		for name := range in.partitions() {
			names.add(name)
		}
	}
	return names.names
}

// addPartition gives each input its value of a partition column. The type is
// inferred if it is nil.
func addPartition(env Env, inputs []input, name string, t *vector.Type, given cell.Conventions) (vector.Field, error) {
	cells := vector.New(vector.StringType, len(inputs))
	for i, in := range inputs {
		value := hiveNull
		for key, written := range in.partitions() {
			if strings.EqualFold(key, name) {
				value = written
			}
		}
		if value == hiveNull {
			cells.SetNull(i)
		} else {
			vector.Values[string](cells)[i] = value
		}
	}
	profile := cell.NewProfile(given)
	profile.ObserveAll(cells)
	format, _ := profile.Decide(name, cell.Evidence{})
	if t != nil {
		format.Type = t
	}
	var failure error
	values := cell.NewParser(format, env.Text).Parse(cells, func(row int, err error) {
		failure = fmt.Errorf("folder %s: %w", inputs[row].Location.Parent(), err)
	})
	if t == nil && failure == nil && mergesSpellings(cells, values, env.Text) {
		return addPartition(env, inputs, name, vector.StringType, given)
	}
	for i := range inputs {
		inputs[i].constants = append(inputs[i].constants, values.Value(i))
	}
	return vector.Field{Name: name, Type: format.Type}, failure
}

// mergesSpellings reports whether two folders, such as 1.1 and 1.10, have become one value.
func mergesSpellings(cells, values *vector.Vector, options text.Options) bool {
	format, spellings := text.NewFormatter(values.Type, options), map[string]string{}
	for row, written := range vector.Values[string](cells) {
		if values.IsNull(row) {
			continue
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
	for _, name := range partitionNames(inputs) {
		if vector.FieldIndex(fields, name) >= 0 {
			continue
		}
		field, err := addPartition(env, inputs, name, options.declaredType(name), options.conventions)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	for _, declared := range options.types {
		if vector.FieldIndex(fields, declared.Name) < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `the types option names "%s", which is not a column`, declared.Name).
				WithHint("The columns are: %s.", listNames(fields))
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
