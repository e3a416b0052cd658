package nested

import (
	"fmt"
	"path/filepath"
	"testing"
)

// structRows has NULLs at every level, and empty lists.
const structRows = `SELECT i AS id,
	CASE WHEN i % 7 > 0 THEN named_struct('a', nullif(i % 11, 0), 'b', 'b' || i % 5, 'l', slice(ARRAY[i, NULL, 3], 1, i % 4),
		'd', CASE WHEN i % 3 > 0 THEN named_struct('x', i, 'y', nullif(i % 4, 1)::text) END) END AS s,
	CASE WHEN i % 5 > 0 THEN slice(ARRAY[named_struct('k', nullif(i % 6, 0), 'in', named_struct('v', 'v' || i, 'w', ARRAY[i, 2])), NULL,
		named_struct('k', 9, 'in', CASE WHEN i % 2 = 0 THEN named_struct('v', 'z', 'w', slice(ARRAY[1], 1, 0)) END)], 1, i % 4) END AS ls,
	CASE WHEN i % 9 > 0 THEN map('p', named_struct('u', i, 'v', 'm'), 'q', CASE WHEN i % 2 = 0 THEN named_struct('u', 0, 'v', 'n') END) END AS m
	FROM generate_series(1, 300) i`

var structQueries = []string{
	"SELECT s.a, s.d.y, s.l, s.d, s IS NULL, s.d IS NOT NULL FROM %s t ORDER BY id",
	"SELECT s, s.b FROM %s t WHERE s.a > 8 OR s.d.x IS NULL ORDER BY id",
	"SELECT count(s.a), min(s.d.x), max(s.d.x), count(s.d) FROM %s t",
	"SELECT ls[1].k, ls[3].in.v, ls[2] IS NULL, ls[1].in.w[1], cardinality(ls), m['q'].v, m['p'].u FROM %s t ORDER BY id",
	"SELECT id, e.k, (e.in).w, n FROM %s t LEFT JOIN unnest(ls) WITH ORDINALITY e (k, \"in\", n) ON true ORDER BY id, n",
	"SELECT count(*) FROM %s t, unnest(ls) e",
	"SELECT id, (e).in.v, e IS NULL FROM (SELECT id, unnest(ls) AS e FROM %s t) u ORDER BY 1, 2, 3",
	"SELECT a.s.b, b.s.d.y, b.s IS NULL FROM %[1]s a LEFT JOIN %[1]s b ON a.s.d.x = b.s.a ORDER BY a.id, b.id",
	"WITH c AS MATERIALIZED (SELECT id, s.d AS d, s FROM %s t) SELECT a.d.x, b.s.b, b.d FROM c a JOIN c b ON a.d.x = b.id + 1 ORDER BY 1",
	"SELECT u.s.d.x FROM (SELECT s FROM %[1]s t WHERE id < 9 UNION ALL SELECT s FROM %[1]s t WHERE s.a = 3) u ORDER BY 1",
	"SELECT u.s.b, count(*) FROM (SELECT s FROM %[1]s t UNION SELECT s FROM %[1]s t) u GROUP BY 1 ORDER BY 1",
	"SELECT s.b, (SELECT max(q.r.a) FROM (SELECT o.s AS r UNION ALL SELECT s FROM %[1]s i WHERE i.id = o.s.a) q) FROM %[1]s o ORDER BY id",
	"SELECT q.s.d.y, rank() OVER (ORDER BY q.s.a) FROM (SELECT * FROM %s t ORDER BY s.d.x DESC NULLS LAST LIMIT 20) q ORDER BY id",
}

func TestFieldsAreThoseOfWholeStructs(t *testing.T) {
	c := openTwins(t, "struct_fields")
	file := filepath.Join(t.TempDir(), "rows.parquet")
	c.fast.Exec("CREATE TABLE stored AS "+structRows, "COPY stored TO '"+file+"'", "CREATE VIEW seen AS SELECT id, s, ls, m FROM stored",
		"SET deltasql.batch_size = 64")
	for _, source := range []string{"stored", "seen", "read_parquet('" + file + "')"} {
		for _, query := range structQueries {
			want := c.plain.Rows(fmt.Sprintf(query, "("+structRows+")"))
			c.fast.Expect(fmt.Sprintf(query, source), want)
		}
		c.expectInPlan("SELECT s.d.y FROM "+source+" WHERE s.a = 1", "columns: s.d.y", 2)
		c.expectInPlan("SELECT e.k FROM "+source+", unnest(ls) e", "columns: ls.k", 1)
	}
}

func TestFieldsFollowTheirTablesChanges(t *testing.T) {
	for _, mode := range []string{"name", "id"} {
		c := openTwins(t, "struct_fields")
		c.fast.Exec("CREATE TABLE t (id int, s struct<a: int, b: text>) TBLPROPERTIES ('delta.columnMapping.mode' = '"+mode+"')",
			"INSERT INTO t VALUES (1, named_struct('a', 10, 'b', 'x')), (2, NULL)",
			"ALTER TABLE t RENAME COLUMN s.a TO z", "ALTER TABLE t DROP COLUMN s.b", "ALTER TABLE t ADD COLUMN s.b text",
			"INSERT INTO t VALUES (3, named_struct('z', 30, 'b', 'y'))", "UPDATE t SET id = 4 WHERE s.z = 30")
		c.fast.Expect("SELECT id, s.z, s.b, s IS NULL FROM t ORDER BY id", "1|10|NULL|false; 2|NULL|NULL|true; 4|30|y|false")
		c.fast.Expect("SELECT count(s.b), max(s.b), min(s.z) FROM t", "1|y|10")
		c.expectInPlan("ANALYZE SELECT id FROM t WHERE s.z > 20", "files read: 1 of 2", 1)
	}
}
