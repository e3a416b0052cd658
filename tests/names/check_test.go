package names

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// checkRows finds every acknowledged row once in its table, no refused row anywhere, and no query that missed one.
func checkRows(t *testing.T, history []*operation, found map[row]int) {
	acknowledged, mayExist := map[row]*operation{}, map[int]bool{0: true}
	for _, o := range history {
		mayExist[o.number] = o.err == nil || o.killed()
		switch {
		case o.err != nil:
		case o.verb == insert:
			acknowledged[parseRows(t, o.rows)[0]] = o
		case o.verb == recreate:
			acknowledged[row{o.number, o.number}] = o
		}
	}
	for r, o := range acknowledged {
		if found[r] != 1 {
			t.Errorf("the row is there %d times: %s", found[r], o)
		}
	}
	tables := map[int]int{}
	for r := range found {
		tables[r.n]++
		if r.n != 0 && tables[r.n] > 1 || !mayExist[r.n] {
			t.Errorf("row %d does not belong in table %d", r.n, r.tag)
		}
	}
	for _, o := range history {
		if o.verb != query || len(o.rows) == 0 {
			continue
		}
		seen := parseRows(t, o.rows)
		for r, write := range acknowledged {
			if r.tag == seen[0].tag && write.end.Before(o.start) && !slices.Contains(seen, r) {
				t.Errorf("%s\nmissed %s", o, write)
			}
		}
		if slices.ContainsFunc(seen, func(r row) bool { return r.tag != seen[0].tag || found[r] == 0 }) {
			t.Errorf("a row is not that table's: %s", o)
		}
	}
	if len(acknowledged) == 0 {
		t.Error("no row was acknowledged")
	}
}

// names is all that decides whether a statement fails.
type names struct {
	live    [len(tableNames)]bool
	dropped [len(tableNames)]int
}

// apply returns the names after an operation that runs alone, and its error.
func (n names) apply(o *operation) (names, sqlerr.Code) {
	here, there := n.live[o.name], n.live[o.other]
	switch {
	case o.verb == undrop && n.dropped[o.name] == 0:
		return n, sqlerr.UndefinedTable
	case (o.verb == create || o.verb == undrop) && here:
		return n, sqlerr.DuplicateTable
	case o.verb > replace && o.verb != undrop && !here, o.verb == swap && !there:
		return n, sqlerr.UndefinedTable
	case o.verb == rename && there:
		return n, sqlerr.DuplicateTable
	}
	switch o.verb {
	case create, createIfMissing, replace:
		n.live[o.name] = true
	case recreate:
		n.dropped[o.name]++
	case drop:
		n.live[o.name] = false
		n.dropped[o.name]++
	case undrop:
		n.live[o.name] = true
		n.dropped[o.name]--
	case rename:
		n.live[o.name], n.live[o.other] = false, true
	case swap:
		n.live[o.other] = false
		n.dropped[o.name]++
	}
	return n, ""
}

// possibility is a state, and those of the running operations that have taken effect to reach it.
type possibility struct {
	names
	done uint64
}

// checkSerialOrder looks for an order of the operations, each within its own time, that gives every one its outcome.
func checkSerialOrder(t *testing.T, history []*operation) {
	type event struct {
		at   time.Time
		ends int
		*operation
	}
	var events []event
	for _, o := range history {
		if o.code() != sqlerr.SerializationFailure {
			events = append(events, event{o.start, 0, o}, event{o.end, 1, o})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(a.at.Compare(b.at), a.ends-b.ends) })
	possible := map[possibility]bool{{}: true}
	var running [64]*operation
	for i, e := range events {
		if e.ends == 0 {
			running[slices.Index(running[:], nil)] = e.operation
			continue
		}
		slot := slices.Index(running[:], e.operation)
		possible = finish(explore(possible, running[:]), slot, e.killed())
		running[slot] = nil
		if len(possible) == 0 {
			var before []string
			for _, earlier := range events[max(0, i-30):min(len(events), i+10)] {
				if earlier.ends == 1 {
					before = append(before, earlier.String())
				}
			}
			t.Fatalf("no serial order gives %s\namong\n%s", e.operation, strings.Join(before, "\n"))
		}
	}
}

// explore adds what the running operations can do, in any order.
func explore(possible map[possibility]bool, running []*operation) map[possibility]bool {
	for queue := slices.Collect(maps.Keys(possible)); len(queue) > 0; queue = queue[1:] {
		for slot, o := range running {
			if o == nil || queue[0].done&(1<<slot) != 0 {
				continue
			}
			after, code := queue[0].apply(o)
			next := possibility{after, queue[0].done | 1<<slot}
			if (code == o.code() || o.killed()) && !possible[next] {
				possible[next] = true
				queue = append(queue, next)
			}
		}
	}
	return possible
}

// finish keeps the possibilities in which an operation has taken effect, unless it need not have.
func finish(possible map[possibility]bool, slot int, optional bool) map[possibility]bool {
	remaining := map[possibility]bool{}
	for p := range possible {
		if optional || p.done&(1<<slot) != 0 {
			remaining[possibility{p.names, p.done &^ (1 << slot)}] = true
		}
	}
	return remaining
}
