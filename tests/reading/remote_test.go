package reading_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltasql/deltasql/objectstore/s3test"
)

// gate holds reads of data files until enough of them wait at once.
type gate struct {
	mu      sync.Mutex
	missing int
	opened  chan struct{}
}

func (g *gate) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "snappy.parquet") {
			g.mu.Lock()
			g.missing--
			if g.missing == 0 {
				close(g.opened)
			}
			g.mu.Unlock()
			select {
			case <-g.opened:
			case <-time.After(time.Minute):
				http.Error(w, "the files were not read at the same time", http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func TestRemoteFilesAreFetchedAtOnceAndFootersKept(t *testing.T) {
	const files = 24
	server := s3test.Start(t, (&gate{missing: files, opened: make(chan struct{})}).wrap)
	server.Setenv(t)
	d := openAt(t, server.Root.String()).run("CREATE TABLE t PARTITIONED BY (p) AS SELECT i AS p, i AS a, i AS b FROM generate_series(1, 24) g(i)")
	query := "SELECT sum(a + b) FROM t"
	d.expectCounter("requests", query, 2*files)
	d.expectCounter("requests", query, files)
	d.expect(query, "600")
	d.run("CREATE OR REPLACE TABLE t AS SELECT 1 AS a, 1 AS b").expect(query, "2")
}

func TestWarmPointQueryFetchesOnlyItsPage(t *testing.T) {
	server := s3test.Start(t)
	server.Setenv(t)
	d := openAt(t, server.Root.String()).run("CREATE TABLE t AS SELECT i FROM generate_series(1, 100000) g(i) ORDER BY i")
	d.expect("SELECT i FROM t WHERE i = 90000", "90000")
	d.expectCounter("requests", "SELECT i FROM t WHERE i = 5", 1)
}
