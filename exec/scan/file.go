package scan

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// openFile is a chosen file on its way to becoming morsels.
type openFile struct {
	plan.DataFile
	scan  *scan
	index int

	// opened sets rows and morsels.
	opened  job
	rows    int64
	morsels []morsel
	// deletedRows is set by deletionsRead, and is nil if no row is deleted.
	deletionsRead job
	deletedRows   *roaring64.Bitmap
}

func nothingToDo() error { return nil }

// newFile plans the reading of a file, whose pages are fetched ahead if it is due soon.
func (q *queue) newFile(index int, dueSoon bool) (*openFile, error) {
	s := q.scan
	f := &openFile{scan: s, index: index}
	f.opened.work, f.deletionsRead.work = nothingToDo, nothingToDo
	if rows := s.rowsFromLog(index); rows != plan.UnknownRows {
		s.counters.fromLog++
		q.meter.Advance(s.table.Size(index))
		all := parquet.RowRange{To: rows}
		f.morsels = []morsel{{&rowGroup{file: f, ranges: []parquet.RowRange{all}, prepared: job{work: nothingToDo}}, all}}
		return f, nil
	}
	var err error
	if f.DataFile, err = s.table.File(index); err != nil {
		return nil, err
	}
	s.counters.opened++
	f.Traffic = &s.counters.traffic
	if f.Deleted != nil {
		f.deletionsRead.work = func() (err error) {
			f.deletedRows, err = f.Deleted(q.ctx)
			return err
		}
		q.start(&f.deletionsRead)
	}
	f.opened.work = func() error {
		err := f.split(q)
		if err == nil && dueSoon {
			q.fetchAhead(f.morsels)
		}
		return err
	}
	return f, nil
}

// rowsFromLog returns a file's row count if that spares opening it.
func (s *scan) rowsFromLog(file int) int64 {
	if !s.needsNoFile() {
		return plan.UnknownRows
	}
	if s.liveRows == nil {
		s.liveRows = s.table.LiveRows()
	}
	return s.liveRows[file]
}

// split reads the footer, and makes a morsel of each row group that its statistics leave.
func (f *openFile) split(q *queue) error {
	s := f.scan
	file, err := s.query.Footers.Open(q.ctx, f.Object, f.Version)
	if err != nil {
		return err
	}
	projection, err := file.Project(s.stored)
	if err != nil {
		return err
	}
	zones := prune.Zones{Values: f.values(file.RowGroups()), Bounds: func(field prune.Field) *prune.Bounds {
		if path := s.storedPath(field); path != nil {
			return zoneBounds(projection.Bounds(path))
		}
		return nil
	}}
	groups := s.pruner.Keep(zones, vector.Identity(nil, file.RowGroups()))
	if order := s.node.Order; order != nil && !order.Distinct && len(groups) > 1 {
		// A file bounds such a column as text, which is not its order.
		if bounds := zones.Bounds(prune.Field{Column: order.Column}); bounds != nil && !s.column(order.Column).Type.HasTextKey() {
			groups = (&topRows{ranking: ranking{order, bounds}}).arrange(groups, s.yieldsEveryRow() && f.Deleted == nil)
		}
	}
	f.rows = file.Rows()
	s.counters.rows.Add(f.rows)
	s.counters.groups.Add(int64(file.RowGroups()))
	skipped := f.rows
	for i, index := range groups {
		g := &rowGroup{file: f, stored: projection.RowGroup(int(index)), ordinal: i}
		g.stored.Glance = s.node.Limit > 0 && s.node.Limit <= vector.DefaultBatchRows && s.yieldsEveryRow()
		g.stored.Lookup = s.lookup && len(groups) <= maxLookupMorsels
		g.prepared.work = func() error { return g.prepare(q.ctx) }
		f.morsels = append(f.morsels, morsel{g, parquet.RowRange{To: g.stored.Rows()}})
		skipped -= g.stored.Rows()
	}
	q.meter.Advance(f.bytesOf(skipped))
	return nil
}

// bytesOf is the share of the file's size that some of its rows stand for.
func (f *openFile) bytesOf(rows int64) int64 {
	return int64(float64(f.Size) * float64(rows) / float64(max(f.rows, 1)))
}

// values gives the file's uniform columns to the pruner, for that many zones.
func (f *openFile) values(zones int) func(expr.ColumnID) *vector.Vector {
	return func(id expr.ColumnID) *vector.Vector {
		return vector.NewConstant(f.scan.column(id).perFile.Value(f.index), zones)
	}
}

// storedPath locates a field in the Parquet projection, or returns nil.
func (s *scan) storedPath(field prune.Field) []int {
	if c := s.column(field.Column); c.stored != notStored {
		return append([]int{c.stored}, field.Path...)
	}
	return nil
}

func zoneBounds(b *parquet.Bounds) *prune.Bounds {
	return &prune.Bounds{Min: b.Min, Max: b.Max, Nulls: b.Nulls, Rows: b.Rows}
}
