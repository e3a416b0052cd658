package transactions

import (
	"slices"
	"strings"
	"testing"
)

// handmade reads a history of the rows a/1, a/2, b/1 and b/2, which start as [0]. Its transactions all overlap.
//
// Each line is a transaction, numbered from 1, and commas part its steps: "a/1" writes, "a/1=0 2" reads, "!a/1=0" reads
// with a lock, "&" joins the rows of one read, and "abort" and "unknown" are outcomes. The last line is the last read.
func handmade(level level, lines ...string) []anomaly {
	parseKey := func(text string) key {
		table, id, _ := strings.Cut(text, "/")
		return key{table, number(id)}
	}
	parseRead := func(text string) read {
		text, locked := strings.CutPrefix(text, "!")
		r := read{scope: scope{locked: locked}, began: 2}
		for part := range strings.SplitSeq(text, " & ") {
			name, values, _ := strings.Cut(part, "=")
			k := parseKey(name)
			r.tables = append(r.tables, k.table)
			r.id = k.id
			r.rows = append(r.rows, row{key: k, list: parseRows([][]string{{"", "", values, ""}})[0].list})
		}
		return r
	}
	h := &history{}
	made := &transaction{level: readCommitted, outcome: acknowledged, ended: 1, writes: []key{{"a", 1}, {"a", 2}, {"b", 1}, {"b", 2}}}
	h.transactions = []*transaction{made}
	for i, line := range lines[:len(lines)-1] {
		t := &transaction{number: i + 1, level: level, outcome: acknowledged, began: 2, committing: 3, ended: 4}
		for text := range strings.SplitSeq(line, ", ") {
			switch {
			case text == "abort":
				t.outcome = aborted
			case text == "unknown":
				t.outcome = unknown
			case strings.Contains(text, "="):
				r := parseRead(text)
				r.own = slices.Clip(t.writes)
				t.reads = append(t.reads, r)
			default:
				t.writes = append(t.writes, parseKey(text))
			}
		}
		h.transactions = append(h.transactions, t)
	}
	last := parseRead(lines[len(lines)-1])
	last.scope = scope{tables: []string{"a", "b"}}
	for _, k := range made.writes {
		if !slices.ContainsFunc(last.rows, func(r row) bool { return r.key == k }) {
			last.rows = append(last.rows, row{key: k, list: list{setup}})
		}
	}
	h.transactions = append(h.transactions, &transaction{number: len(lines), level: readCommitted, reads: []read{last}})
	check(h, last)
	return h.anomalies
}

func TestCheckerKnowsTheAnomalies(t *testing.T) {
	levels := []level{readCommitted, repeatableRead, serializable}
	const never level = ""
	examples := []struct {
		name          string
		forbiddenFrom level
		kind          anomalyKind
		lines         []string
	}{
		{"serial", never, "", []string{"a/1=0, a/1, b/1", "a/1=0 1, b/1=0 1, b/1, b/1=0 1 2", "a/1=0 1 & b/1=0 1 2"}},
		{"unknown outcomes", never, "", []string{"a/1, b/1, unknown", "a/2, b/2, unknown", "a/1=0 1 & b/1=0 1"}},
		{"lost write", readCommitted, lost, []string{"a/1", "a/1", "a/1=0 2"}},
		{"half of an unknown", readCommitted, lost, []string{"a/1, b/1, unknown", "a/1=0 1"}},
		{"seen, and then gone", readCommitted, lost, []string{"a/1, unknown", "a/1=0 1", "a/1=0"}},
		{"applied twice", readCommitted, duplicated, []string{"a/1", "a/1=0 1 1"}},
		{"dirty read", readCommitted, abortedSeen, []string{"a/1, abort", "a/1=0 1", "a/1=0"}},
		{"own write unseen", readCommitted, ownUnseen, []string{"a/1, a/1=0", "a/1=0 1"}},
		{"half seen", readCommitted, halfSeen, []string{"a/1, b/1", "a/1=0 1 & b/1=0", "a/1=0 1 & b/1=0 1"}},
		{"write cycle", readCommitted, noOrder, []string{"a/1, b/1", "a/1, b/1", "a/1=0 1 2 & b/1=0 2 1"}},
		{"circular flow", readCommitted, noOrder, []string{"a/1, b/1=0 2", "b/1, a/1=0 1", "a/1=0 1 & b/1=0 2"}},
		{"broken lock", readCommitted, noOrder, []string{"!a/1=0, a/1", "a/1", "a/1=0 2 1"}},
		{"effect without cause", readCommitted, noOrder, []string{"a/1", "a/1=0 1, b/1", "a/1=0 & b/1=0 2", "a/1=0 1 & b/1=0 2"}},
		{"lost update", repeatableRead, noOrder, []string{"a/1=0, a/1", "a/1=0, a/1", "a/1=0 1 2"}},
		{"read skew", repeatableRead, noOrder, []string{"a/1, b/1", "a/1=0, b/1=0 1", "a/1=0 1 & b/1=0 1"}},
		{"write skew", serializable, noOrder, []string{"a/1=0, b/1", "b/1=0, a/1", "a/1=0 2 & b/1=0 1"}},
		{"long fork", serializable, noOrder, []string{"a/1", "b/1", "b/1=0, a/1=0 1", "a/1=0, b/1=0 2", "a/1=0 1 & b/1=0 2"}},
		{"long fork in one table", repeatableRead, noOrder, []string{"a/1", "a/2", "a/2=0, a/1=0 1", "a/1=0, a/2=0 2", "a/1=0 1 & a/2=0 2"}},
	}
	for _, example := range examples {
		forbidden := false
		for _, level := range levels {
			forbidden = forbidden || level == example.forbiddenFrom
			found := handmade(level, example.lines...)
			if forbidden && !slices.ContainsFunc(found, func(a anomaly) bool { return a.kind == example.kind }) || !forbidden && len(found) > 0 {
				t.Errorf("%s under %s: %v", example.name, level, found)
			}
		}
	}
}
