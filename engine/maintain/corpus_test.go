package maintain_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestMaintenanceKeepsTheRowsOfOtherWritersTables(t *testing.T) {
	for name, root := range sqltest.CorpusTables(t) {
		t.Run(name, func(t *testing.T) {
			c := sqltest.Open(t)
			check(t, os.CopyFS(filepath.Join(c.Warehouse, "t"), os.DirFS(root)))
			rows := func() []string { return slices.Sorted(strings.SplitSeq(c.Rows(`SELECT * FROM t`), "; ")) }
			before := rows()
			version := c.Rows(lastVersion)
			if err := c.Try(`OPTIMIZE t`); err != nil {
				c.Refuses(`VACUUM t`, "0A000", "writing to a Delta table with feature")
				return
			}
			c.Exec(`REORG TABLE t APPLY (PURGE)`, `RESTORE t TO VERSION AS OF `+version,
				`ALTER TABLE t SET TBLPROPERTIES ('delta.checkpointInterval' = '1', 'delta.logRetentionDuration' = '0 seconds')`,
				`OPTIMIZE t`, uncheck, `VACUUM t RETAIN 0 HOURS`)
			if after := rows(); !slices.Equal(before, after) {
				t.Errorf("%d rows became %d others", len(before), len(after))
			}
		})
	}
}
