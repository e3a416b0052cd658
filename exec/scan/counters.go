package scan

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// counters are what EXPLAIN ANALYZE says of a scan.
type counters struct {
	files, byPartition, byStatistics int
	// opened and fromLog are under the queue's lock.
	opened, fromLog int

	rows, groups, groupsRead, rowsSkipped atomic.Int64
	traffic                               parquet.Traffic
}

func (s *scan) report() {
	c, p := &s.counters, s.profile
	if p == nil {
		return
	}
	// Under a filter the count tells how well it pruned, so it has the files that the log spoke for.
	read := c.opened
	if len(s.node.Filters) > 0 {
		read += c.fromLog
	}
	p.Note(fmt.Sprintf("files read: %d of %d", read, c.files))
	s.adviseLayout()
	p.Add("files removed by partition pruning", int64(c.byPartition))
	p.Add("files removed by statistics", int64(c.byStatistics))
	if c.fromLog > 0 {
		p.Add("files answered from the log", int64(c.fromLog))
	}
	p.Add("row groups read", c.groupsRead.Load())
	p.Add("row groups skipped", c.groups.Load()-c.groupsRead.Load())
	if skipped := c.rowsSkipped.Load(); skipped > 0 {
		p.Add("rows skipped by page index", skipped)
	}
	p.Add("bytes read", c.traffic.Bytes.Load())
	p.Add("requests", c.traffic.Requests.Load())
}

// adviseLayout names the columns to order a table by, when a filter that kept few rows still opened most files.
func (s *scan) adviseLayout() {
	const rowsPerKept = 10
	table, isDelta := s.table.(*plan.DeltaTable)
	c := &s.counters
	if !isDelta || s.queue == nil || len(s.keys) > 0 || s.node.Limit > 0 || s.node.Order != nil ||
		c.opened < 2 || c.opened <= c.byStatistics || s.queue.yielded.Load()*rowsPerKept > c.rows.Load() {
		return
	}
	var names []string
	for _, field := range prune.New(s.query.Env, expr.AllOf(s.filters...), s.uniform).Bounded() {
		if c := s.column(field.Column); c.stored != notStored && len(c.Path)+len(field.Path) == 0 {
			names = append(names, sql.QuoteIdent(table.Schema[c.Field].Name))
		}
	}
	switch columns := strings.Join(names, ", "); {
	case columns == "":
	case len(table.Snapshot.ClusterBy()) > 0:
		s.profile.Note(fmt.Sprintf("hint: clustering by (%s), then OPTIMIZE %s, would let this filter skip files", columns, s.node.Name))
	default:
		s.profile.Note(fmt.Sprintf("hint: OPTIMIZE %s ZORDER BY (%s) would let this filter skip files", s.node.Name, columns))
	}
}
