package sqltest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit"
)

// CorpusTables returns the root of each valid Delta table in the corpus, by name.
func CorpusTables(t testing.TB) map[string]string {
	t.Helper()
	expectations, err := filepath.Glob(testkit.Corpus(t, "delta", "*", "expected.json"))
	if err != nil || len(expectations) == 0 {
		t.Fatal("the corpus has no Delta tables", err)
	}
	roots := map[string]string{}
	for _, path := range expectations {
		var expected struct {
			Error string `json:"error"`
		}
		content, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(content, &expected)
		}
		if err != nil {
			t.Fatal(err)
		}
		if folder := filepath.Dir(path); expected.Error == "" {
			roots[filepath.Base(folder)] = filepath.Join(folder, "table")
		}
	}
	return roots
}
