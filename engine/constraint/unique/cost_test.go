package unique_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func (c *client) readsAtMost(reads, bytes int64, script string) {
	c.t.Helper()
	c.store.reset()
	c.run(script)
	if got, size := c.store.reads.Load(), c.store.bytes.Load(); got > reads || size > bytes {
		c.t.Errorf("%s: %d reads of data files, of %d bytes; want at most %d and %d", script, got, size, reads, bytes)
	}
}

func scatter(n int) int { return n * 7919 % 100003 }

func insertPair(n int) string {
	return fmt.Sprintf(`INSERT INTO t VALUES (%d), (-%[1]d)`, scatter(n))
}

func TestSmallFilesAreReadAtMostOnce(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (id int PRIMARY KEY)`)
	c.run(insertPair(1))
	c.run(insertPair(2))
	for n := 3; n < 100; n++ {
		c.readsAtMost(int64(1/(n-2)+1), 1<<10, insertPair(n))
	}
	c.readsAtMost(0, 0, `INSERT INTO t VALUES (0)`)
	other := c.onAnotherServer()
	other.readsAtMost(0, 0, `INSERT INTO t VALUES (200000)`)
	other.run(`INSERT INTO t VALUES (1)`)
	other.readsAtMost(0, 0, `INSERT INTO t VALUES (2)`)
	for n := 1; n < 100; n++ {
		c.refuses(insertPair(n))
		other.refuses(insertPair(n))
	}
	c.refuses(`INSERT INTO t VALUES (2)`)
}

func TestATransactionOfInsertsWritesOneFile(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (id int PRIMARY KEY)`)
	c.store.reset()
	c.run(`BEGIN`)
	for n := 1; n < 200; n++ {
		c.run(`SAVEPOINT s; ` + insertPair(n+1) + `; ROLLBACK TO s; ` + insertPair(n))
		c.run(`SAVEPOINT s`)
		c.refuses(insertPair((n + 1) / 2))
		c.run(`ROLLBACK TO s`)
	}
	c.run(`COMMIT`)
	if files := c.store.filesWritten(); files != 1 {
		t.Errorf("%d files were written", files)
	}
}

func TestAnAscendingLoadIsNotReadBack(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (id bigint PRIMARY KEY)`)
	c.readsAtMost(0, 0, `INSERT INTO t SELECT generate_series(1, 300000)`)
	c.readsAtMost(0, 0, `INSERT INTO t SELECT generate_series(300001, 600000)`)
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
			c := newClient(t)
			c.run(`CREATE TABLE t (id bigint ` + key + `, v int); INSERT INTO t SELECT 2 * n, 0 FROM generate_series(1, 9000) n`)
			c.store.reset()
			c.run(statement)
			reads = append(reads, c.store.reads.Load())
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
				c := newClient(b)
				c.run(`CREATE TABLE t (id bigint ` + key + `); INSERT INTO t SELECT n * 7919 % 100003 * 20000 FROM generate_series(1::bigint, 100000) n`)
				c.run(begin)
				for n := 1; b.Loop(); n++ {
					c.run(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, n*2654435761%1000000007*2+1))
				}
			})
		}
	}
}

func TestOneKeyIsLookedUpWithoutReadingItsColumn(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (v int, id bigint PRIMARY KEY) TBLPROPERTIES (delta.dataSkippingNumIndexedCols = 1)`)
	c.run(`INSERT INTO t SELECT 0, n * 7919 % 200003 * 2 FROM generate_series(1::bigint, 200000) n`)
	c.readsAtMost(0, 0, `INSERT INTO t VALUES (0, -1)`)
	c.run(`INSERT INTO t VALUES (0, 1001)`)
	for key := 200001; key < 200020; key += 2 {
		c.readsAtMost(4, 16<<10, fmt.Sprintf(`INSERT INTO t VALUES (0, %d)`, key))
		c.refuses(fmt.Sprintf(`INSERT INTO t VALUES (0, %d)`, key+1))
	}
}

func BenchmarkManyClients(b *testing.B) {
	for _, key := range []string{"", "PRIMARY KEY"} {
		b.Run(key, func(b *testing.B) {
			first := newClient(b)
			first.run(`CREATE TABLE t (id bigint ` + key + `)`)
			b.SetParallelism(8)
			b.RunParallel(func(turns *testing.PB) {
				for c := first.another(); turns.Next(); {
					if err := c.try(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, rand.Int64())); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
