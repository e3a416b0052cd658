package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func TestRefreshReadsOnlyWhatIsNew(t *testing.T) {
	table, store := newTable(t, nil)
	mustCommit(t, table, adding("a1"))
	store.Reset()
	latest(t, table)
	expect(t, "requests when nothing changed", len(store.Requests()), "1")

	mustCommit(t, cold(table), adding("a2"))
	store.Reset()
	expect(t, "files", paths(latest(t, table)), "[a1 a2]")
	expect(t, "requests for one more commit and its checksum", len(store.Requests()), "3")
}

func dropTable(t *testing.T, table *Table) {
	for _, object := range must(objectstore.ListAll(t.Context(), table.Store, table.Root, objectstore.ListOptions{Recursive: true})) {
		check(t, table.Store.Delete(t.Context(), object.Location))
	}
}

func TestReplacedTableIsNoticed(t *testing.T) {
	table, _ := newTable(t, nil)
	stale := mustCommit(t, table, adding("a-old"))
	must(table.AtVersion(t.Context(), 0))
	dropTable(t, table)
	create(t, cold(table), tabledef.Definition{Schema: schema.Schema{column("other", schema.Long)}})
	mustCommit(t, cold(table), adding("a-new"))

	expect(t, "files", paths(latest(t, table)), "[a-new]")
	expect(t, "first column", must(table.AtVersion(t.Context(), 0)).Schema[0].Name, "other")
	if _, err := stale.Commit(t.Context(), Transaction{Actions: adding("a3")}); !errors.Is(err, TableReplaced) {
		t.Errorf("a commit over the old table gave %v", err)
	}
	dropTable(t, table)
	if _, err := table.Latest(t.Context()); !errors.Is(err, ErrNoTable) {
		t.Errorf("a dropped table gave %v", err)
	}
}

func TestCacheGivesNothingOutOfReach(t *testing.T) {
	table, store := newTable(t, nil)
	confined := NewTable(objectstore.Confine(store, objectstore.MemoryRoot().Join("elsewhere")), table.Root, table.cache)
	_, err := confined.Latest(t.Context())
	expectError(t, err, sqlerr.InsufficientPrivilege, "")
}

func TestCacheIsBounded(t *testing.T) {
	table, _ := emptyTable()
	table.cache = NewCache(5 * snapshotOverhead)
	for i := range 20 {
		create(t, table.At(table.Root.Join(fmt.Sprint(i))), tabledef.Definition{Schema: schema.Schema{column("a", schema.Long)}})
	}
	expect(t, "entries", len(table.cache.entries), "4")
}

func TestReplayKeepsTheNewestActionOfEachFile(t *testing.T) {
	table, _ := newTable(t, nil)
	withVector := file("a 1").WithDeletionVector(&action.DeletionVector{StorageType: "i", PathOrInlineDV: "x", Cardinality: 3}, 10)
	mustCommit(t, table, adding("a%201", "b", "c"))
	putLog(t, table, digits(2)+".json", string(must(json.Marshal(action.Line{Add: file("b")}))))
	mustCommit(t, table, action.Actions{Adds: []*action.Add{withVector}, Removes: removing("a 1", "c").Removes})
	mustCommit(t, table, removing("a 1"))
	mustCommit(t, table, adding("c"))
	for name, s := range map[string]*Snapshot{"advanced": latest(t, table), "loaded": latest(t, cold(table))} {
		expect(t, name, fmt.Sprint(paths(s), s.Files.Rows(), len(s.Files.Tombstones())), "[a 1 b c] [10 7 10] 1")
	}
}

func TestStagedActionsMergeIntoOneCommit(t *testing.T) {
	restated := adding("b")
	restated.Adds[0].DataChange = false
	for name, steps := range map[string][]action.Actions{
		"add, remove":         {adding("c", "d"), removing("c", "a")},
		"remove, add":         {removing("a"), adding("a")},
		"remove, add, remove": {removing("a"), adding("a"), removing("a")},
		"restate, remove":     {restated, removing("b")},
	} {
		table, _ := newTable(t, nil)
		staged := mustCommit(t, table, adding("a", "b"))
		var merged action.Actions
		for _, step := range steps {
			staged, merged = must(staged.With(step)), merged.Then(step)
		}
		expect(t, name, paths(mustCommit(t, table, merged)), fmt.Sprint(paths(staged)))
	}
}

func appendCommits(t *testing.T, table *Table, count int) {
	for range count {
		mustCommit(t, table, adding(fmt.Sprintf("a%02d", latest(t, table).Version+1)))
	}
}

func TestBrokenHintsAreIgnored(t *testing.T) {
	table, _ := newTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "2"})
	appendCommits(t, table, 5)
	putLog(t, table, digits(5)+".checkpoint.0000000001.0000000002.parquet", "half of a checkpoint")
	putLog(t, table, digits(5)+".checkpoint.parquet")
	for _, hint := range []string{"", "{", "[]", `{"version":-4}`, `{"version":2}`, `{"version":3}`, `{"version":5}`, `{"version":99}`} {
		putLog(t, table, "_last_checkpoint", hint)
		expect(t, hint, paths(latest(t, cold(table))), "[a01 a02 a03 a04 a05]")
	}
}

