package join

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// eachKind runs that many seeds for each kind, and for each form of a mark join's test.
func eachKind(t *testing.T, seeds int, run func(t *testing.T, seed int, kind plan.JoinKind, form int)) {
	const forms = 5
	for seed := range seeds * (kinds + forms - 1) {
		kind, form := plan.JoinKind(seed%(kinds+forms-1)), 0
		if int(kind) >= kinds {
			kind, form = plan.MarkJoin, int(kind)-kinds+1
		}
		t.Run(fmt.Sprint(kind, " ", seed), func(t *testing.T) { run(t, seed, kind, form) })
	}
}

func TestEveryKindAgreesWithItsDefinition(t *testing.T) {
	eachKind(t, 30, func(t *testing.T, seed int, kind plan.JoinKind, form int) {
		s := sample.New(seed, []int{3, 12, 300}[seed%3])
		c := newScenario(s, harness.Query(t, s, 0), kind, sample.Choose(s, 0, 1, 9, 40, 40, 40), sample.Choose(s, 0, 1, 9, 40, 40, 40))
		c.addKeys(sample.Choose(s, nil, nil, nil, []int{0}, []int{1}, []int{0, 1})...)
		c.addCondition(s.IntN(4))
		c.addTest(form)
		c.check(t)
	})
}

func TestEveryKindSpills(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, seed int, kind plan.JoinKind, form int) {
		s := sample.New(seed, []int{2, 30, 2000}[seed%3])
		s.NullShare /= 4
		s.Extremes = false
		q := harness.Query(t, s, int64(sample.Choose(s, 48, 64, 96))<<10)
		q.BatchSize = 32
		c := newScenario(s, q, kind, sample.Choose(s, 0, 10, 10, 10, 20), 700)
		c.addKeys(sample.Choose(s, nil, []int{1})...)
		c.addCondition(s.IntN(4))
		c.addTest(form)
		c.check(t)
		harness.Spilled(t, c.Profile)
	})
}

// Long runs are sorted in pieces, and many repeated keys are hashed again without their repeats.
func TestLargeIndexSortsEachRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sparse, words := make([]int64, 2*stride), make([]uint64, 2*stride)
	for row := range sparse {
		sparse[row] = max(random.Int64N(3000)-2000, 0) << 40
	}
	q := &pipeline.Query{Workers: 3, BatchSize: vector.DefaultBatchRows}
	build := &vector.Batch{Columns: []*vector.Vector{vector.Of(vector.Int64Type, sparse)}, Rows: len(sparse)}
	x, err := newIndex(t.Context(), q, build, []Key{{}}, vector.Identity(nil, build.Rows), withRuns)
	if err != nil {
		t.Fatal(err)
	}
	wordOf := func(row int32) uint64 { return uint64(row) * 0x9e3779b97f4a7c15 >> (row % 3 * 20) }
	for position, row := range x.members {
		words[position] = wordOf(row)
	}
	if err := sortRuns(t.Context(), q, x.runs, words); err != nil {
		t.Fatal(err)
	}
	c := &cursor{rows: vector.Identity(nil, build.Rows)}
	new(lookup).find(x, c, build)
	groups := keys.Pick(nil, c.at, x.members)
	for position, row := range x.members {
		start, end := int(x.starts[groups[position]]), int(x.starts[groups[position]+1])
		inRun := position >= start && position < end && sparse[row] == sparse[x.members[start]]
		if !inRun || words[position] != wordOf(row) || position > start && words[position] < words[position-1] {
			t.Fatalf("row %d is misplaced at %d", row, position)
		}
	}
}

func TestWorkersShareTheIndexOfManyUniqueKeys(t *testing.T) {
	for _, spacing := range []int64{1, 3, 1 << 30} {
		values := make([]int64, 2*stride+1)
		for row, n := range rand.New(rand.NewPCG(3, 4)).Perm(len(values)) {
			values[row] = int64(n) * spacing
		}
		q := &pipeline.Query{Workers: 3, BatchSize: vector.DefaultBatchRows}
		build := &vector.Batch{Columns: []*vector.Vector{vector.Of(vector.Int64Type, values)}, Rows: len(values)}
		x, err := newIndex(t.Context(), q, build, []Key{{}}, vector.Identity(nil, build.Rows), withRuns)
		if err != nil {
			t.Fatal(err)
		}
		c := &cursor{rows: vector.Identity(nil, build.Rows)}
		new(lookup).find(x, c, build)
		c.open(x.runs, c.at)
		if _, partners := c.step(build.Rows, 1, nil, nil); !isIdentity(partners, build.Rows) {
			t.Errorf("with keys %d apart, a row does not find itself", spacing)
		}
	}
}

func TestKeysThatShareOnlyATagStayApart(t *testing.T) {
	column := vector.Of(vector.Int64Type, []int64{10, 20, 30})
	hash := keys.Hash(nil, []*vector.Vector{column}, 3)[1]
	h := &hashTable{columns: []*vector.Vector{column}, slots: make([]uint64, 8)}
	h.slots[h.home(hash)] = uint64(tag(hash))<<32 | 1 // Row 0 poses as row 1.
	var p hashProbe
	leaders := make([]int32, 3)
	p.find(h, h.columns, []int32{1}, leaders)
	absent := leaders[1]
	p.insert(h, []int32{1}, leaders[:1])
	p.find(h, h.columns, []int32{1}, leaders)
	if absent != -1 || leaders[0] != 1 || leaders[1] != 1 {
		t.Fatalf("found %d before the key was entered, and then %v", absent, leaders)
	}
}

func TestFiltersKeepEveryPartnerAndFewOthers(t *testing.T) {
	for seed := range 60 {
		s := sample.New(seed, 500)
		c := newScenario(s, harness.Query(t, s, 0), plan.InnerJoin, 200, sample.Choose(s, 20, 100))
		column := seed % 2
		filter := &Filter{Wanted: true}
		c.Keys, c.Filters = []Key{{Probe: column, Build: column}}, []*Filter{filter}
		if err := harness.Discard(t, c.Produce); err != nil || filter.Ready == c.Probe.Types[column].IsNested() {
			t.Fatalf("seed %d: error %v, ready %v", seed, err, filter.Ready)
		}
		strangers := 0
		for _, left := range c.left {
			key := left[column]
			same := func(v vector.Value) bool { return !v.Null && v.Compare(key) == 0 }
			kept := !filter.Ready || len(filter.NewMatcher()(vector.NewConstant(key, 1), []int32{0})) == 1 &&
				(filter.Min.Null || filter.Min.Compare(key) <= 0 && filter.Max.Compare(key) >= 0) &&
				(filter.Values == nil || slices.ContainsFunc(filter.Values, same))
			switch partner := slices.ContainsFunc(c.right, func(right []vector.Value) bool { return same(right[column]) }); {
			case partner && !kept:
				t.Fatalf("seed %d: dropped %s", seed, sample.Text(key))
			case kept && !partner && filter.Ready:
				strangers++
			}
		}
		if strangers > len(c.left)/10 {
			t.Errorf("seed %d: kept %d rows without a partner", seed, strangers)
		}
	}
}
