package rebase_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/rebase"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

var seeds = flag.Int("seeds", 80, "how many pairs of changes to try")

func TestRandomChangesMergeAsTheirRowsDo(t *testing.T) {
	var merged, refused int
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if race(newModel(t, seed)) {
				merged++
			} else {
				refused++
			}
		})
	}
	if min(merged, refused) < (merged+refused)/10 {
		t.Errorf("%d merged and %d were refused: one outcome is hardly tested", merged, refused)
	}
}

// race rebases one change over two rounds of others, and reports whether it got through.
func race(m *model) bool {
	ours := m.optimize()
	if m.IntN(3) > 0 {
		ours = m.modify(m.IntN(2) == 0)
	}
	actions := ours.Actions
	for round := range 2 {
		base := m.table
		// disguises are rows that can pass for removed ones.
		var removed, disguises []row
		var sum action.Actions
		for step := range 1 + m.IntN(3) {
			var theirs change
			switch m.IntN(4) {
			case 0:
				theirs = m.insert(removed...)
			case 1:
				theirs = m.optimize()
			default:
				theirs = m.modify(false)
				disguises = append(disguises, theirs.added...)
			}
			removed = append(removed, theirs.removed...)
			sum = sum.Then(theirs.Actions)
			if round == 1 && step == 2 && len(theirs.removed) > 0 {
				m.table = must(m.table.With(theirs.Actions))
			} else if !theirs.Empty() {
				m.commit(theirs.Actions)
			}
		}
		if !ours.knowsLost {
			disguises = append(disguises, ours.added...)
		}
		if round > 0 {
			// An equal row may have taken the place of ours.
			disguises = append(disguises, m.withTwins(base)...)
		}
		pool := memory.NewPool(1 << 30)
		options := exec.Options{Workers: 1 + m.IntN(3), BatchSize: sample.Choose(m.Source, 2, 2048), Memory: pool}
		var err error
		actions, err = rebase.Merge{
			Base: base, Onto: m.table, Ours: actions, Theirs: sample.Choose(m.Source, sum, between(base, m.table)),
			Exec: options, Track: func(objectstore.Location) {},
		}.Run(m.t.Context())
		if pool.Used() != 0 {
			m.t.Errorf("%d bytes are still reserved", pool.Used())
		}
		m.checkVerdict(err, ours.removed, removed, disguises)
		if err != nil {
			return false
		}
		m.checkRows(ours, actions)
	}
	return true
}

func (m *model) withTwins(table *delta.Snapshot) (twins []row) {
	seen := map[string]bool{}
	for _, r := range slices.Concat(m.read(table)...) {
		if seen[m.content(r)] {
			twins = append(twins, r)
		}
		seen[m.content(r)] = true
	}
	return twins
}

func (m *model) checkVerdict(err error, ours, theirs, disguises []row) {
	required, allowed := false, false
	for _, r := range ours {
		same := slices.ContainsFunc(theirs, func(other row) bool { return other.identity == r.identity })
		equals := func(other row) bool { return !m.hasRowIDs() && m.content(other) == m.content(r) }
		required = required || same && !slices.ContainsFunc(disguises, equals)
		allowed = allowed || same || slices.ContainsFunc(theirs, equals)
	}
	if err == nil && required || err != nil && (!allowed || !sqlerr.Is(err, sqlerr.SerializationFailure)) {
		m.t.Fatalf("got %v, where a conflict is required: %v, allowed: %v", err, required, allowed)
	}
}

func (m *model) checkRows(ours change, actions action.Actions) {
	if actions.ChangesData() && !ours.ChangesData() {
		m.t.Error("maintenance has come to change data")
	}
	live := action.Actions{Adds: m.table.Files.Adds}.Then(action.Actions{Removes: actions.Removes})
	if len(live.Adds) != m.table.Files.Len()-len(actions.Removes) || !actions.Reconciled() {
		m.t.Error("a file is removed that the table lacks, or is named twice")
	}
	balance := map[string]int{}
	add := func(sign int, rows ...[]row) {
		for _, r := range slices.Concat(rows...) {
			balance[exact(r.values)] += sign
		}
	}
	add(1, append(m.read(m.table), ours.added)...)
	add(-1, append(m.read(must(m.table.With(actions))), ours.removed)...)
	maps.DeleteFunc(balance, func(_ string, n int) bool { return n == 0 })
	if len(balance) > 0 {
		m.t.Fatalf("these rows are missing so many times: %v", balance)
	}
}

// accounts is a table of one file, and means to rewrite it.
type accounts struct {
	testing.TB
	base *delta.Snapshot
	file *action.Add
	rows int
}

