package delta

import (
	"strings"
	"testing"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

func expectInCommit(t *testing.T, table *Table, version int64, parts ...string) {
	t.Helper()
	text := logText(t, table, commitName(version))
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("commit %d lacks %s: %s", version, part, text)
		}
	}
}

func removalOfAll(s *Snapshot) (removal action.Actions) {
	for _, add := range s.Files.Adds {
		removal.Removes = append(removal.Removes, add.Remove(true))
	}
	return removal
}

func TestUnknownMembersOfActionsAreWrittenBack(t *testing.T) {
	table := foreignTable(t, `{"name":"a","type":"long"}`, "")
	putLog(t, table, commitName(1),
		`{"protocol":{"minReaderVersion":1,"minWriterVersion":2,"hint":[1]}}`,
		`{"add":{"path":"plain","size":1,"dataChange":true}}`,
		`{"future":{"x":1}}`,
		`{"add":{"later":{"n":1e400},"path":"a","size":1,"dataChange":true}}`,
		`{"add":{"path":"b","size":1,"dataChange":true,"tags":{"blank":"","gone":null}}}`)
	earlier := latest(t, table)
	const tags = `"tags":{"blank":"","gone":null}`
	emptied := mustCommit(t, table, removalOfAll(earlier))
	expectInCommit(t, table, 2, tags)

	mustCommit(t, table, must(emptied.Restore(t.Context(), earlier)))
	expectInCommit(t, table, 3, tags, `"later":{"n":1e400}}}`)
	expect(t, "files", latest(t, cold(table)).Files.Len(), "3")

	alter(t, table, func(d *tabledef.Definition) { d.Properties[tabledef.PropDeletionVectors] = "true" })
	expectInCommit(t, table, 4, `"deletionVectors"`, `"hint":[1]}}`)

	check(t, latest(t, table).Checkpoint(t.Context()))
	mustCommit(t, table, removalOfAll(latest(t, cold(table))))
	expectInCommit(t, table, 5, tags)
}

func TestAnUnknownMemberHidesNoDamage(t *testing.T) {
	table := foreignTable(t, `{"name":"a","type":"long"}`, "")
	putLog(t, table, commitName(1), `{"add":{"later":1,"path":"a","size":"large"}}`)
	_, err := table.Latest(t.Context())
	expectError(t, err, sqlerr.DataCorrupted, "size")
}
