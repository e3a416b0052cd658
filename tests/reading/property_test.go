package reading_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// operand is something to compare, with constants at and around the values that it takes.
type operand struct {
	text      string
	constants []string
}

var (
	integers = []string{"-1", "0", "1", "2", "7", "19", "20", "21", "40", "44", "45", "100"}
	floats   = []string{"0", "'-0'", "1", "7.5", "44", "'NaN'", "'Infinity'", "'-Infinity'"}
	texts    = []string{"''", "'a'", "'k07'", "'k2'", "'k44'", "'é'", "repeat('z', 80)", "repeat('z', 80) || '1'"}
	instants = []string{"'2024-01-01'", "'2024-01-08 00:00:00.000007'", "'2024-01-21'", "'2024-02-14 00:00:00.000044'"}
	operands = []operand{
		{"i", integers}, {"p", integers}, {"r.a", integers}, {"added", integers}, {"i::bigint", integers}, {"-i", integers},
		{"i / 2", integers}, {"i + p", integers}, {"m", []string{"0.07", "0.2", "0.205", "1"}}, {"m::int", integers},
		{"f", floats}, {"f::real", floats}, {"-f", floats}, {"f * 0", floats}, {"i::float8", floats}, {"s", texts}, {"ts", instants},
		{"ts::date", []string{"'2024-01-01'", "'2024-01-21'"}}, {"date_trunc('week', ts)", instants},
		{"extract(day FROM ts)", integers}, {"b", []string{"true", "false"}},
	}
)

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func randomPredicate(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(3) > 0 {
		return fmt.Sprintf("%s(%s %s %s)", pick(r, "", "", "NOT "), randomPredicate(r, depth-1), pick(r, "AND", "OR"), randomPredicate(r, depth-1))
	}
	o, not := pick(r, operands...), pick(r, "", "NOT ")
	constant := func() string {
		if r.IntN(20) == 0 {
			return "NULL"
		}
		return pick(r, o.constants...)
	}
	switch r.IntN(8) {
	case 0:
		return fmt.Sprintf("(%s IS %sNULL)", o.text, not)
	case 1:
		return fmt.Sprintf("(%s %sIN (%s, %s, %s))", o.text, not, constant(), constant(), constant())
	case 2:
		return fmt.Sprintf("(%s %sBETWEEN %s AND %s)", o.text, not, constant(), constant())
	case 3:
		return fmt.Sprintf("(%s IS %sDISTINCT FROM %s)", o.text, not, constant())
	case 4:
		return fmt.Sprintf("(s %sLIKE %s)", not, pick(r, "'k1%'", "'k_7'", "'%4'", "'zzz%1'", "'é%'", "''"))
	}
	return fmt.Sprintf("(%s %s %s)", o.text, pick(r, "=", "<>", "<", "<=", ">", ">="), constant())
}

// variedTable has partitions, deleted rows, a column that old files lack, and one file of several pages.
func variedTable(t *testing.T) database {
	const rows = `INSERT INTO t (id, p, i, m, f, s, ts, b, r)
		SELECT id, $p, nullif(k, 21), k / 100.0,
			CASE k WHEN 3 THEN 'NaN' WHEN 30 THEN 'Infinity' WHEN 0 THEN '-0' ELSE nullif(k, 9)::float8 END,
			CASE k WHEN 5 THEN '' WHEN 41 THEN repeat('z', 80) || '1' WHEN 12 THEN 'é' ELSE 'k' || lpad(nullif(k, 33)::text, 2, '0') END,
			timestamptz '2024-01-01' + k * interval '1 day 0.000001 second', nullif(k, 2) > 20,
			CASE WHEN k <> 7 THEN named_struct('a', nullif(k, 40)) END
		FROM (SELECT id, $k AS k FROM generate_series($from, $to) g(id)) v ORDER BY id`
	insert := func(p, k, from, to string) string {
		return strings.NewReplacer("$p", p, "$k", k, "$from", from, "$to", to).Replace(rows)
	}
	return open(t, `CREATE TABLE t (id int, p int, i int, m numeric(20,2), f float8, s text, ts timestamptz, b bool, r struct<a:int>)
		PARTITIONED BY (p) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`, insert("2", "id / 1000", "100", "44999")).
		appendEach(15, insert("nullif(%[1]d %% 3, 0)", "-id - 1", "-3 * %[1]d - 3", "-3 * %[1]d - 1")).
		run("ALTER TABLE t ADD COLUMN added int", "INSERT INTO t (id, p, added) VALUES (1, 7, 20), (2, NULL, 1)",
			"DELETE FROM t WHERE id IN (-20, -45, 20480, 44999)")
}

// A condition inside an aggregate, and a sort key that is computed, see every row.
func TestSkippingNeverChangesAnAnswer(t *testing.T) {
	d := variedTable(t)
	r := rand.New(rand.NewPCG(2024, 1))
	for range 400 {
		p := randomPredicate(r, r.IntN(3))
		d.expect("SELECT count(*), sum(id) FROM t WHERE "+p,
			d.rows(fmt.Sprintf("SELECT count(CASE WHEN %[1]s THEN 1 END), sum(CASE WHEN %[1]s THEN id END) FROM t", p))...)
	}
	for range 100 {
		where := pick(r, "true", "p = 1", "id < 100", randomPredicate(r, 0))
		key := pick(r, "i", "p", "f", "s", "ts", "m", "added")
		rest := fmt.Sprintf("%s NULLS %s, id LIMIT %d", pick(r, "ASC", "DESC"), pick(r, "FIRST", "LAST"), 1+r.IntN(8))
		d.expect(fmt.Sprintf("SELECT id FROM t WHERE %s ORDER BY %s %s", where, key, rest),
			d.rows(fmt.Sprintf("SELECT id FROM t WHERE %s ORDER BY CASE WHEN id > -99 THEN %s END %s", where, key, rest))...)
	}
}
