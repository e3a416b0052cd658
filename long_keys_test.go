package deltasql_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/deltasql/deltasql"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/s3test"
)

func TestLongPartitionValuesFitInKeys(t *testing.T) {
	server := s3test.Start(t)
	server.Setenv(t)
	db := must(sql.Open("deltasql", "s3://bucket/warehouse"))
	defer db.Close()
	must(db.Exec(`CREATE TABLE t PARTITIONED BY (a, b, c, d, e) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true') AS
		SELECT n, v AS a, v AS b, v AS c, v AS d, v || n AS e FROM repeat('é', 150) v, generate_series(1, 2) n`))
	must(db.Exec(`UPDATE t SET n = 10 WHERE n = 1`))
	expectValue(t, db, "2:2,10:1", `SELECT string_agg(n || ':' || right(e, 1), ',' ORDER BY n) FROM t WHERE a = repeat('é', 150)`)
	for _, object := range must(objectstore.ListAll(t.Context(), server.Store, server.Root, objectstore.ListOptions{Recursive: true})) {
		if err := objectstore.CheckLength(object.Location); err != nil {
			t.Error(err)
		}
	}

	// Without a log, a folder's name is all that holds its value.
	for target, length := range map[string]int{"s3://bucket/out": 240, t.TempDir(): 300} {
		_, err := db.Exec(fmt.Sprintf(`COPY (SELECT 1 AS n, v AS a, v AS b, v AS c, v AS d, v AS e FROM repeat('x', %d) v)
			TO '%s' (FORMAT parquet, PARTITION_BY (a, b, c, d, e))`, length, target))
		if failure, ok := errors.AsType[*deltasql.Error](err); !ok || failure.Code != "54000" || !strings.Contains(failure.Hint, "PARTITION_BY") {
			t.Errorf("COPY to %s gave %v", target, err)
		}
	}
}
