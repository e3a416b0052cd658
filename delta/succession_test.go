package delta

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/vector"
)

// Versions branch from each other at random, and each must keep its own files, statistics and tombstones.
func TestVersionsShareFilesAndStayApart(t *testing.T) {
	type version struct {
		*Snapshot
		// live has the size of each file, and 0 for a tombstone.
		live map[string]int64
	}
	verify := func(v version) {
		got := map[string]int64{}
		minimums := v.Files.Bounds("id").Min
		partitions := must(v.Files.Partition("p", nil))
		for i, add := range v.Files.Adds {
			got[add.Path] += add.Size
			if vector.At[int64](minimums, i) != add.Size || vector.At[string](partitions, i) != add.Path[:1] {
				t.Fatalf("file %d has the columns of another", i)
			}
		}
		for _, remove := range v.Files.Tombstones() {
			got[remove.Path] = 0
		}
		if !maps.Equal(got, v.live) || minimums.Len() != v.Files.Len() || v.totals != (totals{}).plus(v.Files.Adds) {
			t.Fatalf("got %v with %+v, want %v", got, v.totals, v.live)
		}
	}
	table, _ := newTable(t, nil)
	random := rand.New(rand.NewPCG(1, 2))
	versions := []version{{latest(t, table), map[string]int64{}}}
	for step := range int64(600) {
		base := versions[max(0, len(versions)-1-random.IntN(4)/3*random.IntN(5))]
		live := maps.Clone(base.live)
		var actions action.Actions
		for range random.IntN(3) / 2 * min(base.Files.Len(), 2) {
			gone := base.Files.Adds[random.IntN(base.Files.Len())]
			actions.Removes = append(actions.Removes, gone.Remove(true))
			live[gone.Path] = 0
		}
		for range random.IntN(4) {
			add := file(fmt.Sprint(random.IntN(1000)))
			add.Size = step + 1
			add.Stats = fmt.Sprintf(`{"numRecords":1,"minValues":{"id":%d}}`, add.Size)
			actions.Adds = append(actions.Adds, add)
			live[add.Path] = add.Size
		}
		versions = append(versions, version{must(base.With(actions)), live})
		if random.IntN(3) == 0 {
			verify(versions[len(versions)-1])
		}
	}
	for _, v := range slices.Backward(versions) {
		verify(v)
	}
}
