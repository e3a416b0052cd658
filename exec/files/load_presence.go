package files

import (
	"slices"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// A file's rows get the default of a column that it lacks, whatever other files are loaded with it.

// heldBy returns the marks of the target's columns that a file has, for setting.
func (l *loader) heldBy(in input) []bool {
	if l.held[in.Location] == nil {
		l.held[in.Location] = make([]bool, len(l.target))
	}
	return l.held[in.Location]
}

func (l *loader) noteNames(in input, names []string) {
	held := l.heldBy(in)
	for _, name := range names {
		if column := l.matcher.Find(name); column >= 0 {
			held[column] = true
		}
	}
}

func (l *loader) lacks(in input, column int) bool {
	held := l.held[in.Location]
	return held != nil && !held[column]
}

// noteFolders adds the columns that folders supply. They cannot stand in for one that other files store.
func (l *loader) noteFolders(stored []string) error {
	for _, in := range l.inputs {
		for name := range in.partitions() {
			column := l.matcher.Find(name)
			if column < 0 || !l.lacks(in, column) {
				continue
			}
			if slices.Contains(stored, l.target[column].Name) {
				return sqlerr.New(sqlerr.BadCopyFileFormat, `%s has column "%s" in its folder's name, and other files store it`, in.name(), name).
					WithHint("Load them separately.")
			}
			l.heldBy(in)[column] = true
		}
	}
	return nil
}

// presenceFields finds the columns that some file lacks, and gives each input a constant for each.
func (l *loader) presenceFields(columns []string) (fields []vector.Field) {
	for n, name := range columns {
		column := l.matcher.Find(name)
		if !slices.ContainsFunc(l.inputs, func(in input) bool { return l.lacks(in, column) }) {
			continue
		}
		for i, in := range l.inputs {
			l.inputs[i].constants = append(l.inputs[i].constants, vector.BoolValue(!l.lacks(in, column)))
		}
		l.partial = append(l.partial, n)
		fields = append(fields, vector.Field{Name: "file has " + name, Type: vector.BoolType})
	}
	return fields
}
