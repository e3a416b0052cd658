package unique_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

func readsAtMost(c *enginetest.Client, reads, bytes int64, script string) {
	c.T.Helper()
	c.Store.Reset()
	c.Run(script)
	if got, size := c.Store.Reads.Load(), c.Store.Bytes.Load(); got > reads || size > bytes {
		c.T.Errorf("%s: %d reads of data files, of %d bytes; want at most %d and %d", script, got, size, reads, bytes)
	}
}

func scatter(n int) int { return n * 7919 % 100003 }

func insertPair(n int) string {
	return fmt.Sprintf(`INSERT INTO t VALUES (%d), (-%[1]d)`, scatter(n))
}

func TestSmallFilesAreReadAtMostOnce(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id int PRIMARY KEY)`)
	c.Run(insertPair(1))
	c.Run(insertPair(2))
	for n := 3; n < 100; n++ {
		readsAtMost(c, int64(1/(n-2)+1), 1<<10, insertPair(n))
	}
	readsAtMost(c, 0, 0, `INSERT INTO t VALUES (0)`)
	other := c.OnAnotherServer()
	readsAtMost(other, 0, 0, `INSERT INTO t VALUES (200000)`)
	other.Run(`INSERT INTO t VALUES (1)`)
	readsAtMost(other, 0, 0, `INSERT INTO t VALUES (2)`)
	for n := 1; n < 100; n++ {
		refuses(c, insertPair(n))
		refuses(other, insertPair(n))
	}
	refuses(c, `INSERT INTO t VALUES (2)`)
}

func TestATransactionOfInsertsWritesOneFile(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id int PRIMARY KEY)`)
	c.Store.Reset()
	c.Run(`BEGIN`)
	for n := 1; n < 200; n++ {
		c.Run(`SAVEPOINT s; ` + insertPair(n+1) + `; ROLLBACK TO s; ` + insertPair(n))
		c.Run(`SAVEPOINT s`)
		refuses(c, insertPair((n+1)/2))
		c.Run(`ROLLBACK TO s`)
	}
	c.Run(`COMMIT`)
	if files := c.Store.FilesWritten(); files != 1 {
		t.Errorf("%d files were written", files)
	}
}

func TestAnAscendingLoadIsNotReadBack(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id bigint PRIMARY KEY)`)
	readsAtMost(c, 0, 0, `INSERT INTO t SELECT generate_series(1, 300000)`)
	readsAtMost(c, 0, 0, `INSERT INTO t SELECT generate_series(300001, 600000)`)
}

func TestAStatementThatKnowsItsKeysReadsNoMoreForThem(t *testing.T) {
	for _, statement := range []string{
		`UPDATE t SET v = 1 WHERE id = 8`,
		`UPDATE t SET id = 8, v = 1 WHERE id = 8`,
		`MERGE INTO t USING (VALUES (8, 1), (9, 1)) s (id, v) ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
		`INSERT INTO t VALUES (8, 1), (9, 1) ON CONFLICT (id) DO NOTHING`,
	} {
		var reads []int64
		for _, key := range []string{"PRIMARY KEY NOT ENFORCED", "PRIMARY KEY"} {
			c := enginetest.New(t)
			c.Run(`CREATE TABLE t (id bigint ` + key + `, v int); INSERT INTO t SELECT 2 * n, 0 FROM generate_series(1, 9000) n`)
			c.Store.Reset()
			c.Run(statement)
			reads = append(reads, c.Store.Reads.Load())
		}
		if reads[0] != reads[1] {
			t.Errorf("%s: %d reads, and %d if the key is enforced", statement, reads[0], reads[1])
		}
	}
}

func BenchmarkInsert(b *testing.B) {
	for _, key := range []string{"", "PRIMARY KEY"} {
		for _, begin := range []string{"SELECT 1", "BEGIN"} {
			b.Run(key+"/"+begin, func(b *testing.B) {
				c := enginetest.New(b)
				c.Run(`CREATE TABLE t (id bigint ` + key + `); INSERT INTO t SELECT n * 7919 % 100003 * 20000 FROM generate_series(1::bigint, 100000) n`)
				c.Run(begin)
				for n := 1; b.Loop(); n++ {
					c.Run(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, n*2654435761%1000000007*2+1))
				}
			})
		}
	}
}

func TestOneKeyIsLookedUpWithoutReadingItsColumn(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (v int, id bigint PRIMARY KEY) TBLPROPERTIES (delta.dataSkippingNumIndexedCols = 1)`)
	c.Run(`INSERT INTO t SELECT 0, n * 7919 % 200003 * 2 FROM generate_series(1::bigint, 200000) n`)
	readsAtMost(c, 0, 0, `INSERT INTO t VALUES (0, -1)`)
	c.Run(`INSERT INTO t VALUES (0, 1001)`)
	for key := 200001; key < 200020; key += 2 {
		readsAtMost(c, 4, 16<<10, fmt.Sprintf(`INSERT INTO t VALUES (0, %d)`, key))
		refuses(c, fmt.Sprintf(`INSERT INTO t VALUES (0, %d)`, key+1))
	}
}

func TestATakenKeyIsLookedUpOnce(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t SELECT n * 7919 % 200003 FROM generate_series(1::bigint, 200000) n`)
	c.Run(`SELECT FROM t WHERE id = 7919`)
	c.Store.Reset()
	c.Run(`SELECT FROM t WHERE id = 7919`)
	query := c.Store.Bytes.Load()
	c.Store.Reset()
	refuses(c, `BEGIN; INSERT INTO t VALUES (7919)`)
	if check := c.Store.Bytes.Load(); check > query {
		t.Errorf("the check read %d bytes, and a query for the key %d", check, query)
	}
}

func BenchmarkManyClients(b *testing.B) {
	for _, key := range []string{"", "PRIMARY KEY"} {
		b.Run(key, func(b *testing.B) {
			first := enginetest.New(b)
			first.Run(`CREATE TABLE t (id bigint ` + key + `)`)
			b.SetParallelism(8)
			b.RunParallel(func(turns *testing.PB) {
				for c := first.Another(); turns.Next(); {
					if err := c.Try(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, rand.Int64())); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
