package transactions

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// setup is the transaction that made the tables.
const setup = 0

const (
	// standingRows are in the tables a and b from the start, and stay.
	standingRows = 3
	// freshIDs and a transaction's number make an id that nobody else inserts.
	freshIDs = 100
	// catalogPadding is a number of commits that brings the catalog near to its first checkpoint.
	catalogPadding = 15
	// lastRead stands, in a statement, for the list that the one before it returned.
	lastRead = "{list}"
)

var (
	// doomed is a parent that one transaction may delete.
	doomed = key{"a", 9}
	// contested are keys that several transactions may insert.
	contested = []key{{"a", 5}, {"b", 5}}
	// replaced is the only row of a table that is dropped and made again.
	replaced = key{"c", 1}
)

// layout is how the tables are declared.
type layout struct {
	keys, vectors, checkpoints bool
	// onDelete is the action of b's reference to a, if there are keys.
	onDelete string
	// ddl adds the table c.
	ddl bool
}

func (l layout) initialRows() []key {
	rows := []key{doomed}
	for id := 1; id <= standingRows; id++ {
		rows = append(rows, key{"a", id}, key{"b", id})
	}
	if l.ddl {
		rows = append(rows, replaced)
	}
	return rows
}

func (l layout) tables() []string {
	if l.ddl {
		return []string{"a", "b", "c"}
	}
	return []string{"a", "b"}
}

func (l layout) scripts() []string {
	properties := fmt.Sprintf("'delta.enableDeletionVectors' = '%t'", l.vectors)
	if l.checkpoints {
		properties += ", 'delta.checkpointInterval' = '3'"
	}
	var scripts, statements []string
	for i := 0; l.checkpoints && i < catalogPadding; i++ {
		scripts = append(scripts, fmt.Sprint("CREATE SCHEMA padding", i))
	}
	for _, table := range l.tables() {
		var primary, foreign string
		if l.keys {
			primary = "PRIMARY KEY"
		}
		if l.keys && table == "b" {
			foreign = "REFERENCES a ON DELETE " + l.onDelete
		}
		var values []string
		for _, k := range l.initialRows() {
			if k.table == table {
				values = append(values, fmt.Sprintf("(%d, '%d')", k.id, setup))
			}
		}
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s (id int %s, list text, parent int %s, spare int) TBLPROPERTIES (%s)", table, primary, foreign, properties),
			fmt.Sprintf("INSERT INTO %s (id, list) VALUES %s", table, strings.Join(values, ", ")))
	}
	return append(scripts, strings.Join(statements, ";"))
}

// step is one statement, and what it means if it succeeds.
type step struct {
	sql    string
	reads  scope
	writes []key
	// tag, if set, is what the server must answer.
	tag string
	// refusal is an error that the data may cause.
	refusal sqlerr.Code
}

// plan is a transaction that a client will try.
type plan struct {
	number int
	level  level
	steps  []step
	// block puts BEGIN and COMMIT around the steps. Without it they come as in one message.
	block, rollsBack, deletes bool
	// timeout, if set, is when the client cancels each statement.
	timeout time.Duration
	// grown are the rows that it writes.
	grown []key
}

// author draws the transactions of one seed.
type author struct {
	layout
	chance  *rand.Rand
	levels  []level
	last    int
	deleted bool
	retyped bool
	// created are the tables that some transaction tries to make.
	created []string
}

func oneOf[T any](chance *rand.Rand, choices ...T) T { return choices[chance.IntN(len(choices))] }

func (a *author) newPlan() *plan {
	a.last++
	return &plan{number: a.last, level: oneOf(a.chance, a.levels...), block: a.chance.IntN(3) > 0}
}

func (p *plan) add(s step) {
	p.steps = append(p.steps, s)
	p.grown = append(p.grown, s.writes...)
}

func (a *author) table() string { return oneOf(a.chance, "a", "b") }

// standingRow is one that the plan has not written, since a transaction appends to a list only once.
func (a *author) standingRow(p *plan, table string) key {
	for {
		if k := (key{table, 1 + a.chance.IntN(standingRows)}); !slices.Contains(p.grown, k) {
			return k
		}
	}
}