func newAccounts(t testing.TB, rows int) *accounts {
	columns := []vector.Field{{Name: "id", Type: vector.Int64Type}, {Name: "balance", Type: vector.Int64Type}, {Name: "name", Type: vector.StringType}}
	a := &accounts{TB: t, base: create(tabledef.Definition{}, columns...), rows: rows}
	a.file = a.write(-1)
	a.base = must(a.base.With(action.Actions{Adds: []*action.Add{a.file}}))
	return a
}

// write returns a file of all rows, one of which has a balance.
func (a *accounts) write(changed int) *action.Add {
	ids, balances, names := make([]int64, a.rows), make([]int64, a.rows), make([]string, a.rows)
	for i := range ids {
		ids[i], names[i] = int64(i), fmt.Sprint("name of account ", i)
		if i == changed {
			balances[i] = 1
		}
	}
	batch := &vector.Batch{Rows: a.rows, Columns: []*vector.Vector{
		vector.Of(vector.Int64Type, ids), vector.Of(vector.Int64Type, balances), vector.Of(vector.StringType, names),
	}}
	return writeFile(a, a.base, batch, write.Options{})
}

func (a *accounts) replace(file *action.Add) action.Actions {
	return action.Actions{Removes: []*action.Remove{a.file.Remove(true)}, Adds: []*action.Add{file}}
}

func (a *accounts) mask(positions ...uint64) action.Actions {
	return a.replace(a.file.WithDeletionVector(action.NewDraftVector(roaring64.BitmapOf(positions...)), int64(a.rows)))
}

func (a *accounts) merge(ours, theirs action.Actions) rebase.Merge {
	return rebase.Merge{
		Base: a.base, Onto: must(a.base.With(theirs)), Ours: ours, Theirs: theirs,
		Exec: exec.Options{Workers: 2, Footers: parquet.NewCache(64 << 20)}, Track: func(objectstore.Location) {},
	}
}

func TestLargeFiles(t *testing.T) {
	a := newAccounts(t, 70_000)
	theirs, rewritten := a.replace(a.write(60_000)), a.replace(a.write(7))

	masked := must(a.merge(a.mask(3, 50_000, 69_999), theirs).Run(t.Context()))
	if len(masked.Adds) != 1 || masked.Adds[0].Path != theirs.Adds[0].Path ||
		!masked.Adds[0].DeletionVector.DraftRows().Equals(roaring64.BitmapOf(3, 50_000, 69_999)) {
		t.Errorf("a mask became %+v", masked.Adds)
	}

	merge := a.merge(rewritten, theirs)
	both := must(merge.Run(t.Context()))
	if len(both.Adds) != 2 || both.Adds[0].LiveRows() != 1 || !both.Adds[1].DeletionVector.DraftRows().Equals(roaring64.BitmapOf(60_000)) {
		t.Errorf("a rewrite became %+v", both.Adds)
	}

	merge.Exec.Memory = memory.NewPool(1 << 20)
	if _, err := merge.Run(t.Context()); !sqlerr.Is(err, sqlerr.SerializationFailure) {
		t.Errorf("without memory, got %v", err)
	}
}

func TestChangeFilesShowAnUpdateThatChangedNothing(t *testing.T) {
	a := newAccounts(t, 1)
	ours := a.replace(a.write(-1))
	image := a.write(-1)
	ours.CDC = []*action.CDC{{Path: image.Path, Size: image.Size}}
	if _, err := a.merge(ours, a.replace(a.write(0))).Run(t.Context()); !sqlerr.Is(err, sqlerr.SerializationFailure) {
		t.Errorf("got %v", err)
	}
}

func TestRestatingAFileDoesNotBringItBack(t *testing.T) {
	a := newAccounts(t, 2)
	again := *a.file
	again.DataChange = false
	if got := must(a.merge(action.Actions{Adds: []*action.Add{&again}}, a.replace(a.write(0))).Run(t.Context())); !got.Empty() {
		t.Errorf("got %+v", got)
	}
}

func TestAFileThatTheyNameTwiceLosesItsRowsOnce(t *testing.T) {
	a := newAccounts(t, 3)
	theirs := a.replace(a.write(0))
	again := *theirs.Adds[0]
	again.DataChange = false
	merge := a.merge(a.mask(1), theirs.Then(action.Actions{Adds: []*action.Add{&again}}))
	if got := must(merge.Run(t.Context())); len(got.Removes) != 1 || len(got.Adds) != 1 || got.Adds[0].LiveRows() != 2 {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkRebase(b *testing.B) {
	a := newAccounts(b, 100_000)
	theirs := a.replace(a.write(60_000))
	for name, ours := range map[string]action.Actions{"one row": a.mask(50_000), "rewrite": a.replace(a.write(7))} {
		merge := a.merge(ours, theirs)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(merge.Run(b.Context()))
			}
		})
	}
}
