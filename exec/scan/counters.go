package scan

import (
	"fmt"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/format/parquet"
)

// counters are what EXPLAIN ANALYZE says of a scan.
type counters struct {
	files, byPartition, byStatistics int
	// opened and fromLog are under the queue's lock.
	opened, fromLog int

	groups, groupsRead, rowsSkipped atomic.Int64
	traffic                         parquet.Traffic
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
