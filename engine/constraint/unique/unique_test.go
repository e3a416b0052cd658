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
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

func TestAnErrorNamesTheConstraintAndTheKey(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t ("Id" int, b text, c text, UNIQUE NULLS NOT DISTINCT ("Id", b)); INSERT INTO t VALUES (1, NULL, 'x'), (2, NULL, 'X')`)
	for statement, want := range map[string][2]string{
		`INSERT INTO t VALUES (1)`:                {"t_Id_b_key", `Key ("Id", b)=(1, null) already exists.`},
		`CREATE UNIQUE INDEX low ON t (lower(c))`: {"low", `Key (lower(c))=(x) is duplicated.`},
	} {
		got := refuses(c, statement)
		if got.Subject != (sqlerr.Subject{Schema: "public", Table: "t", Constraint: want[0]}) || got.Detail != want[1] {
			t.Errorf("%s: got %+v and %q, want %q", statement, got.Subject, got.Detail, want)
		}
	}
}

func TestSparkIsSentNoWriteThatCouldRepeatAKey(t *testing.T) {
	c := enginetest.Start(t, engine.Config{Warehouse: t.TempDir(), Cluster: &remote.Cluster{Runner: enginetest.IdleCluster{}}})
	c.Run(`CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE loose (id int PRIMARY KEY NOT ENFORCED, v int)`)
	c.Run(`SET deltasql.engine = spark`)
	const merge = `MERGE INTO t USING loose s ON t.id = s.id `
	for statement, refused := range map[string]bool{
		`INSERT INTO t SELECT * FROM loose`: true, `UPDATE t SET id = 1`: true,
		merge + `WHEN NOT MATCHED THEN INSERT *`: true, merge + `WHEN MATCHED THEN UPDATE SET id = 1`: true,
		`INSERT INTO loose SELECT * FROM t`: false, `UPDATE t SET v = 1`: false, merge + `WHEN MATCHED THEN DELETE`: false,
	} {
		err := c.Try(`EXPLAIN ` + statement)
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), `"t_pkey" on Spark`) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

func TestALargeLoadsNullMeetsTheTables(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id bigint UNIQUE NULLS NOT DISTINCT); INSERT INTO t VALUES (0), (NULL)`)
	refuses(c, `INSERT INTO t SELECT nullif(n, 5) FROM generate_series(1, 280000) n`)
}

// TestRandomStatementsAgreeWithAModel has two servers take turns, so that each one's index lags behind the table.
func TestRandomStatementsAgreeWithAModel(t *testing.T) {
	for seed, options := range []string{``, `TBLPROPERTIES (delta.enableDeletionVectors = true)`, `PARTITIONED BY (part)`} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		first := enginetest.New(t)
		first.Run(`CREATE TABLE t (id int PRIMARY KEY, part int) ` + options)
		clients := []*enginetest.Client{first, first.OnAnotherServer()}
		committed := map[int]bool{}
		for range 25 {
			c, model := clients[random.IntN(2)], maps.Clone(committed)
			c.Run(`BEGIN`)
			for range random.IntN(16) {
				model = takeStep(c, random, model)
			}
			switch random.IntN(8) {
			case 0:
				c.Run(`ROLLBACK`)
				c.Run(`OPTIMIZE t`)
			default:
				c.Run(`COMMIT`)
				committed = model
			}
		}
		first.Holds(fmt.Sprintf(`(SELECT count(*) = %d AND count(DISTINCT id) = %[1]d FROM t)`, len(committed)))
	}
}

// takeStep runs a random statement, and returns the keys after it.
func takeStep(c *enginetest.Client, random *rand.Rand, before map[int]bool) map[int]bool {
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
	c.Run(`SAVEPOINT s`)
	if fails {
		refuses(c, statement)
	} else {
		c.Run(statement)
	}
	if fails || random.IntN(6) == 0 {
		c.Run(`ROLLBACK TO s`)
		return before
	}
	return after
}

func TestMoreKeysThanMemoryHoldsAreChecked(t *testing.T) {
	c := enginetest.Start(t, engine.Config{MemoryLimit: 8 << 20})
	const scattered = `SELECT n * 7919 % 400009 AS id FROM generate_series(1::bigint, 400000) n`
	c.Run(`CREATE TABLE t (id bigint PRIMARY KEY)`)
	refuses(c, `INSERT INTO t `+scattered+` UNION ALL SELECT 7919`)
	refuses(c, `INSERT INTO t SELECT generate_series(1, 300000) UNION ALL SELECT generate_series(300000, 300001)`)
	c.Run(`INSERT INTO t ` + scattered)
	refuses(c, `INSERT INTO t SELECT generate_series(400008, 700000)`)
	refuses(c, `UPDATE t SET id = -greatest(id, 2)`)
	c.Run(`UPDATE t SET id = id + 1`)
}

func refuses(c *enginetest.Client, script string) sqlerr.Error {
	c.T.Helper()
	return c.Fails(script, sqlerr.UniqueViolation)
}
