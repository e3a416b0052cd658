package ddl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

const moods = `CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');`

func TestEnumsPruneFilesInTheirOrder(t *testing.T) {
	c := enginetest.New(t)
	c.Run(moods + `CREATE TABLE t (n int, m mood); CREATE TABLE parted (n int, m mood, a inet) PARTITIONED BY (m, a)`)
	for n, label := range []string{"sad", "ok", "happy"} {
		c.Run(fmt.Sprintf(`INSERT INTO t VALUES (%d, '%s'); INSERT INTO parted VALUES (%[1]d, '%[2]s', '%[3]d.0.0.0/8')`, n, label, 9+n))
	}
	reads := func(condition string) int64 {
		fresh := c.OnAnotherServer()
		fresh.Holds(condition)
		return fresh.Store.Reads.Load()
	}
	for _, table := range []string{"t", "parted"} {
		all := reads(`(SELECT sum(n) FROM ` + table + `) = 3`)
		for filter, sum := range map[string]int{`m > 'ok'`: 2, `m < 'ok'`: 0, `m = 'ok'`: 1, `m BETWEEN 'ok' AND 'ok'`: 1} {
			if got := reads(fmt.Sprintf(`(SELECT sum(n) FROM %s WHERE %s) = %d`, table, filter, sum)); got*3 != all {
				t.Errorf("%s of %s took %d reads, and all three files %d", filter, table, got, all)
			}
		}
		c.Holds(`(SELECT (min(m), max(m)) = ('sad'::mood, 'happy'::mood) FROM ` + table + `)`)
		c.Holds(`(SELECT n FROM ` + table + ` ORDER BY m LIMIT 1) = 0`)
	}
	c.Holds(`(SELECT sum(n) FROM parted WHERE a > '9.0.0.0/8') = 3 AND (SELECT min(a) FROM parted) = '9.0.0.0/8'`)
	c.Run(`ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'`)
	c.Holds(`(SELECT n FROM parted WHERE m = 'fine') = 1`)
}

func TestATableAndAChangeOfItsTypeDoNotMissEachOther(t *testing.T) {
	const create, alter = `CREATE TABLE t (m mood)`, `ALTER TYPE mood ADD VALUE 'new'`
	for _, order := range [][2]string{{create, alter}, {alter, create}} {
		c := enginetest.New(t)
		c.Run(moods)
		c.Run(`BEGIN;` + order[0])
		c.OnAnotherServer().Run(order[1])
		if err := c.Try(`COMMIT`); sqlerr.Is(err, sqlerr.SerializationFailure) {
			c.Run(order[0])
		}
		c.Run(`INSERT INTO t VALUES ('new')`)
	}
}

func TestEarlierVersionsKeepTheMeaningOfTheirLabels(t *testing.T) {
	c := enginetest.New(t)
	c.Run(moods + `CREATE TABLE t AS SELECT 'sad'::mood AS m`)
	c.Run(`ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'; ALTER TYPE mood RENAME VALUE 'ok' TO 'sad'`)
	c.Holds(`(SELECT m::text FROM t VERSION AS OF 0) = 'sad' AND (SELECT m FROM t VERSION AS OF 0) = (SELECT m FROM t)`)
	c.Run(`RESTORE t TO VERSION AS OF 0`)
	c.Run(`ALTER TYPE mood ADD VALUE 'new'`)
	c.Holds(`(SELECT m::text FROM t) = 'blue'`)
}

func TestWhatAChangeOfATypeWouldBreakIsRefused(t *testing.T) {
	for setup, change := range map[string]string{
		`CREATE VIEW v AS SELECT * FROM t WHERE m = 'ok'`:    `ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'`,
		`CREATE DOMAIN d AS mood CHECK (VALUE <> 'ok')`:      `ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'`,
		`CREATE DOMAIN d AS mood DEFAULT 'ok'::mood`:         `ALTER TYPE mood RENAME TO feeling`,
		`CREATE TYPE pair AS (m mood, n int)`:                `DROP TYPE mood CASCADE`,
		`CREATE DOMAIN d AS text CHECK (VALUE::mood > 'ok')`: `DROP TYPE mood CASCADE`,
		`ALTER TABLE t ADD CHECK (m IN ('ok', 'sad'))`:       `ALTER TABLE t ADD CHECK (m > 'sad')`,
		`ALTER TABLE t ADD i interval CHECK (i IS NOT NULL)`: `ALTER TABLE t ADD CHECK (i > '1 day')`,
	} {
		c := enginetest.New(t)
		c.Run(moods + `CREATE TABLE t (n int, m mood);` + setup)
		c.Fails(change, sqlerr.FeatureNotSupported)
	}
}