// writer draws a transaction for a server that may write.
func (a *author) writer() *plan {
	kinds := []func(*plan){a.transfer, a.transfer, a.transfer, a.single, a.single, a.skew, a.skew, a.insert, a.optimize, a.undone}
	if a.keys {
		kinds = append(kinds, a.contest, a.contest, a.contest, a.adopt, a.adopt, a.deleteParent, a.deleteParent)
	}
	if a.ddl {
		kinds = append(kinds, a.create, a.alter, a.alter, a.replace, a.useReplaced, a.useReplaced)
	}
	p := a.newPlan()
	oneOf(a.chance, kinds...)(p)
	if len(p.grown) > 0 && a.chance.IntN(6) == 0 {
		p.add(query(scope{tables: []string{"a", "b"}}))
	}
	if a.chance.IntN(12) == 0 {
		p.timeout = time.Duration(10+a.chance.IntN(60)) * time.Millisecond
	}
	return p
}

// reader draws a transaction that only reads.
func (a *author) reader() *plan {
	p := a.newPlan()
	if a.chance.IntN(8) == 0 {
		p.level = byPath
		p.block = false
		p.add(queryByPath(a.table()))
		return p
	}
	tables := a.tables()
	a.chance.Shuffle(len(tables), func(i, j int) { tables[i], tables[j] = tables[j], tables[i] })
	if a.chance.IntN(2) == 0 {
		p.add(query(scope{tables: tables}))
	} else {
		for _, table := range tables {
			p.add(query(scope{tables: []string{table}}))
		}
	}
	if len(a.created) > 0 {
		p.add(queryCreated(oneOf(a.chance, a.created...)))
	}
	return p
}

func selection(table string) string { return "'" + table + "', id, list, parent" }

func query(s scope) step {
	var selects []string
	for _, table := range s.tables {
		selects = append(selects, "SELECT "+selection(table)+" FROM "+table)
	}
	sql := strings.Join(selects, " UNION ALL ")
	if s.id != 0 {
		sql += fmt.Sprintf(" WHERE id = %d", s.id)
	}
	if s.locked {
		sql += " FOR UPDATE"
	}
	return step{sql: sql, reads: s}
}

func queryByPath(table string) step {
	sql := fmt.Sprintf(`SELECT %s FROM delta."memory://%s"`, selection(table), table)
	return step{sql: sql, reads: scope{tables: []string{table}}}
}

func queryCreated(table string) step {
	s := query(scope{tables: []string{table}})
	s.refusal = sqlerr.UndefinedTable
	return s
}

func (k key) scope(locked bool) scope { return scope{[]string{k.table}, k.id, locked} }

func (p *plan) update(k key) step {
	sql := fmt.Sprintf("UPDATE %s SET list = list || ' %d' WHERE id = %d", k.table, p.number, k.id)
	return step{sql: sql, writes: []key{k}, tag: "UPDATE 1"}
}

func (p *plan) insert(k key, list, parent string) step {
	sql := fmt.Sprintf("INSERT INTO %s (id, list, parent) VALUES (%d, '%s %d', %s)", k.table, k.id, list, p.number, parent)
	return step{sql: sql, writes: []key{k}, tag: "INSERT 0 1"}
}

// grow appends to a standing row in one of the ways that a program may.
func (a *author) grow(p *plan, table string) {
	k := a.standingRow(p, table)
	update := p.update(k)
	switch a.chance.IntN(10) {
	case 0:
		update.sql += " RETURNING " + selection(table)
		update.reads = k.scope(false)
	case 1:
		update.sql = fmt.Sprintf("MERGE INTO %s t USING (VALUES (%d)) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET list = list || ' %d'", table, k.id, p.number)
		update.tag = "MERGE 1"
	case 2, 3:
		// READ COMMITTED allows a lost update, unless the row is locked.
		p.add(query(k.scope(p.level == readCommitted)))
		update.sql = fmt.Sprintf("UPDATE %s SET list = '%s %d' WHERE id = %d", table, lastRead, p.number, k.id)
	case 4:
		p.add(step{sql: fmt.Sprintf("DELETE FROM %s WHERE id = %d RETURNING %s", table, k.id, selection(table)), reads: k.scope(true), tag: "DELETE 1"})
		update = p.insert(k, lastRead, "NULL")
	}
	p.add(update)
}

