package names

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	serverCount = 2
	clientCount = 5
)

var tableNames = [...]string{"a", "b", "c"}

// errKilled stands for any answer of a server that was killed while it ran the statement.
var errKilled = errors.New("the server was killed")

// cluster is two servers on one warehouse.
type cluster interface {
	// run sends a script on a connection of its own, and returns the text of its last rows.
	run(ctx context.Context, server int, script string) ([][]string, error)
	// disturb stalls a server, or kills it and starts another.
	disturb(server int, chance *rand.Rand)
	// calm returns once nothing is slowed and no killed server's request is on its way.
	calm()
	// lateness is the longest that a killed server's request takes to arrive.
	lateness() time.Duration
}

type verb int

const (
	create verb = iota
	createIfMissing
	replace
	recreate
	drop
	undrop
	rename
	swap
	insert
	query
)

// verbs has each as often as it is wanted.
var verbs = []verb{create, create, createIfMissing, replace, recreate, drop, drop, undrop, rename, swap, insert, insert, insert, insert, insert, query, query}

// operation is one statement, and what its client saw.
type operation struct {
	verb verb
	// name and other index tableNames, and number is a new table's or a new row's.
	name, other, number int
	start, end          time.Time
	rows                [][]string
	err                 error
}

func (o *operation) script() string {
	name, other := tableNames[o.name], tableNames[o.other]
	definition := fmt.Sprintf("%s (n int, tag int DEFAULT %d) TBLPROPERTIES ('delta.checkpointInterval' = '3')", name, o.number)
	return map[verb]string{
		create:          "CREATE TABLE " + definition,
		createIfMissing: "CREATE TABLE IF NOT EXISTS " + definition,
		replace:         "CREATE OR REPLACE TABLE " + definition,
		recreate:        fmt.Sprintf("BEGIN; DROP TABLE %s; CREATE TABLE %s; INSERT INTO %[1]s VALUES (%[3]d); COMMIT", name, definition, o.number),
		drop:            "DROP TABLE " + name,
		undrop:          "UNDROP TABLE " + name,
		rename:          fmt.Sprintf("ALTER TABLE %s RENAME TO %s", name, other),
		swap:            fmt.Sprintf("BEGIN; DROP TABLE %s; ALTER TABLE %s RENAME TO %[1]s; COMMIT", name, other),
		insert:          fmt.Sprintf("INSERT INTO %s VALUES (%d) RETURNING n, tag", name, o.number),
		query:           "SELECT n, tag FROM " + name,
	}[o.verb]
}

func (o *operation) killed() bool { return errors.Is(o.err, errKilled) }

func (o *operation) code() sqlerr.Code {
	if o.err == nil {
		return ""
	}
	return sqlerr.From(o.err).Code
}

func (o *operation) String() string {
	const clock = "04:05.000"
	return fmt.Sprintf("%s to %s %s: %v %v", o.start.Format(clock), o.end.Format(clock), o.script(), o.rows, o.err)
}

// race runs the clients to the end of their statements, and checks the history.
func race(t *testing.T, c cluster, seed uint64, statements int) {
	var numbers atomic.Int64
	var clients, disturber sync.WaitGroup
	history := make([]*operation, clientCount*statements)
	for client := range clientCount {
		clients.Go(func() {
			chance := rand.New(rand.NewPCG(seed, uint64(client)))
			for i := range statements {
				o := &operation{verb: verbs[chance.IntN(len(verbs))], name: chance.IntN(len(tableNames)), number: int(numbers.Add(1))}
				o.other = (o.name + 1 + chance.IntN(len(tableNames)-1)) % len(tableNames)
				o.start = time.Now()
				o.rows, o.err = c.run(t.Context(), client%serverCount, o.script())
				o.end = time.Now()
				if o.killed() {
					time.Sleep(c.lateness())
					o.end = time.Now()
				}
				history[client*statements+i] = o
			}
		})
	}
	var finished atomic.Bool
	disturber.Go(func() {
		for chance := rand.New(rand.NewPCG(seed, clientCount)); !finished.Load(); {
			c.disturb(chance.IntN(serverCount), chance)
		}
	})
	clients.Wait()
	finished.Store(true)
	disturber.Wait()
	c.calm()
	checkSerialOrder(t, history)
	checkRows(t, history, collectRows(t, c))
}

// row is a value of n, and its table's tag.
type row struct{ n, tag int }

func parseRows(t *testing.T, texts [][]string) []row {
	rows := make([]row, len(texts))
	for i, text := range texts {
		if _, err := fmt.Sscan(text[0]+" "+text[1], &rows[i].n, &rows[i].tag); err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

// collectRows restores every dropped table, and counts the rows that each table had at its end or when it was replaced.
func collectRows(t *testing.T, c cluster) map[row]int {
	must := func(format string, args ...any) [][]string {
		t.Helper()
		script := fmt.Sprintf(format, args...)
		for attempt := 0; ; attempt++ {
			rows, err := c.run(t.Context(), 0, script)
			if err == nil {
				return rows
			}
			// What a killed server left may cost a query one attempt.
			if attempt > 0 || !sqlerr.Is(err, sqlerr.SerializationFailure) {
				t.Fatalf("%s: %v", script, err)
			}
		}
	}
	found, tables := map[row]int{}, 0
	collect := func(name string) {
		tables++
		aside := "aside" + strconv.Itoa(tables)
		must("ALTER TABLE %s RENAME TO %s", name, aside)
		must("INSERT INTO %s VALUES (0)", aside)
		byName := must("SELECT n, tag FROM %s ORDER BY n", aside)
		location := must("SELECT location FROM (DESCRIBE DETAIL %s) d", aside)[0][0]
		if byPath := must("SELECT n, tag FROM delta.`%s` ORDER BY n", location); fmt.Sprint(byPath) != fmt.Sprint(byName) {
			t.Errorf("%s has %v, and its folder %v", name, byName, byPath)
		}
		for _, version := range must("SELECT (version - 1)::text FROM (DESCRIBE HISTORY %s) h WHERE operation LIKE '%%REPLACE%%' AND version > 0", aside) {
			byName = append(byName, must("SELECT n, tag FROM %s VERSION AS OF %s", aside, version[0])...)
		}
		for _, r := range parseRows(t, byName) {
			found[r]++
		}
	}
	for _, table := range must("SHOW TABLES") {
		collect(table[1])
	}
	for _, table := range must(`SELECT "tableName", "tableId" FROM (SHOW TABLES DROPPED) d`) {
		must("UNDROP TABLE WITH ID '%s'", table[1])
		collect(table[0])
	}
	return found
}
