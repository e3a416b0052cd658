package files

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/deltasql/deltasql/internal/vector"
)

// nameIndex numbers the columns of several files in the order of their first
// appearance. It ignores case, and how an accent is composed, except among
// names that some file tells apart by nothing else.
type nameIndex struct {
	names   []string
	indexes map[nameKey]int
	// twins holds the folded names that some file spells in two ways.
	twins map[string]bool
}

type nameKey struct{ folded, exact string }

func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// indexNames takes each file's names.
func indexNames(files ...[]string) *nameIndex {
	index := &nameIndex{indexes: map[nameKey]int{}, twins: map[string]bool{}}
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
		if index.find(name) < 0 {
			index.indexes[index.key(name)] = len(index.names)
			index.names = append(index.names, name)
		}
	}
	return index
}

func (n *nameIndex) key(name string) nameKey {
	key := nameKey{folded: foldName(name)}
	if n.twins[key.folded] {
		key.exact = name
	}
	return key
}

// find returns -1 for a name that no file has.
func (n *nameIndex) find(name string) int {
	if i, found := n.indexes[n.key(name)]; found {
		return i
	}
	return -1
}

// distinctLists collects files' lists of names, leaving out one that repeats the last.
type distinctLists [][]string

func (l *distinctLists) add(names []string) {
	if len(*l) == 0 || !slices.Equal((*l)[len(*l)-1], names) {
		*l = append(*l, names)
	}
}

// columnMatcher finds a table's column for a name in a file, for which
// "Unit Price" will do for unit_price.
type columnMatcher struct {
	folded *nameIndex
	// loose holds -1 where two columns differ only in punctuation.
	loose map[string]int
}

func newColumnMatcher(fields []vector.Field) columnMatcher {
	m := columnMatcher{folded: indexNames(fieldNames(fields)), loose: map[string]int{}}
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

// find returns -1 if no column matches.
func (m columnMatcher) find(name string) int {
	if i := m.folded.find(name); i >= 0 {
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
