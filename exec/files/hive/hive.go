// Package hive spells the names of partition folders, name=value, as Hive and Spark do.
// It is not a supported API.
package hive

import (
	"fmt"
	"strings"
)

// Null is the value in the folder of rows that have none.
const Null = "__HIVE_DEFAULT_PARTITION__"

// Escape makes text safe in a folder's name, as Hive and Spark do, and unlike their spelling of NULL.
func Escape(s string) string {
	var escaped strings.Builder
	for i := range len(s) {
		if c := s[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^<>|", c) >= 0 || i == 0 && s == Null {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// FolderName puts a column's name before an escaped value. A leading point would hide the folder.
func FolderName(column, value string) string {
	name := Escape(column)
	if rest, found := strings.CutPrefix(name, "."); found {
		name = "%2E" + rest
	}
	return name + "=" + value
}