func TestAttributesChangeInPlaceWithColumnMapping(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TYPE pair AS (a int, b int); CREATE TABLE t (p pair, many pair[]) TBLPROPERTIES ('delta.columnMapping.mode' = 'name')`)
	c.Run(`INSERT INTO t VALUES ('(1,2)', '{"(3,4)"}')`)
	c.Fails(`ALTER TABLE t ADD COLUMN p.c int`, sqlerr.WrongObjectType)
	c.Store.Reset()
	c.Run(`ALTER TYPE pair DROP ATTRIBUTE a, ADD ATTRIBUTE a text; ALTER TYPE pair RENAME ATTRIBUTE b TO c`)
	if files := c.Store.FilesWritten(); files > 0 {
		t.Errorf("%d files were written", files)
	}
	c.Holds(`(SELECT p = '(2,)'::pair AND (many[1]).c = 4 FROM t)`)
}

func TestATypesOwnerLearnsNothingOfOthersRows(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE DOMAIN word AS text; CREATE SCHEMA hidden; CREATE TABLE hidden.t (w word); INSERT INTO hidden.t VALUES ('secret')`)
	user := c.As(rights.Rights{Read: []string{"public"}, Write: []string{"public"}})
	if err := user.Try(`ALTER DOMAIN word ADD CHECK (VALUE::int > 0)`); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestDefinitionsAreBounded(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE DOMAIN a AS int; CREATE DOMAIN b AS int CHECK (VALUE::a > 0); ALTER DOMAIN a ADD CHECK (VALUE::b > 0)`)
	c.Fails(`SELECT 1::a`, sqlerr.StatementTooComplex)
	script := `CREATE TYPE t0 AS (a int);`
	for i := range 20 {
		script += fmt.Sprintf(`CREATE TYPE t%d AS (a t%d, b t%[2]d);`, i+1, i)
	}
	c.Fails(script, sqlerr.ProgramLimitExceeded)
}

func TestAClusterIsNotGivenTypesThatItLacks(t *testing.T) {
	c := enginetest.Start(t, engine.Config{Warehouse: t.TempDir(), Cluster: &remote.Cluster{Runner: enginetest.IdleCluster{}}})
	c.Run(moods + `CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TABLE t (n int, m mood); CREATE TABLE u (n positive); CREATE TABLE plain (n int)`)
	c.Run(`SET deltasql.engine = 'spark'`)
	c.Fails(`SELECT n FROM t ORDER BY m`, sqlerr.FeatureNotSupported)
	c.Fails(`INSERT INTO u SELECT n FROM plain`, sqlerr.FeatureNotSupported)
}

func TestAPartialIndexFollowsItsEnum(t *testing.T) {
	c := enginetest.New(t)
	c.Run(moods + `CREATE TABLE t (n int, m mood); CREATE UNIQUE INDEX ON t (n) WHERE m = 'ok'::public.mood; INSERT INTO t VALUES (1, 'ok')`)
	c.Run(`ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'; ALTER TYPE mood RENAME TO feeling; INSERT INTO t VALUES (1, 'sad')`)
	c.Fails(`INSERT INTO t VALUES (1, 'fine')`, sqlerr.UniqueViolation)
}

func TestAColumnFromSchemaEvolutionFollowsItsEnum(t *testing.T) {
	c := enginetest.New(t)
	c.Run(moods + `CREATE TABLE t (n int)`)
	c.Run(`MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS n, 'ok'::mood AS m) s ON t.n = s.n WHEN NOT MATCHED THEN INSERT *`)
	c.Run(`ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'`)
	c.Holds(`(SELECT m::text FROM t) = 'fine'`)
}

func TestParquetFilesLoadIntoThem(t *testing.T) {
	c := enginetest.Start(t, engine.Config{Warehouse: t.TempDir()})
	c.Run(moods + `CREATE TABLE t (m mood[], i interval[]);
		COPY (SELECT ARRAY['ok'] AS m, ARRAY['P1D'] AS i) TO '$W/good.parquet' (FORMAT parquet);
		COPY (SELECT ARRAY['cross'] AS m, ARRAY['P1D'] AS i) TO '$W/bad.parquet' (FORMAT parquet)`)
	c.Fails(`COPY t FROM '$W/bad.parquet' (FORMAT parquet)`, sqlerr.InvalidTextRepresentation)
	c.Run(`COPY t FROM '$W/good.parquet' (FORMAT parquet)`)
	c.Holds(`(SELECT m[1] = 'ok' AND i[1] = '1 day' FROM t)`)
}

func TestADomainNamesItsObjectsInFull(t *testing.T) {
	c := enginetest.New(t)
	c.Run(moods + `CREATE SEQUENCE s; CREATE FUNCTION f(n int) RETURNS mood LANGUAGE sql RETURN 'ok'::mood;
		CREATE DOMAIN d AS int DEFAULT nextval('s') CHECK (f(VALUE) > 'sad'::mood); CREATE TABLE t (n d); INSERT INTO t DEFAULT VALUES`)
	c.Holds(`(SELECT pg_get_constraintdef(oid) FROM pg_constraint) = $$CHECK (public.f(VALUE) > 'sad'::public.mood)$$`)
	c.Holds(`(SELECT typdefault FROM pg_type WHERE typname = 'd') = $$nextval('public.s')$$ AND (SELECT n FROM t) = 1`)
}
