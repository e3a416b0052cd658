package bounds

import (
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// Each makes more than the limit over a batch, and is compared with a formula that makes nothing.
func TestWideExpressionsAreSplit(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenLimited(t, 8<<20, t.TempDir())
	c.Exec(`CREATE VIEW s AS SELECT i, CASE WHEN i % 7 = 0 THEN NULL WHEN i BETWEEN 90 AND 130 THEN 400000 + i ELSE i END AS n FROM generate_series(1, 300) i`)
	for wide, narrow := range map[string]string{
		`SELECT sum(i * octet_length(upper(repeat('x', n)))) FROM s`:                                             `SELECT sum(i * n) FROM s`,
		`SELECT sum(i) FROM s WHERE octet_length(lpad('', n, 'ab')) % 2 = 0 OR i = 99`:                           `SELECT sum(i) FROM s WHERE n % 2 = 0 OR i = 99`,
		`SELECT sum(octet_length(repeat('x', 50000) || i)) FROM s`:                                               `SELECT sum(50000 + length(i::text)) FROM s`,
		`SELECT sum((sequence(1, n / 8 + 1))[n / 8 + 1]) FROM s`:                                                 `SELECT sum(n / 8 + 1) FROM s`,
		`SELECT sum(cardinality(array_fill(repeat('x', 999), ARRAY[coalesce(n, 0) / 1000]))) FROM s`:             `SELECT sum(n / 1000) FROM s`,
		`SELECT sum(cardinality(CASE WHEN i % 2 = 0 THEN sequence(1, 9000) ELSE ARRAY[i] END)) FROM s`:           `SELECT 150 * 9001`,
		`SELECT count(*) FROM s a JOIN s b ON a.i = b.i AND octet_length(repeat('x', a.n + b.i)) > 200`:          `SELECT count(*) FROM s WHERE n + i > 200`,
		`SELECT sum(i * o * octet_length(e)) FROM s, unnest(ARRAY[repeat('x', n), 'y']) WITH ORDINALITY u(e, o)`: `SELECT sum(i * (coalesce(n, 0) + 2)) FROM s`,
		`SELECT i FROM s ORDER BY repeat('x', n) DESC NULLS LAST LIMIT 2`:                                        `VALUES (130), (129)`,
		`SELECT count(*) FROM s WHERE i = ANY (sequence(200, 5000 + i))`:                                         `SELECT 101`,
	} {
		c.Expect(wide, c.Rows(narrow))
	}
}

func TestVolatileFunctionRunsOnceForEachRow(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenLimited(t, 16<<20, t.TempDir())
	c.Exec(
		`CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY, i int, body text)`,
		`INSERT INTO t (i, body) SELECT i, left(repeat('x', CASE WHEN i % 50 < 20 THEN 500000 ELSE 1 END), 1) FROM generate_series(1, 100) i`,
	)
	c.Expect(`SELECT count(*) FROM t WHERE id = i`, "100")
	c.Expect(`SELECT sum(octet_length(repeat(set_config('test.last', i::text, false), CASE WHEN i BETWEEN 10 AND 40 THEN 200000 ELSE 1 END))),
		count(*) FILTER (WHERE set_config('test.other', i::text, false) = i::text) FROM generate_series(1, 99) i`, fmt.Sprint(31*400000+9+59*2, "|99"))
}

func TestOneWideValueInManyFrames(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenLimited(t, 8<<20, t.TempDir())
	const rows = `SELECT i, repeat('x', CASE WHEN i = 1 THEN 100000 ELSE 1 END) AS s FROM generate_series(1, 200) i`
	for call, want := range map[string]int{"first(s)": 200 * 100000, "max_by(s, -i)": 200 * 100000, "string_agg(s, '')": 200*100000 + 199*100} {
		c.Expect(`SELECT sum(octet_length(v)) FROM (SELECT `+call+` OVER (ORDER BY i) AS v FROM (`+rows+`) r) w`, fmt.Sprint(want))
	}
}

func TestValueThatIsTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenLimited(t, 16<<20, t.TempDir())
	for _, value := range []string{
		`repeat('x', 900000000)`, `lpad('x', 900000000 + i)`, `sequence(1, 50000000)`, `array_fill(repeat('x', 100000), ARRAY[9000])`,
		`array_repeat(repeat('x', 100000), 9000)`, `string_to_array(repeat('a,', 1000000), ',')`, `regexp_split_to_array(repeat('a,', 1000000), ',')`,
		`replace(repeat('x', 9000), 'x', repeat('y', 100000))`, `array_to_string(sequence(1, 9000), repeat('y', 100000))`,
		`array_replace(array_fill('x'::text, ARRAY[9000]), 'x', repeat('y', 100000))`, `format('%900000000s', i)`,
		`repeat('x', 3000000) || repeat('y', 3000000)`,
	} {
		c.Refuses(`SELECT `+value+` FROM generate_series(1, 3) i`, "53200", "a value needs")
	}
	c.Expect(`SELECT sum(octet_length(upper(repeat('x', 3000000 + i)))) FROM generate_series(1, 3) i`, "9000006")
}

// The wide rows lie together among narrow ones, so that no average foretells them.
func TestStoredWideRowsAreReadAFewAtATime(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenLimited(t, 64<<20, t.TempDir())
	const rows = `SELECT i, CASE WHEN i % 9 = 0 THEN NULL WHEN i BETWEEN 2100 AND 2250 THEN 200000 ELSE 3 END AS n FROM generate_series(1, 5000) i`
	c.Exec(
		`CREATE TABLE t (i int, body text, list bool[]) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`,
		`INSERT INTO t SELECT i, rpad(i::text, n + 1, 'x'), array_repeat(true, n / 30) FROM (`+rows+`) s`,
		`DELETE FROM t WHERE i % 100 = 1`,
	)
	for _, where := range []string{"i % 100 <> 1", "i % 100 <> 1 AND i % 4000 > 2240"} {
		c.Expect(`SELECT count(*), sum(i * octet_length(body)::bigint), sum(i * array_position(list, true) * cardinality(list)) FROM t WHERE `+where,
			c.Rows(`SELECT count(*), sum(i * (n + 1)::bigint), sum(i * (n / 30)) FROM (`+rows+`) s WHERE `+where))
	}
}
