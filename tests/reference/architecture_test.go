package reference

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestArchitectureNamesFilesThatExist(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	files := regexp.MustCompile("`([\\w/]+\\.go)`").FindAllSubmatch(page, -1)
	if len(files) == 0 {
		t.Error("the page names no file")
	}
	for _, file := range files {
		if _, err := os.Stat(filepath.Join("../..", string(file[1]))); err != nil {
			t.Error(err)
		}
	}
}