func (a *author) transfer(p *plan) {
	for _, table := range oneOf(a.chance, []string{"a", "b"}, []string{"b", "a"}) {
		a.grow(p, table)
	}
}

func (a *author) single(p *plan) {
	table := a.table()
	for range oneOf(a.chance, 1, 1, 2) {
		a.grow(p, table)
	}
}

// skew writes one row on the strength of others.
func (a *author) skew(p *plan) {
	k := a.standingRow(p, a.table())
	p.add(query(oneOf(a.chance, k.scope(false), k.scope(true), scope{tables: []string{k.table}})))
	a.grow(p, a.table())
}

func (a *author) insert(p *plan) {
	for _, table := range oneOf(a.chance, []string{"a"}, []string{"b"}, []string{"b", "a"}) {
		p.add(p.insert(key{table, freshIDs + p.number}, "", "NULL"))
	}
}

func (a *author) optimize(p *plan) {
	p.block = false
	p.add(step{sql: "OPTIMIZE " + a.table() + oneOf(a.chance, "", " ZORDER BY (id)")})
}

// undone takes back all of its work, or a part.
func (a *author) undone(p *plan) {
	p.block = true
	if a.chance.IntN(3) == 0 {
		p.rollsBack = true
		a.transfer(p)
		return
	}
	a.grow(p, a.table())
	p.add(step{sql: "SAVEPOINT s"})
	p.add(step{sql: p.update(a.standingRow(p, a.table())).sql})
	p.add(step{sql: "ROLLBACK TO s"})
}

func (a *author) contest(p *plan) {
	k := oneOf(a.chance, contested...)
	s := p.insert(k, "", "NULL")
	if a.chance.IntN(2) == 0 {
		s.sql += fmt.Sprintf(" ON CONFLICT (id) DO UPDATE SET list = %s.list || excluded.list", k.table)
	} else {
		s.refusal = sqlerr.UniqueViolation
	}
	p.add(s)
	if a.chance.IntN(3) == 0 {
		a.grow(p, a.table())
	}
}

// adopt inserts a child of a parent that may be going, or coming.
func (a *author) adopt(p *plan) {
	s := p.insert(key{"b", freshIDs + p.number}, "", fmt.Sprint(oneOf(a.chance, doomed, doomed, contested[0]).id))
	s.refusal = sqlerr.ForeignKeyViolation
	p.add(s)
}

func (a *author) deleteParent(p *plan) {
	if a.deleted {
		a.adopt(p)
		return
	}
	a.deleted = true
	p.deletes = true
	p.add(step{sql: fmt.Sprintf("DELETE FROM a WHERE id = %d", doomed.id), writes: []key{doomed}, tag: "DELETE 1", refusal: sqlerr.ForeignKeyViolation})
}

func (a *author) create(p *plan) {
	table := fmt.Sprint("made", p.number)
	a.created = append(a.created, table)
	p.add(step{sql: fmt.Sprintf("CREATE TABLE %s AS SELECT 1 AS id, '%d' AS list, NULL::int AS parent", table, p.number), writes: []key{{table, 1}}})
	a.grow(p, a.table())
}

func (a *author) alter(p *plan) {
	change := fmt.Sprintf("ADD COLUMN added%d int", p.number)
	if a.chance.IntN(3) == 0 {
		change = "ALTER COLUMN spare TYPE text USING spare::text"
		a.retyped = true
	}
	p.add(step{sql: "ALTER TABLE " + a.table() + " " + change})
	a.grow(p, a.table())
}

// replace appends by building the table anew.
func (a *author) replace(p *plan) {
	p.block = true
	p.add(step{sql: "LOCK TABLE c"})
	p.add(step{sql: fmt.Sprintf("CREATE TABLE next%d AS SELECT id, list || ' %[1]d' AS list, parent FROM c", p.number)})
	p.add(step{sql: "DROP TABLE c"})
	p.add(step{sql: fmt.Sprintf("ALTER TABLE next%d RENAME TO c", p.number), writes: []key{replaced}})
	a.grow(p, a.table())
}

func (a *author) useReplaced(p *plan) {
	p.add(p.update(replaced))
	if a.chance.IntN(2) == 0 {
		a.grow(p, a.table())
	}
}
