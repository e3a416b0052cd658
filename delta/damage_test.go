package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func logText(t *testing.T, table *Table, name string) string {
	return string(must(objectstore.Get(t.Context(), table.Store, table.logFolder.Join(name))))
}

func commitName(version int64) string { return digits(version) + ".json" }

// expectEveryCutRefused cuts the last commit at each line's end, for a reader that had it and for a new one.
func expectEveryCutRefused(t *testing.T, table *Table) {
	t.Helper()
	name := commitName(latest(t, table).Version)
	lines := strings.Split(strings.TrimSpace(logText(t, table, name)), "\n")
	for kept := range lines {
		putLog(t, table, name, lines[:kept]...)
		for _, reader := range []*Table{table, cold(table)} {
			_, err := reader.Latest(t.Context())
			expectError(t, err, sqlerr.DataCorrupted, "is damaged")
		}
	}
}

func TestOurCutCommitIsRefusedWithoutItsChecksum(t *testing.T) {
	table, store := newTable(t, nil)
	mustCommit(t, table, adding("a", "b"))
	mustCommit(t, table, removing("a").Then(adding("c", "d")))
	check(t, store.Delete(t.Context(), table.log().ChecksumFile(2)))
	expect(t, "files without a checksum", paths(latest(t, cold(table))), "[b c d]")
	expectEveryCutRefused(t, table)
	expect(t, "the version before", paths(must(table.AtVersion(t.Context(), 1))), "[a b]")
}

func TestOthersCutCommitIsRefusedByItsChecksum(t *testing.T) {
	for name, change := range map[string]func(*Snapshot) action.Actions{
		"files": func(*Snapshot) action.Actions { return adding("a", "b") },
		"protocol": func(s *Snapshot) action.Actions {
			return action.Actions{Protocol: new(s.Protocol.With(tabledef.FeatureDeletionVectors))}
		},
		"metadata": func(s *Snapshot) action.Actions {
			d := s.Definition()
			d.Properties["owner"] = "ana"
			return must(s.Alter(d))
		},
	} {
		t.Run(name, func(t *testing.T) {
			table, _ := newTable(t, nil)
			mustCommit(t, table, change(latest(t, table)))
			putLog(t, table, commitName(1), strings.Replace(logText(t, table, commitName(1)), logfile.TagActionCount, "other", 1))
			expectEveryCutRefused(t, table)

			putLog(t, table, commitName(2), `{"commitInfo":{}}`)
			_, err := cold(table).Latest(t.Context())
			expectError(t, err, sqlerr.DataCorrupted, "version 1 does not match its checksum")
		})
	}
}

func TestCommitThatItsChecksumOutlivesIsMissed(t *testing.T) {
	table, store := newTable(t, nil)
	appendCommits(t, table, 2)
	check(t, store.Delete(t.Context(), table.log().CommitFile(2)))
	_, err := table.Latest(t.Context())
	expectError(t, err, sqlerr.DataCorrupted, "commit 2 is missing")
	check(t, store.Delete(t.Context(), table.log().ChecksumFile(2)))
	expect(t, "files", paths(latest(t, table)), "[a01]")
}

func TestChecksumCountsWhatWinnersDid(t *testing.T) {
	table, _ := newTable(t, nil)
	read := mustCommit(t, table, adding("a", "b"))
	mustCommit(t, table, adding("c"))
	for i, winner := range []action.Actions{{}, adding("b"), removing("a", "never")} {
		var lines strings.Builder
		check(t, action.WriteCommit(&lines, json.RawMessage("{}"), winner))
		putLog(t, table, commitName(latest(t, table).Version+1), lines.String())
		version := must(read.Commit(t.Context(), Transaction{Actions: adding(fmt.Sprint("d", i))})).Version
		sum := must(table.readChecksum(t.Context(), version))
		s := latest(t, cold(table))
		expect(t, "files and bytes", fmt.Sprint(*sum.NumFiles, *sum.TableSizeBytes), fmt.Sprint(s.Files.Len(), s.Files.Bytes()))
	}
}

