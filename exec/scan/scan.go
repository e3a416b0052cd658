// Package scan reads a plan.FileSource, such as a Delta table, and as little of it as it can.
//
// One pruner is applied at ever finer grain:
//
//	files       by partition values, then by the log's statistics   (choose.go)
//	row groups  by the footer's statistics                          (file.go)
//	pages       by Bloom filters and the page index                 (morsel.go)
//	rows        by deletion vectors, filters, join keys and top-N   (reader.go)
//
// A queue opens files ahead of the workers and hands out their row groups, in
// order, as morsels. From a remote store it also fetches their pages ahead,
// within a budget. A worker decodes the columns of one filter at a time, and the
// rest only for batches in which rows survive. A filter on one dictionary-encoded
// column is evaluated once for each entry of the dictionary.
//
// A scan that needs no stored column takes its rows from the log alone.
//
// The package is not a supported API.
package scan

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner/plan"
)

// notStored is the place in the projection of a column that no data file holds.
const notStored = -1

// column is one that the scan yields or filters by.
type column struct {
	plan.ScanColumn
	// stored is the column's position in the Parquet projection.
	stored int
	// perFile has a row for each file, if the column is the same throughout a file.
	perFile *vector.Vector
}

// scan is one execution of a plan.Scan.
type scan struct {
	node  *plan.Scan
	query *pipeline.Query
	table plan.FileSource
	// columns are the output's, then those for filters alone.
	columns   []column
	positions map[expr.ColumnID]int
	stored    []parquet.Column
	uniform   []expr.ColumnID

	// filters are those that rows must still be tested against.
	filters []expr.Expr
	keys    []pipeline.KeyFilter
	pruner  *prune.Pruner
	top     *topRows
	lookup  bool
	// liveRows caches the table's, under the queue's lock.
	liveRows []int64

	counters counters
	profile  *pipeline.Profile
	queue    *queue
}

// New returns the source for a scan of a plan.FileSource. It applies
// the node's filters exactly, and the key filters where they pay.
func New(node *plan.Scan, q *pipeline.Query, keys []pipeline.KeyFilter, profile *pipeline.Profile) (pipeline.Source, error) {
	return newScan(node, q, keys, profile)
}

func newScan(node *plan.Scan, q *pipeline.Query, keys []pipeline.KeyFilter, profile *pipeline.Profile) (*scan, error) {
	table, ok := node.Source.(plan.FileSource)
	if !ok {
		return nil, sqlerr.New(sqlerr.InternalError, "a %T is not made of Parquet files", node.Source)
	}
	s := &scan{node: node, query: q, table: table, keys: keys, profile: profile, positions: map[expr.ColumnID]int{}}
	for _, columns := range [][]plan.ScanColumn{node.Output, node.FilterOnly} {
		for _, c := range columns {
			if err := s.addColumn(c); err != nil {
				return nil, err
			}
		}
	}
	for _, filter := range node.Filters {
		s.filters = append(s.filters, expr.Conjuncts(expr.Fold(q.Env, filter))...)
	}
	s.pruner = prune.New(q.Env, expr.AllOf(append(s.keyConditions(), s.filters...)...), s.uniform)
	return s, nil
}

func (s *scan) addColumn(source plan.ScanColumn) (err error) {
	c := column{ScanColumn: source, stored: notStored}
	if c.perFile, err = s.table.PerFile(c.Field); err != nil {
		return err
	}
	if c.perFile != nil {
		s.uniform = append(s.uniform, c.ID)
	} else if c.Field != plan.RowPositionField {
		c.stored = len(s.stored)
		s.stored = append(s.stored, s.table.StoredColumn(c.Field).Part(c.Path))
	}
	s.positions[c.ID] = len(s.columns)
	s.columns = append(s.columns, c)
	return nil
}

func (s *scan) column(id expr.ColumnID) *column { return &s.columns[s.positions[id]] }

// keyConditions restates what is known of join keys as predicates, for pruning.
func (s *scan) keyConditions() []expr.Expr {
	var conditions []expr.Expr
	for _, key := range s.keys {
		c := s.columns[key.Column]
		operand := &expr.Column{ID: c.ID, Typ: c.Type}
		if len(key.Values) > 0 {
			list := &expr.InList{Arg: operand}
			for _, value := range key.Values {
				list.List = append(list.List, expr.Const(value))
			}
			conditions = append(conditions, list)
			continue
		}
		if !key.Min.Null {
			conditions = append(conditions, &expr.Compare{Op: expr.Ge, Left: operand, Right: expr.Const(key.Min)})
		}
		if !key.Max.Null {
			conditions = append(conditions, &expr.Compare{Op: expr.Le, Left: operand, Right: expr.Const(key.Max)})
		}
	}
	return conditions
}

// yieldsEveryRow reports whether a chosen file's live rows all reach the output.
func (s *scan) yieldsEveryRow() bool { return len(s.filters) == 0 && len(s.keys) == 0 }

// needsNoFile reports whether a file's row count and partition values are all that the scan needs.
func (s *scan) needsNoFile() bool { return len(s.uniform) == len(s.columns) }

// Open implements pipeline.Source.
func (s *scan) Open(ctx context.Context) (int, error) {
	files := s.limitFiles(s.chooseFiles())
	if err := s.query.Memory.Expect(s.expectedBytes(files)); err != nil {
		return 0, err
	}
	s.queue = newQueue(ctx, s, files)
	s.lookup = s.mayBeLookup(files)
	workers := s.usefulWorkers(files)
	if !s.lookup || workers == 1 {
		return workers, nil
	}
	workers, err := s.queue.workersForLookup(workers)
	return workers, s.explained(err)
}

// expectedBytes guesses how much of the files will be read.
func (s *scan) expectedBytes(files []int32) (bytes int64) {
	if s.node.Limit > 0 && s.yieldsEveryRow() {
		return 0
	}
	for _, file := range files {
		bytes += s.table.Size(int(file))
	}
	return bytes * int64(len(s.stored)) / int64(max(len(s.node.Source.Fields()), len(s.stored), 1))
}

// usefulWorkers spares small scans the cost of starting workers.
func (s *scan) usefulWorkers(files []int32) int {
	const bytesPerWorker = 16 << 10
	workers := 0
	for _, file := range files {
		workers += 1 + int(s.table.Size(int(file))/bytesPerWorker)
		if workers >= s.query.Workers {
			return s.query.Workers
		}
	}
	return workers
}

// explained says what can be done about a table's missing file.
func (s *scan) explained(err error) error {
	if _, isDelta := s.table.(*plan.DeltaTable); !isDelta || !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	return sqlerr.From(err).WithHint("VACUUM deletes the files of old versions. If the latest version has lost a file, " +
		"put it back, or give up its rows with FSCK REPAIR TABLE.")
}

// Close implements pipeline.Source.
func (s *scan) Close() {
	if s.queue != nil {
		s.queue.close()
		s.report()
	}
}