func TestCompactionReplacesItsCommits(t *testing.T) {
	table, store := newTable(t, nil)
	appendCommits(t, table, 4)
	var lines []string
	for _, add := range adding("a01", "a02", "a03").Adds {
		lines = append(lines, string(must(json.Marshal(action.Line{Add: add}))))
	}
	putLog(t, table, digits(1)+"."+digits(3)+".compacted.json", lines...)
	store.Reset()
	expect(t, "latest", paths(latest(t, cold(table))), "[a01 a02 a03 a04]")
	expect(t, "files read, with the hint and the checksum", len(store.Requests(storetest.Open)), "5")
	expect(t, "inside the compaction", paths(must(cold(table).AtVersion(t.Context(), 2))), "[a01 a02]")

	mustCommit(t, table, removing("a01"))
	removal := string(must(json.Marshal(action.Line{Remove: file("a01").Remove(true)})))
	putLog(t, table, digits(1)+"."+digits(5)+".compacted.json", append(lines, removal)...)
	expect(t, "with a compaction that is not reconciled", paths(latest(t, cold(table))), "[a02 a03 a04]")
}

func TestDamagedLogsAreRefusedWithTheirCause(t *testing.T) {
	for line, cause := range map[string]string{
		`{"add":{"path":"a"`: "action 1 of log file",
		`{"add":{"size":1}}`: "has no path",
		`{"metaData":{"schemaString":"{\"type\":\"struct\",\"fields\":[]}","partitionColumns":["gone"]}}`: `partition column "gone" is not in the schema`,
		`{"metaData":{"schemaString":"{"}}`: "schema is not valid",
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["catalogManaged"]}}`: "feature catalogManaged is not supported",
	} {
		table, _ := newTable(t, nil)
		putLog(t, table, digits(1)+".json", line)
		if _, err := table.Latest(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

// timedTable has a commit at each of the minutes.
func timedTable(t *testing.T, properties tabledef.Properties, minutes ...int) (*Table, func(minute int) time.Time) {
	start := time.Now().Add(-time.Hour).Truncate(time.Second)
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	table := NewTable(objectstore.Local{}, must(objectstore.Parse(t.TempDir())), nil)
	create(t, table, tabledef.Definition{Schema: schema.Schema{column("id", schema.Long)}, Properties: properties})
	appendCommits(t, table, len(minutes)-1)
	for version, minute := range minutes {
		check(t, os.Chtimes(table.log().CommitFile(int64(version)).Path(), at(minute), at(minute)))
	}
	return table, at
}

func TestTimeTravelFollowsFileTimes(t *testing.T) {
	table, at := timedTable(t, nil, 1, 5, 3, 9)
	for instant, version := range map[time.Time]string{at(1): "0", at(4): "0", at(5): "1", at(5).Add(time.Millisecond): "2", at(9): "3"} {
		expect(t, instant.String(), must(table.AtTime(t.Context(), instant)).Version, version)
	}
	_, err := table.AtTime(t.Context(), at(0))
	expectError(t, err, sqlerr.InvalidParameterValue, "before the earliest")
	_, err = table.AtTime(t.Context(), at(10))
	expectError(t, err, sqlerr.InvalidParameterValue, "after the latest")
	expect(t, "at or before", must(table.AtOrBefore(t.Context(), at(10))).Version, "3")
	_, err = table.AtVersion(t.Context(), 4)
	expectError(t, err, sqlerr.InvalidParameterValue, "does not exist: versions 0 to 3")
}

func TestInCommitTimestampsOverrideFileTimes(t *testing.T) {
	table, at := timedTable(t, nil, 1, 2)
	alter(t, table, func(d *tabledef.Definition) { d.Properties[tabledef.PropInCommitTimestamps] = "true" })
	appendCommits(t, table, 2)
	s := alter(t, table, func(d *tabledef.Definition) {
		d.Properties = tabledef.Properties{tabledef.PropInCommitTimestamps: "true"}
	})
	expect(t, "enabled at", s.Properties()[tabledef.PropTimestampsFromVersion], "2")
	check(t, os.Chtimes(table.log().CommitFile(3).Path(), at(0), at(0)))
	for _, c := range must(s.History(t.Context(), -1)) {
		expect(t, "version at its own time", must(table.AtTime(t.Context(), c.Timestamp)).Version, fmt.Sprint(c.Version))
	}
	expect(t, "before they were enabled", must(table.AtTime(t.Context(), at(30))).Version, "1")
}

func TestCleanupKeepsWhatTheRetentionNeeds(t *testing.T) {
	table, at := timedTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "3"}, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	stale := must(table.AtVersion(t.Context(), 1))
	check(t, latest(t, table).CleanLog(t.Context(), at(5).Add(30*24*time.Hour)))
	for version := int64(3); version <= 9; version++ {
		expect(t, "files", must(cold(table).AtVersion(t.Context(), version)).Files.Len(), fmt.Sprint(version))
	}
	_, err := table.AtVersion(t.Context(), 1)
	expectError(t, err, sqlerr.InvalidParameterValue, "no longer in its log: versions 3 to 9")
	if _, err := stale.Commit(t.Context(), Transaction{Actions: adding("late")}); !errors.Is(err, TableReplaced) {
		t.Errorf("a commit into the cleaned part of the log gave %v", err)
	}
}

func TestCheckpointHoldsTheWholeState(t *testing.T) {
	for _, policy := range []string{"classic", "v2"} {
		table, _ := newTable(t, tabledef.Properties{tabledef.PropCheckpointPolicy: policy, tabledef.PropRowTracking: "true", tabledef.PropCheckpointInterval: "2"})
		actions := adding("a", "b", "c")
		actions.Adds[0].PartitionValues = action.PartitionValues{"p": ""}
		actions.Adds[1] = file("b").WithDeletionVector(&action.DeletionVector{StorageType: "u", PathOrInlineDV: "x", Offset: new(int32(1)), SizeInBytes: 2, Cardinality: 3}, 10)
		actions.AppTransactions = []action.AppTransaction{{AppID: "app", Version: 7}}
		actions.Domains = []action.DomainMetadata{{Domain: "kept", Configuration: "{}"}, {Domain: "gone"}}
		mustCommit(t, table, actions)
		actions = removing("c", "d")
		actions.Removes[1].DeletionTimestamp = 1
		actions.Domains = []action.DomainMetadata{{Domain: "gone", Removed: true}}
		want := describeState(mustCommit(t, table, actions))

		check(t, table.Store.Delete(t.Context(), table.log().CommitFile(0), table.log().CommitFile(1)))
		s := latest(t, cold(table))
		expect(t, policy, describeState(s), want)
		expect(t, "unexpired tombstones", len(s.Files.Tombstones()), "1")
		expect(t, "NULL partition", must(s.Files.Partition("p", time.UTC)).IsNull(0), "true")
	}
}

func TestFailingAnyReadGivesAnErrorOrTheTruth(t *testing.T) {
	table, store := newTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "2"})
	appendCommits(t, table, 3)
	for _, fault := range []storetest.Fault{storetest.Fail, storetest.Truncate} {
		for request := range 8 {
			store.Reset()
			store.Inject(storetest.Nth(request, fault))
			if s, err := cold(table).Latest(t.Context()); err == nil {
				expect(t, "files", paths(s), "[a01 a02 a03]")
			} else if sqlerr.Is(err, sqlerr.DataCorrupted) || errors.Is(err, ErrNoTable) {
				t.Errorf("request %d was blamed on the table: %v", request, err)
			}
		}
	}
}

func FuzzLog(f *testing.F) {
	table, _ := newTable(f, tabledef.Properties{tabledef.PropColumnMapping: "name", tabledef.PropRowTracking: "true"})
	first := string(must(objectstore.Get(f.Context(), table.Store, table.log().CommitFile(0))))
	f.Add(first + `{"add":{"path":"a","partitionValues":{"p":null},"stats":"{\"numRecords\":1,\"minValues\":{\"id\":1e3}}"}}`)
	f.Add(first + `{"remove":{"path":"file:/a%","deletionVector":{"storageType":"i","pathOrInlineDv":"00000","sizeInBytes":9}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		table, _ := emptyTable()
		putLog(t, table, digits(0)+".json", content)
		s, err := table.Latest(t.Context())
		if err != nil {
			if sqlerr.From(err).Code == sqlerr.InternalError {
				t.Fatal(err)
			}
			return
		}
		for _, field := range s.Schema {
			expect(t, "rows of bounds", s.Files.Bounds(field.Name).Min.Len(), fmt.Sprint(len(s.Files.Rows())))
		}
		for _, add := range s.Files.Adds {
			_, _ = s.PartitionOf(add.PartitionValues)
			_, _ = table.ReadDeletionVector(t.Context(), add.DeletionVector)
		}
		s.StatsWriter()
		expect(t, "commits", len(must(s.History(t.Context(), -1))), "1")
	})
}

func BenchmarkOpen(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			table, _ := newTable(b, nil)
			var actions action.Actions
			for i := range count {
				add := file(fmt.Sprintf("%d/part-%032x.snappy.parquet", i%10, uint64(i)*0x9e3779b97f4a7c15))
				add.Stats = fmt.Sprintf(`{"numRecords":10,"minValues":{"id":%d},"maxValues":{"id":%d},"nullCount":{"id":0}}`, 10*i, 10*i+9)
				actions.Adds = append(actions.Adds, add)
			}
			check(b, must(latest(b, table).With(actions)).Checkpoint(b.Context()))
			for b.Loop() {
				expect(b, "files", latest(b, cold(table)).Files.Bounds("id").Min.Len(), fmt.Sprint(count))
			}
		})
	}
}
