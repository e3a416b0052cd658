package unique_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestAnErrorNamesTheConstraintAndTheKey(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t ("Id" int, b text, c text, UNIQUE NULLS NOT DISTINCT ("Id", b)); INSERT INTO t VALUES (1, NULL, 'x'), (2, NULL, 'X')`)
	for statement, want := range map[string][2]string{
		`INSERT INTO t VALUES (1)`:                {"t_Id_b_key", `Key ("Id", b)=(1, null) already exists.`},
		`CREATE UNIQUE INDEX low ON t (lower(c))`: {"low", `Key (lower(c))=(x) is duplicated.`},
	} {
		got := c.refuses(statement)
		if got.Subject != (sqlerr.Subject{Schema: "public", Table: "t", Constraint: want[0]}) || got.Detail != want[1] {
			t.Errorf("%s: got %+v and %q, want %q", statement, got.Subject, got.Detail, want)
		}
	}
}

func TestSparkIsSentNoWriteThatCouldRepeatAKey(t *testing.T) {
	c := startServer(t, engine.Config{Warehouse: t.TempDir(), Cluster: &remote.Cluster{Runner: idleCluster{}}}, nil)
	c.run(`CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE loose (id int PRIMARY KEY NOT ENFORCED, v int)`)
	c.run(`SET deltasql.engine = spark`)
	const merge = `MERGE INTO t USING loose s ON t.id = s.id `
	for statement, refused := range map[string]bool{
		`INSERT INTO t SELECT * FROM loose`: true, `UPDATE t SET id = 1`: true,
		merge + `WHEN NOT MATCHED THEN INSERT *`: true, merge + `WHEN MATCHED THEN UPDATE SET id = 1`: true,
		`INSERT INTO loose SELECT * FROM t`: false, `UPDATE t SET v = 1`: false, merge + `WHEN MATCHED THEN DELETE`: false,
	} {
		err := c.try(`EXPLAIN ` + statement)
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), `"t_pkey" on Spark`) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

func TestALargeLoadsNullMeetsTheTables(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (id bigint UNIQUE NULLS NOT DISTINCT); INSERT INTO t VALUES (0), (NULL)`)
	c.refuses(`INSERT INTO t SELECT nullif(n, 5) FROM generate_series(1, 280000) n`)
}

// TestRandomStatementsAgreeWithAModel has two servers take turns, so that each one's index lags behind the table.
func TestRandomStatementsAgreeWithAModel(t *testing.T) {
	for seed, options := range []string{``, `TBLPROPERTIES (delta.enableDeletionVectors = true)`, `PARTITIONED BY (part)`} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		first := newClient(t)
		first.run(`CREATE TABLE t (id int PRIMARY KEY, part int) ` + options)
		clients := []*client{first, first.onAnotherServer()}
		committed := map[int]bool{}
		for range 25 {
			c, model := clients[random.IntN(2)], maps.Clone(committed)
			c.run(`BEGIN`)
			for range random.IntN(16) {
				model = c.takeStep(random, model)
			}
			switch random.IntN(8) {
			case 0:
				c.run(`ROLLBACK`)
				c.run(`OPTIMIZE t`)
			default:
				c.run(`COMMIT`)
				committed = model
			}
		}
		first.holds(fmt.Sprintf(`(SELECT count(*) = %d AND count(DISTINCT id) = %[1]d FROM t)`, len(committed)))
	}
}

// takeStep runs a random statement, and returns the keys after it.
func (c *client) takeStep(random *rand.Rand, before map[int]bool) map[int]bool {
	a, b := random.IntN(120), random.IntN(120)
	after := maps.Clone(before)
	var statement string
	var fails bool
	switch random.IntN(8) {
	case 0:
		statement = fmt.Sprintf(`DELETE FROM t WHERE id BETWEEN %d AND %d`, a, a+9)
		maps.DeleteFunc(after, func(id int, _ bool) bool { return id >= a && id <= a+9 })
	case 1:
		statement = fmt.Sprintf(`UPDATE t SET id = %d WHERE id = %d`, b, a)
		if before[a] {
			delete(after, a)
			fails = after[b]
			after[b] = true
		}
	default:
		statement = fmt.Sprintf(`INSERT INTO t VALUES (%d, 0), (%d, 1)`, a, b)
		fails = a == b || before[a] || before[b]
		after[a], after[b] = true, true
	}
	c.run(`SAVEPOINT s`)
	if fails {
		c.refuses(statement)
	} else {
		c.run(statement)
	}
	if fails || random.IntN(6) == 0 {
		c.run(`ROLLBACK TO s`)
		return before
	}
	return after
}

func TestMoreKeysThanMemoryHoldsAreChecked(t *testing.T) {
	c := startServer(t, engine.Config{MemoryLimit: 8 << 20, TempDir: t.TempDir()}, nil)
	const scattered = `SELECT n * 7919 % 400009 AS id FROM generate_series(1::bigint, 400000) n`
	c.run(`CREATE TABLE t (id bigint PRIMARY KEY)`)
	c.refuses(`INSERT INTO t ` + scattered + ` UNION ALL SELECT 7919`)
	c.refuses(`INSERT INTO t SELECT generate_series(1, 300000) UNION ALL SELECT generate_series(300000, 300001)`)
	c.run(`INSERT INTO t ` + scattered)
	c.refuses(`INSERT INTO t SELECT generate_series(400008, 700000)`)
	c.refuses(`UPDATE t SET id = -greatest(id, 2)`)
	c.run(`UPDATE t SET id = id + 1`)
}
