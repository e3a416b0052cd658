package tabledef

import (
	"regexp"
	"slices"
	"strings"
)

// checkStatsColumns refuses a missing column and, as Spark does, a partition column that was not listed before.
func (d Definition) checkStatsColumns(before Properties) error {
	listed := ParseColumnList(before[PropStatsColumns])
	for _, path := range ParseColumnList(d.Properties[PropStatsColumns]) {
		isColumn := func(name string) bool { return d.Schema.Index(name) == d.Schema.Index(path[0]) }
		switch {
		case d.Schema.Resolve(path...) == nil:
			return missingColumn(strings.Join(path, "."), PropStatsColumns)
		case slices.ContainsFunc(listed, func(old []string) bool { return slices.Equal(old, path) }):
		case slices.ContainsFunc(d.PartitionColumns, isColumn):
			return invalidDefinition("partition column %q has no statistics, and cannot be in %s", path[0], PropStatsColumns)
		}
	}
	return nil
}

// RenameStatsColumn makes the list of columns with statistics follow a column or field to its new name.
func (p Properties) RenameStatsColumn(old []string, name string) {
	p.editStatsColumns(old, func(path []string) []string {
		path[len(old)-1] = name
		return path
	})
}

// DropStatsColumn takes a column or field off that list.
func (p Properties) DropStatsColumn(dropped []string) {
	p.editStatsColumns(dropped, func([]string) []string { return nil })
}

// editStatsColumns replaces each path at or under a column, or drops it for nil.
func (p Properties) editStatsColumns(column []string, edit func(path []string) []string) {
	var list []string
	edited := false
	for _, path := range ParseColumnList(p[PropStatsColumns]) {
		if len(path) >= len(column) && slices.EqualFunc(path[:len(column)], column, strings.EqualFold) {
			path = edit(path)
			edited = true
		}
		if path != nil {
			list = append(list, spellPath(path))
		}
	}
	switch {
	case edited && len(list) == 0:
		delete(p, PropStatsColumns)
	case edited:
		p[PropStatsColumns] = strings.Join(list, ",")
	}
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func spellPath(path []string) string {
	names := slices.Clone(path)
	for i, name := range names {
		if !plainName.MatchString(name) {
			names[i] = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
	}
	return strings.Join(names, ".")
}

// ParseColumnList reads names such as "a, s.b, `odd, name`" into paths.
func ParseColumnList(list string) [][]string {
	if strings.TrimSpace(list) == "" {
		return nil
	}
	paths := [][]string{{""}}
	quoted := false
	for i, c := range list {
		path := paths[len(paths)-1]
		switch {
		case c == '`':
			quoted = !quoted
			if quoted && i > 0 && list[i-1] == '`' {
				path[len(path)-1] += "`"
			}
		case quoted || !strings.ContainsRune(",. \t\n", c):
			path[len(path)-1] += string(c)
		case c == ',':
			paths = append(paths, []string{""})
		case c == '.':
			paths[len(paths)-1] = append(path, "")
		}
	}
	return paths
}
