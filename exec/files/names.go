package files

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/deltasql/deltasql/internal/vector"
)

// nameIndex numbers names in the order of their first appearance, ignoring case
// and how an accent is composed.
type nameIndex struct {
	names   []string
	indexes map[string]int
}

func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func indexNames(names []string) *nameIndex {
	index := &nameIndex{}
	for _, name := range names {
		index.add(name)
	}
	return index
}

// find returns -1 for a name that was not added.
func (n *nameIndex) find(name string) int {
	if i, found := n.indexes[foldName(name)]; found {
		return i
	}
	return -1
}

func (n *nameIndex) add(name string) int {
	if i := n.find(name); i >= 0 {
		return i
	}
	if n.indexes == nil {
		n.indexes = map[string]int{}
	}
	n.indexes[foldName(name)] = len(n.names)
	n.names = append(n.names, name)
	return len(n.names) - 1
}

// columnMatcher finds a table's column for a name in a file, for which
// "Unit Price" will do for unit_price.
type columnMatcher struct {
	exact *nameIndex
	// loose holds -1 where two columns differ only in punctuation.
	loose map[string]int
}

func newColumnMatcher(fields []vector.Field) columnMatcher {
	m := columnMatcher{exact: indexNames(fieldNames(fields)), loose: map[string]int{}}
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
	}, foldName(name))
}

// find returns -1 if no column matches.
func (m columnMatcher) find(name string) int {
	if i := m.exact.find(name); i >= 0 {
		return i
	}
	if i, found := m.loose[looseName(name)]; found {
		return i
	}
	return -1
}

func fieldNames(fields []vector.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

func listNames(fields []vector.Field) string {
	return fmt.Sprintf("%.500s", strings.Join(fieldNames(fields), ", "))
}

func plural[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
