package modify_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const (
	allRows     = `SELECT * FROM t ORDER BY 1, 2`
	countFiles  = `SELECT count(*) FROM table_files('t')`
	lastVersion = `SELECT version FROM (DESCRIBE HISTORY t LIMIT 1) h`

	withVectors  = `'delta.enableDeletionVectors' = 'true'`
	withFeed     = `'delta.enableChangeDataFeed' = 'true'`
	withMapping  = `'delta.columnMapping.mode' = 'name'`
	withTracking = `'delta.enableRowTracking' = 'true'`
)

// eachKind runs a test on tables that are rewritten and on tables with every usual feature.
func eachKind(t *testing.T, test func(c *sqltest.Conn, properties string)) {
	t.Run("plain", func(t *testing.T) { test(sqltest.Open(t), "") })
	t.Run("features", func(t *testing.T) {
		test(sqltest.Open(t), tableProperties(withVectors, withFeed, withMapping, withTracking))
	})
}

func tableProperties(properties ...string) string {
	if len(properties) == 0 {
		return ""
	}
	return " TBLPROPERTIES (" + strings.Join(properties, ", ") + ")"
}

// metrics is the query for the last commit's operation and some of its metrics.
func metrics(names ...string) string {
	query := "SELECT operation"
	for _, name := range names {
		query += fmt.Sprintf(", operationMetrics['%s']", name)
	}
	return query + " FROM (DESCRIBE HISTORY t LIMIT 1) h"
}

// filesUnder lists the files of a folder, at any depth, whose names end in a suffix.
func filesUnder(t *testing.T, folder, suffix string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}
