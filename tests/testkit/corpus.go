// Package testkit holds what tests in several packages share.
package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Corpus returns a path inside the conformance corpus, or skips the test and says why.
func Corpus(t testing.TB, parts ...string) string {
	t.Helper()
	root := os.Getenv("DELTASQL_CORPUS")
	if root == "" {
		t.Skip("DELTASQL_CORPUS does not name the conformance corpus")
	}
	return filepath.Join(root, filepath.Join(parts...))
}
