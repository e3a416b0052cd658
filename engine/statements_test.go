package engine

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func TestEveryStatementHasOneRow(t *testing.T) {
	var declared, rows []string
	marker := regexp.MustCompile(`\*(\w+)\) isStatement\(\)`)
	for _, file := range must(filepath.Glob("../sql/*.go")) {
		for _, match := range marker.FindAllSubmatch(must(os.ReadFile(file)), -1) {
			declared = append(declared, string(match[1]))
		}
	}
	for _, k := range allKinds() {
		rows = append(rows, k.of.Elem().Name())
	}
	slices.Sort(declared)
	slices.Sort(rows)
	if !slices.Equal(declared, rows) {
		t.Errorf("package sql has\n%v\nand the table has\n%v", declared, rows)
	}
}
