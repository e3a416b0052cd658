package modify_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const modelKeys = 60

// modelTable is what a table should hold: by id, a partition and one number for each column.
type modelTable struct {
	columns []string
	rows    map[int]modelRow
}

type modelRow struct {
	partition string
	values    []string
}

func (m modelTable) clone() modelTable {
	return modelTable{slices.Clone(m.columns), maps.Clone(m.rows)}
}

func (m modelTable) String() string {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(m.rows)) {
		lines = append(lines, strings.Join(slices.Concat([]string{strconv.Itoa(id), m.rows[id].partition}, m.rows[id].values), "|"))
	}
	return strings.Join(lines, "; ")
}

// modelRun applies random statements to a table and to its model.
type modelRun struct {
	*rand.Rand
	modelTable
	c                   *sqltest.Conn
	partitioned, mapped bool
	versions            []modelTable
	named               int
}

func TestRandomWritesMatchTheModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &modelRun{Rand: rand.New(rand.NewPCG(seed, 1)), c: sqltest.Open(t), partitioned: seed&1 != 0, mapped: seed&2 != 0}
			r.create(seed&4 != 0, seed%3 == 0)
			for range 25 {
				r.step()
			}
			for version, want := range r.versions {
				r.c.Expect(fmt.Sprintf(`SELECT * FROM t VERSION AS OF %d ORDER BY id`, version), want.String())
			}
		})
	}
}

func (r *modelRun) create(vectors, tracked bool) {
	statement := `CREATE TABLE t (id int, p text, n int)`
	properties := []string{`'delta.enableTypeWidening' = 'true'`}
	if r.partitioned {
		statement += ` PARTITIONED BY (p)`
	}
	for property, wanted := range map[string]bool{withMapping: r.mapped, withVectors: vectors, withTracking: tracked, withFeed: tracked} {
		if wanted {
			properties = append(properties, property)
		}
	}
	r.c.Exec(statement + tableProperties(properties...))
	r.modelTable = modelTable{[]string{"n"}, map[int]modelRow{}}
	r.versions = []modelTable{r.clone()}
}

func (r *modelRun) step() {
	switch choice := r.IntN(10); {
	case choice < 5:
		r.write()
	case choice < 7:
		r.transaction()
	case choice < 8:
		r.alter()
	case choice < 9:
		version := r.IntN(len(r.versions))
		r.c.Exec(fmt.Sprintf(`RESTORE t TO VERSION AS OF %d`, version))
		r.modelTable = r.versions[version].clone()
	default:
		r.c.Exec([]string{`OPTIMIZE t`, `OPTIMIZE t ZORDER BY (id)`, `REORG TABLE t APPLY (PURGE)`, `VACUUM t`}[r.IntN(4)])
	}
	r.c.Expect(`SELECT * FROM t ORDER BY id`, r.String())
	for last, _ := strconv.Atoi(r.c.Rows(lastVersion)); len(r.versions) <= last; {
		r.versions = append(r.versions, r.clone())
	}
}

func (r *modelRun) transaction() {
	r.c.Exec(`BEGIN`)
	r.write()
	saved := r.clone()
	r.c.Exec(`SAVEPOINT s`)
	r.write()
	if r.IntN(2) == 0 {
		r.c.Exec(`ROLLBACK TO s`)
		r.modelTable = saved
	}
	if r.IntN(4) == 0 {
		r.alter()
	}
	r.write()
	r.c.Exec(`COMMIT`)
}

