package transactions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

type level string

const (
	readCommitted  level = "READ COMMITTED"
	repeatableRead level = "REPEATABLE READ"
	serializable   level = "SERIALIZABLE"
	// byPath is another engine's, which is promised only that each version of a table is a committed one.
	byPath level = "by path"
)

type outcome int

const (
	aborted outcome = iota
	acknowledged
	// unknown follows 08007, or a crash during the commit.
	unknown
)

// key names a row.
type key struct {
	table string
	id    int
}

func (k key) String() string { return fmt.Sprintf("%s/%d", k.table, k.id) }

// list has the numbers of the transactions that wrote a row, in order. A row that is not there has none.
type list []int

type row struct {
	key
	list list
	// parent is the row of the table a that this one refers to, or 0.
	parent int
}

// scope is what a statement reads: some tables whole, or one row.
type scope struct {
	tables []string
	id     int
	locked bool
}

func (s scope) covers(k key) bool {
	return slices.Contains(s.tables, k.table) && (s.id == 0 || s.id == k.id)
}

// moment orders what the clients do.
type moment int64

// read is the answer to one statement.
type read struct {
	scope
	began moment
	rows  []row
	// own are the rows that the transaction had written by then.
	own []key
}

// transaction is what a client did and was told.
type transaction struct {
	number                   int
	level                    level
	began, committing, ended moment
	reads                    []read
	writes                   []key
	// deletes says that its write to the doomed row removes it.
	deletes bool
	outcome outcome
}

func (t *transaction) String() string { return "T" + strconv.Itoa(t.number) }

// history is safe for concurrent use while it is being made.
type history struct {
	clock atomic.Int64

	mu           sync.Mutex
	transactions []*transaction
	anomalies    []anomaly
	events       []event
}

type event struct {
	at     time.Time
	format string
	args   []any
}

func (h *history) now() moment { return moment(h.clock.Add(1)) }

func (h *history) begin(number int, level level) *transaction {
	t := &transaction{number: number, level: level, began: h.now()}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.transactions = append(h.transactions, t)
	return t
}

func (h *history) note(format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, event{time.Now(), format, args})
}

func (h *history) report(kind anomalyKind, format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.anomalies = append(h.anomalies, anomaly{kind, fmt.Sprintf(format, args...)})
}

func (h *history) lines() []string {
	lines := make([]string, len(h.events))
	for i, e := range h.events {
		lines[i] = simtest.Clock(e.at) + " " + fmt.Sprintf(e.format, e.args...)
	}
	return lines
}

// parseRows reads lines of a table's name, an id, a list and a parent.
func parseRows(lines [][]string) []row {
	rows := make([]row, len(lines))
	for i, line := range lines {
		rows[i].key = key{line[0], number(line[1])}
		for text := range strings.FieldsSeq(line[2]) {
			rows[i].list = append(rows[i].list, number(text))
		}
		if line[3] != "" {
			rows[i].parent = number(line[3])
		}
	}
	return rows
}

// number turns garbage into a number that nobody writes.
func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}

func (l list) String() string { return strings.Trim(fmt.Sprint([]int(l)), "[]") }
