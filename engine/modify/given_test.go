package modify_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestGivenRowsAreStoredAsAPlanStoresThem(t *testing.T) {
	const definition = ` (id int PRIMARY KEY CHECK (id <> 7), price numeric(6, 2) DEFAULT 1.5, name varchar(4), tags int[],
		twice int GENERATED ALWAYS AS (id * 2) STORED, code char(3) UNIQUE)`
	cells := [][]string{
		{"1.005", "DEFAULT", "NULL", "'2'", "3", "4", "5", "100000"},
		{"'a'", "NULL", "''", "'abcd'", "12", "DEFAULT", "'b'", "'abcde'"},
		{"NULL", "'{1,NULL}'", "'{}'", "DEFAULT"},
		{"NULL", "NULL", "NULL", "NULL", "'a'", "'a '", "'b'"},
	}
	c := sqltest.Open(t)
	c.Exec(`CREATE TEMP TABLE given`+definition, `CREATE TEMP TABLE planned`+definition)
	chance := rand.New(rand.NewPCG(1, 2))
	stored := 0
	for range 80 {
		rows := make([]string, 1+chance.IntN(2))
		for i := range rows {
			rows[i] = fmt.Sprint("(", chance.IntN(100))
			for _, choices := range cells {
				rows[i] += ", " + choices[chance.IntN(len(choices))]
			}
			rows[i] += ")"
		}
		values := ` (id, price, name, tags, code) VALUES ` + strings.Join(rows, ", ")
		given := c.Try(`INSERT INTO given` + values)
		planned := c.Try(`EXPLAIN ANALYZE INSERT INTO planned` + values)
		if (given == nil) != (planned == nil) {
			t.Fatalf("%s gave %v, and with a plan %v", values, given, planned)
		}
		if given == nil {
			stored++
		}
	}
	c.Expect(`SELECT * FROM given ORDER BY id`, c.Rows(`SELECT * FROM planned ORDER BY id`))
	if stored < 20 || stored == 80 {
		t.Errorf("%d inserts succeeded", stored)
	}
}
