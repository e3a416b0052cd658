package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func compacting(from, to string) Transaction {
	a := removing(from).Then(adding(to))
	a.Removes[0].DataChange, a.Adds[0].DataChange = false, false
	return Transaction{Actions: a, Reads: readingPartition(from[:1], from)}
}

func readingPartition(p string, files ...string) Reads {
	return Reads{Files: adding(files...).Adds, Predicates: []func(*Files) (bool, error){func(added *Files) (bool, error) {
		return slices.ContainsFunc(added.Adds, func(a *action.Add) bool { return a.PartitionValues["p"] == p }), nil
	}}}
}

func TestConflictRules(t *testing.T) {
	template, _ := newTable(t, nil)
	metadata, base := latest(t, template).Metadata, latest(t, template).Protocol
	upgrade := Transaction{Actions: action.Actions{Protocol: new(base.With(tabledef.FeatureDeletionVectors))}}
	appendA := Transaction{Actions: adding("a2")}
	deleteA := Transaction{Actions: removing("a1"), Reads: readingPartition("a", "a1")}
	copyA := Transaction{Actions: adding("b9"), Reads: readingPartition("a", "a1")}
	app := Transaction{Actions: action.Actions{AppTransactions: []action.AppTransaction{{AppID: "app"}}}}
	domain := Transaction{Actions: action.Actions{Domains: []action.DomainMetadata{{Domain: "d"}}}}
	for name, c := range map[string]struct {
		isolation     string
		winner, loser Transaction
		want          Conflict
	}{
		"two appends":                  {"", appendA, Transaction{Actions: adding("a3")}, ""},
		"append after delete":          {"", deleteA, appendA, ""},
		"delete after append":          {"", appendA, deleteA, ConcurrentAppend},
		"the same, write-serializable": {tabledef.WriteSerializable, appendA, deleteA, ""},
		"after an append that read":    {tabledef.WriteSerializable, Transaction{Actions: adding("a2"), Reads: copyA.Reads}, deleteA, ConcurrentAppend},
		"append to another partition":  {"", Transaction{Actions: adding("b2")}, deleteA, ""},
		"whole table read":             {"", appendA, Transaction{Actions: adding("b2"), Reads: Reads{WholeTable: true}}, ConcurrentAppend},
		"compaction after append":      {"", appendA, compacting("a1", "a5"), ""},
		"append after compaction":      {"", compacting("a1", "a5"), appendA, ""},
		"read of a compacted file":     {"", compacting("a1", "a5"), copyA, ""},
		"two removes":                  {"", deleteA, Transaction{Actions: removing("a1")}, ConcurrentDeleteDelete},
		"metadata":                     {"", Transaction{Actions: action.Actions{Metadata: metadata}}, appendA, MetadataChanged},
		"protocol upgrade":             {"", upgrade, appendA, ""},
		"two protocols":                {"", upgrade, upgrade, ProtocolChanged},
		"dropped feature":              {"", Transaction{Actions: action.Actions{Protocol: &tabledef.Protocol{MinReaderVersion: 1, MinWriterVersion: 1}}}, appendA, ProtocolChanged},
		"application":                  {"", app, app, ConcurrentTransaction},
		"domain":                       {"", domain, domain, ConcurrentTransaction},
	} {
		table, _ := newTable(t, tabledef.Properties{tabledef.PropIsolationLevel: cmp.Or(c.isolation, tabledef.Serializable)})
		read := mustCommit(t, table, adding("a1", "b1"))
		must(read.Commit(t.Context(), c.winner))
		committed, err := read.Commit(t.Context(), c.loser)
		got, _ := errors.AsType[Conflict](err)
		if got != c.want || c.want == "" && committed.Version != 3 || c.want != "" && !sqlerr.Is(err, sqlerr.SerializationFailure) {
			t.Errorf("%s: version %d, %v", name, committed.Version, err)
		}
	}
}

func TestSecondCreateLoses(t *testing.T) {
	table, _ := newTable(t, nil)
	actions := must(table.Empty().Create(tabledef.Definition{Schema: schema.Schema{column("a", schema.Long)}}))
	if _, err := table.Empty().Commit(t.Context(), Transaction{Actions: actions}); !errors.Is(err, TableCreated) {
		t.Fatal(err)
	}
}

func TestUnknownWriterFeatureStopsCommits(t *testing.T) {
	table, _ := newTable(t, nil)
	before := latest(t, table)
	putLog(t, table, digits(1)+".json",
		`{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["appendOnly","invariants","teleport"]}}`)
	for _, s := range []*Snapshot{before, latest(t, table)} {
		_, err := s.Commit(t.Context(), Transaction{Actions: adding("a")})
		expectError(t, err, sqlerr.FeatureNotSupported, "teleport")
	}
}

func TestAppendOnlyAllowsOnlyMovingRows(t *testing.T) {
	table, _ := newTable(t, tabledef.Properties{tabledef.PropAppendOnly: "true"})
	s := mustCommit(t, table, adding("a1"))
	_, err := s.Commit(t.Context(), Transaction{Actions: removing("a1")})
	expectError(t, err, sqlerr.ObjectNotInPrerequisiteState, "append-only")
	expect(t, "compacted", paths(mustCommit(t, table, compacting("a1", "a2").Actions)), "[a2]")
}

