package delta

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/deltasql/deltasql/delta/checkpoint"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/tabledef"
)

func TestCheckpointsAreSpacedByTheTablesSize(t *testing.T) {
	names := make([]string, 600)
	for i := range names {
		names[i] = fmt.Sprint("a", i)
	}
	for _, c := range []struct {
		files      int
		properties tabledef.Properties
		want       string
	}{
		{100, nil, "[10 20 30 40 50]"},
		{600, nil, "[10 50]"},
		{600, tabledef.Properties{tabledef.PropCheckpointInterval: "20"}, "[20 40]"},
	} {
		table, _ := newTable(t, c.properties)
		mustCommit(t, table, adding(names[:c.files]...))
		// Each writer must count the checkpoints of the other.
		writers := []*Table{table, cold(table)}
		for i := 2; i <= 55; i++ {
			latest(t, writers[0])
			mustCommit(t, writers[i/15%2], adding(fmt.Sprint("b", i)))
		}
		var versions []int64
		for _, checkpoint := range must(table.log().List(t.Context(), 0, logfile.Newest)).Checkpoints {
			versions = append(versions, checkpoint.Version)
		}
		expect(t, "checkpoints", versions, c.want)
		expect(t, "files", latest(t, cold(table)).Files.Len(), fmt.Sprint(c.files+54))
	}
}

func TestALargeCheckpointIsPutByALaterCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, store := newTable(t, nil)
		names := make([]string, largeCheckpoint)
		for i := range names {
			names[i] = fmt.Sprint("a", i)
		}
		mustCommit(t, table, adding(names...))
		for i := 2; i <= 10; i++ {
			mustCommit(t, table, adding(fmt.Sprint("b", i)))
		}
		store.Reset()
		synctest.Wait()
		expect(t, "requests after the answer", len(store.Requests()), "0")
		expect(t, "hint", must(checkpoint.Hint(t.Context(), table.log())), "0")
		mustCommit(t, table, adding("c"))
		expect(t, "hint", must(checkpoint.Hint(t.Context(), table.log())), "10")
		expect(t, "files", latest(t, cold(table)).Files.Len(), fmt.Sprint(largeCheckpoint+10))
	})
}