func (r *modelRun) write() {
	low := r.IntN(modelKeys)
	high, divisor := low+r.IntN(modelKeys/2), 1+r.IntN(3)
	where := fmt.Sprintf(`id BETWEEN %d AND %d AND id %% %d = 0`, low, high, divisor)
	selected := func(id int) bool { return id >= low && id <= high && id%divisor == 0 }
	remove := func() { maps.DeleteFunc(r.rows, func(id int, _ modelRow) bool { return selected(id) }) }
	switch r.IntN(7) {
	case 0, 1:
		rows, query := r.randomRows(func(id int) bool { _, taken := r.rows[id]; return !taken })
		r.c.Exec(`INSERT INTO t ` + query)
		maps.Copy(r.rows, rows)
	case 2:
		r.c.Exec(`DELETE FROM t WHERE ` + where)
		remove()
	case 3:
		r.update(where, selected)
	case 4:
		rows, query := r.randomRows(selected)
		r.c.Exec(`INSERT INTO t REPLACE WHERE ` + where + ` ` + query)
		remove()
		maps.Copy(r.rows, rows)
	case 5:
		partition := r.randomPartition()
		r.c.Exec(`DELETE FROM t WHERE p <=> ` + literal(partition))
		maps.DeleteFunc(r.rows, func(_ int, row modelRow) bool { return row.partition == partition })
	default:
		rows, query := r.randomRows(func(int) bool { return true })
		r.c.Exec(`MERGE INTO t USING (` + query + `) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
			WHEN NOT MATCHED BY SOURCE AND ` + where + ` THEN DELETE`)
		remove()
		maps.Copy(r.rows, rows)
	}
}

func (r *modelRun) update(where string, selected func(int) bool) {
	column := r.IntN(len(r.columns))
	partition := r.randomPartition()
	r.c.Exec(fmt.Sprintf(`UPDATE t SET %s = id * 2, p = %s WHERE %s`, r.columns[column], literal(partition), where))
	for id, row := range r.rows {
		if selected(id) {
			values := slices.Clone(row.values)
			values[column] = strconv.Itoa(id * 2)
			r.rows[id] = modelRow{partition, values}
		}
	}
}

func (r *modelRun) randomPartition() string { return []string{"a", "A", "a b/%", "NULL"}[r.IntN(4)] }

func literal(partition string) string {
	if partition == "NULL" {
		return "NULL::text"
	}
	return "'" + partition + "'"
}

// randomRows returns rows with some of the allowed ids, and a query for them.
func (r *modelRun) randomRows(allowed func(int) bool) (map[int]modelRow, string) {
	rows := map[int]modelRow{}
	tuples := []string{"(-1, ''" + strings.Repeat(", 0", len(r.columns)) + ")"}
	for id := range modelKeys {
		if !allowed(id) || r.IntN(3) > 0 {
			continue
		}
		row := modelRow{partition: r.randomPartition()}
		for range r.columns {
			row.values = append(row.values, []string{"NULL", strconv.Itoa(r.IntN(100))}[min(r.IntN(4), 1)])
		}
		rows[id] = row
		tuples = append(tuples, fmt.Sprintf("(%d, %s, %s)", id, literal(row.partition), strings.Join(row.values, ", ")))
	}
	return rows, fmt.Sprintf(`SELECT * FROM (VALUES %s) v(id, p, %s) WHERE id >= 0`, strings.Join(tuples, ", "), strings.Join(r.columns, ", "))
}

func (r *modelRun) alter() {
	r.named++
	column := r.IntN(len(r.columns))
	name := fmt.Sprint("c", r.named)
	reshape := func(change func([]string) []string) {
		for id, row := range r.rows {
			r.rows[id] = modelRow{row.partition, change(slices.Clone(row.values))}
		}
	}
	switch choice := r.IntN(4); {
	case choice == 0:
		r.c.Exec(`ALTER TABLE t ALTER COLUMN ` + r.columns[column] + ` TYPE bigint`)
	case choice == 1 && r.mapped:
		r.c.Exec(`ALTER TABLE t RENAME COLUMN ` + r.columns[column] + ` TO ` + name)
		r.columns[column] = name
	case choice == 2 && r.mapped && len(r.columns) > 1:
		r.c.Exec(`ALTER TABLE t DROP COLUMN ` + r.columns[column])
		r.columns = slices.Delete(r.columns, column, column+1)
		reshape(func(values []string) []string { return slices.Delete(values, column, column+1) })
	default:
		r.c.Exec(`ALTER TABLE t ADD COLUMN ` + name + ` int`)
		r.columns = append(r.columns, name)
		reshape(func(values []string) []string { return append(values, "NULL") })
	}
}
