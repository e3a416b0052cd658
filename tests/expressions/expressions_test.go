package expressions

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/deltasql/deltasql"
)

// answer is an expression's text, NULL, or its error's SQLSTATE.
func answer(db *sql.DB, expression string) string {
	var result sql.NullString
	var coded interface{ SQLState() string }
	switch err := db.QueryRow("SELECT (" + expression + ")::text").Scan(&result); {
	case errors.As(err, &coded):
		return "error " + coded.SQLState()
	case err != nil:
		return err.Error()
	case !result.Valid:
		return "NULL"
	}
	return result.String
}

// Each line of the files is an expression, an arrow and its answer.
func TestExpressions(t *testing.T) {
	db, err := sql.Open("deltasql", "memory://")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			if expression, want, found := strings.Cut(strings.TrimSuffix(line, "\n"), " → "); found {
				if got := answer(db, expression); got != want {
					t.Errorf("%s: %s is %s, want %s", file, expression, got, want)
				}
			}
		}
	}
}
