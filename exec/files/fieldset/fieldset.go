// Package fieldset matches and chooses columns by name, across files and a table.
// It is not a supported API.
package fieldset

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Index numbers the columns of several files in the order of their first
// appearance. It ignores case, and how an accent is composed, except among
// names that some file tells apart by nothing else.
type Index struct {
	Names   []string
	indexes map[nameKey]int
	// twins holds the folded names that some file spells in two ways.
	twins map[string]bool
}

type nameKey struct{ folded, exact string }

func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// NewIndex takes each file's names.
func NewIndex(files ...[]string) *Index {
	index := &Index{indexes: map[nameKey]int{}, twins: map[string]bool{}}
	for _, names := range files {
		spellings := make(map[string]string, len(names))
		for _, name := range names {
			folded := foldName(name)
			if other, seen := spellings[folded]; seen && other != name {
				index.twins[folded] = true
			}
			spellings[folded] = name
		}
	}
	for _, name := range slices.Concat(files...) {
		if index.Find(name) < 0 {
			index.indexes[index.key(name)] = len(index.Names)
			index.Names = append(index.Names, name)
		}
	}
	return index
}

func (n *Index) key(name string) nameKey {
	key := nameKey{folded: foldName(name)}
	if n.twins[key.folded] {
		key.exact = name
	}
	return key
}

// Find returns -1 for a name that no file has.
func (n *Index) Find(name string) int {
	if i, found := n.indexes[n.key(name)]; found {
		return i
	}
	return -1
}

// Lists collects files' lists of names, leaving out one that repeats the last.
type Lists [][]string

// Add takes one file's names.
func (l *Lists) Add(names []string) {
	if len(*l) == 0 || !slices.Equal((*l)[len(*l)-1], names) {
		*l = append(*l, names)
	}
}

// Matcher finds a table's column for a name in a file, for which
// "Unit Price" will do for unit_price.
type Matcher struct {
	folded *Index
	// loose holds -1 where two columns differ only in punctuation.
	loose map[string]int
}

// NewMatcher takes the table's columns.
func NewMatcher(fields []vector.Field) Matcher {
	m := Matcher{folded: NewIndex(Names(fields)), loose: map[string]int{}}
	for i, f := range fields {
		if _, taken := m.loose[looseName(f.Name)]; taken {
			i = -1
		}
		m.loose[looseName(f.Name)] = i
	}
	return m
}

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToUpper(foldName(name))) // Turkish ı and i have one capital.
}

// Find returns -1 if no column matches.
func (m Matcher) Find(name string) int {
	if i := m.folded.Find(name); i >= 0 {
		return i
	}
	if i, found := m.loose[looseName(name)]; found {
		return i
	}
	return -1
}

// Names returns each field's name.
func Names(fields []vector.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// List spells the names for a message.
func List(fields []vector.Field) string {
	return fmt.Sprintf("%.500s", strings.Join(Names(fields), ", "))
}

// Select marks the fields that an option's list of names, or *, chooses.
func Select(fields []vector.Field, names []string) ([]bool, error) {
	if names == nil {
		return nil, nil
	}
	chosen := slices.Repeat([]bool{slices.Contains(names, "*")}, len(fields))
	for _, name := range names {
		if i := vector.FieldIndex(fields, name); i >= 0 {
			chosen[i] = true
		} else if name != "*" {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" is not among those copied`, name)
		}
	}
	return chosen, nil
}