func TestUnsoundChecksumsAreNoDamage(t *testing.T) {
	other, _ := newTable(t, nil)
	mustCommit(t, other, adding("x", "y"))
	name := digits(1) + ".crc"
	for _, content := range []string{"", `{"numFiles":`, "{}", logText(t, other, name)} {
		table, _ := newTable(t, nil)
		putLog(t, table, name, content)
		expect(t, content, paths(mustCommit(t, table, adding("a"))), "[a]")
		if strings.Contains(logText(t, table, name), latest(t, other).Metadata.ID) {
			t.Error("a dropped table's checksum was left for this one's version")
		}
	}
}

func TestFailedChecksumLeavesTheCommit(t *testing.T) {
	table, store := newTable(t, nil)
	store.Inject(func(r storetest.Request) storetest.Fault {
		if r.Op == storetest.PutHint {
			return storetest.Fail
		}
		return storetest.None
	})
	expect(t, "files", paths(mustCommit(t, table, adding("a"))), "[a]")
}

func TestDamagedCheckpointIsReplayedAround(t *testing.T) {
	table, store := newTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "2"})
	appendCommits(t, table, 5)
	warnings := 0
	reader := func() *Table {
		fresh := cold(table)
		fresh.Client.Warn = func(*sqlerr.Error) { warnings++ }
		return fresh
	}
	for _, version := range []int64{4, 2} {
		name := digits(version) + ".checkpoint.parquet"
		sound := logText(t, table, name)
		for _, damaged := range []string{sound[:len(sound)/2], sound[:3], "PAR1" + strings.Repeat("x", 100) + sound[104:]} {
			putLog(t, table, name, damaged)
			warnings = 0
			expect(t, "files and warnings", fmt.Sprint(paths(latest(t, reader())), warnings), "[a01 a02 a03 a04 a05] 1")
		}
	}
	if err := latest(t, table).CleanLog(t.Context(), time.Now().Add(31*24*time.Hour)); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Errorf("cleaning up to a damaged checkpoint gave %v", err)
	}
	warm := reader()
	mustCommit(t, warm, adding("b"))
	warnings = 0
	expect(t, "version and warnings after the next checkpoint", fmt.Sprint(latest(t, warm).Version, warnings), "6 0")

	check(t, store.Delete(t.Context(), table.log().CommitFile(0)))
	_, err := reader().AtVersion(t.Context(), 5)
	expectError(t, err, sqlerr.DataCorrupted, "checkpoint.parquet")
}

func TestCleanupTakesChecksumsToo(t *testing.T) {
	table, at := timedTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "2", "delta.checkpointRetentionDuration": "40 days"}, 0, 1, 2, 3)
	hadoops := "." + commitName(1) + ".crc"
	putLog(t, table, hadoops, "crc")
	exists := func(name string) bool {
		_, err := table.Store.Stat(t.Context(), table.logFolder.Join(name))
		return !errors.Is(err, objectstore.ErrNotFound)
	}
	for days, want := range []string{30: "true true true", 41: "false false true"} {
		if want != "" {
			check(t, latest(t, table).CleanLog(t.Context(), at(3).Add(time.Duration(days)*24*time.Hour)))
			expect(t, "files left", fmt.Sprint(exists(hadoops), exists(digits(1)+".crc"), exists(digits(2)+".crc")), want)
		}
	}
	putLog(t, table, "._last_checkpoint.crc", "crc")
	appendCommits(t, table, 1)
	expect(t, "Hadoop's checksum of the hint", exists("._last_checkpoint.crc"), "false")
}

func TestCheckpointWithADamagedColumnNameIsReplayedAround(t *testing.T) {
	table, _ := newTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "1", tabledef.PropDeletionVectors: "true"})
	actions := adding("a", "b")
	actions.Adds[1] = file("b").WithDeletionVector(&action.DeletionVector{StorageType: "u", PathOrInlineDV: "x", Offset: new(int32(1)), SizeInBytes: 2, Cardinality: 3}, 10)
	actions.AppTransactions = []action.AppTransaction{{AppID: "app", Version: 7}}
	want := describeState(mustCommit(t, table, actions))
	name := digits(1) + ".checkpoint.parquet"
	sound := logText(t, table, name)
	for _, column := range []string{"partitionValues", "deletionVector\x15", "configuration", "appId"} {
		putLog(t, table, name, strings.Replace(sound, column, "x"+column[1:], 1))
		s := latest(t, cold(table))
		expect(t, column, fmt.Sprint(s.detour != nil, " ", describeState(s)), "true "+want)
	}
}
