package engine

import (
	"strings"
	"testing"
)

func TestARewritingAlterSaysWhatWouldBeInstant(t *testing.T) {
	c, _ := withAccounts(t)
	c.run(`CREATE TABLE t (a int, b int, c int, d int); CREATE VIEW v AS SELECT c FROM t`)
	for _, step := range [][2]string{
		{`ALTER TABLE t DROP d`, ""},
		{`INSERT INTO t VALUES (1, 2, 3); ALTER TABLE t RENAME a TO e`, `('delta.columnMapping.mode' = 'name')`},
		{`ALTER TABLE t ALTER b TYPE bigint USING b::bigint`, `('delta.enableTypeWidening' = 'true')`},
		{`ALTER TABLE t ALTER c TYPE text`, `view "v" cannot be read`},
	} {
		c.TakeNotices()
		c.run(step[0])
		var told []string
		for _, notice := range c.TakeNotices() {
			told = append(told, notice.Message)
		}
		if len(told) != min(len(step[1]), 1) || !strings.Contains(strings.Join(told, ""), step[1]) {
			t.Errorf("%s told %q", step[0], told)
		}
	}
}