func TestRacingAppendsGetTheirOwnVersionsRowIDsAndTimes(t *testing.T) {
	table, _ := newTable(t, tabledef.Properties{tabledef.PropRowTracking: "true", tabledef.PropInCommitTimestamps: "true"})
	var writers errgroup.Group
	for writer := range 8 {
		writers.Go(func() error {
			for i := range 25 {
				committed, err := latest(t, table).Commit(t.Context(), Transaction{Actions: adding(fmt.Sprint("a", writer, "-", i))})
				if err := cmp.Or(err, committed.Warning); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(t, writers.Wait())
	s := latest(t, cold(table))
	expect(t, "version and files", fmt.Sprint(s.Version, s.Files.Len()), "200 200")
	for i, add := range s.Files.Adds {
		expect(t, "row ID and version", fmt.Sprint(*add.BaseRowID, *add.DefaultRowCommitVersion), fmt.Sprint(10*i, i+1))
	}
	history := must(s.History(t.Context(), -1))
	for i, c := range history[1:] {
		if !c.Timestamp.Before(history[i].Timestamp) {
			t.Errorf("version %d is not older than the next", c.Version)
		}
	}
}

func TestEnablingRowTrackingNumbersExistingRows(t *testing.T) {
	table, _ := newTable(t, nil)
	read := mustCommit(t, table, adding("a", "b"))
	d := read.Definition()
	d.Properties[tabledef.PropRowTracking] = "true"
	mustCommit(t, table, adding("c"))
	if _, err := read.Commit(t.Context(), Transaction{Actions: must(read.Alter(d))}); !errors.Is(err, ConcurrentAppend) {
		t.Errorf("a file was left without row IDs: %v", err)
	}
	s := mustCommit(t, table, must(latest(t, table).Alter(d)))
	expect(t, "last base", *s.Files.Adds[2].BaseRowID, "20")
	expect(t, "mark", s.Domains()[rowTrackingDomain], `{"rowIdHighWaterMark":29}`)
}

func TestFailingAnyRequestOfACommitTellsTheTruth(t *testing.T) {
	for _, fault := range []storetest.Fault{storetest.Fail, storetest.LoseRequest, storetest.LoseReply, storetest.Truncate} {
		for request := range 10 {
			table, store := newTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "1", tabledef.PropInCommitTimestamps: "true"})
			read := latest(t, table)
			store.Reset()
			store.Inject(storetest.Nth(request, fault))
			_, err := read.Commit(t.Context(), Transaction{Actions: adding("a")})
			store.Inject(nil)
			want := "1 [a]"
			if err != nil {
				want = "0 []"
			}
			s := latest(t, cold(table))
			expect(t, fmt.Sprintf("fault %d at request %d (%v)", fault, request, err), fmt.Sprint(s.Version, paths(s)), want)
		}
	}
}

func TestOutcomeThatCannotBeReadBackIsUnknown(t *testing.T) {
	table, store := newTable(t, nil)
	read := latest(t, table)
	store.Inject(func(r storetest.Request) storetest.Fault {
		if r.Op == storetest.List {
			return storetest.None
		}
		return storetest.LoseReply
	})
	_, err := read.Commit(t.Context(), Transaction{Actions: adding("a")})
	expectError(t, err, sqlerr.TransactionResolutionUnknown, "not known whether version 1")
}

// stallingStore lets something happen just before each put.
type stallingStore struct {
	objectstore.Store
	meanwhile func()
}

func (s stallingStore) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	s.meanwhile()
	return s.Store.PutIfAbsent(ctx, at, data)
}

func TestCommitIntoACleanedLogIsNotAcknowledged(t *testing.T) {
	table, store := newTable(t, tabledef.Properties{tabledef.PropCheckpointInterval: "1", tabledef.PropLogRetention: "0 seconds"})
	stalled := NewTable(stallingStore{store, func() {
		mustCommit(t, table, adding("a"))
		mustCommit(t, table, adding("b"))
	}}, table.Root, nil)
	_, err := latest(t, stalled).Commit(t.Context(), Transaction{Actions: adding("lost")})
	expectError(t, err, sqlerr.TransactionResolutionUnknown, "the log was cleaned")
	expect(t, "files", paths(latest(t, cold(table))), "[a b]")
}

// echoingStore acts like an SDK that retries a put whose reply was lost.
type echoingStore struct{ objectstore.Store }

func (s echoingStore) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	_ = s.Store.PutIfAbsent(ctx, at, data)
	return s.Store.PutIfAbsent(ctx, at, data)
}

func TestRefusalByOurOwnCommitIsSuccess(t *testing.T) {
	table, store := newTable(t, nil)
	table.Store = echoingStore{store}
	expect(t, "version", mustCommit(t, table, adding("a")).Version, "1")
}
