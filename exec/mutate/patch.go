package mutate

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// patch copies an output's one file with new rows in the very places of those that go, so that
// only the chunks whose values change are encoded. It reports false if the file has to be woven.
func (s Store) patch(ctx context.Context, o *output) (bool, error) {
	if !o.isLarge() || o.rearranges() || len(dml.TrackingFields(s.Table)) > 0 {
		return false, nil
	}
	file := o.files[0]
	loose := o.loose[file.PartitionValues.Key()]
	if !loose.mayReplace(draftedRows(file)) {
		return false, nil
	}
	patch, err := s.openPatch(ctx, o)
	if patch == nil {
		return false, err
	}
	var positions []int64
	for _, position := range file.DeletionVector.DraftRows().ToArray() {
		positions = append(positions, int64(position))
	}
	if ok, err := patch.Read(ctx, positions, maxLooseBytes); !ok {
		return false, err
	}
	rows, err := loose.takeSuccessors(patch, o.writer)
	if rows == nil {
		return false, err
	}
	written, err := o.writer.WritePatched(ctx, file, patch, rows)
	if err != nil {
		return false, err
	}
	stored, err := s.locate(written)
	if err != nil {
		return false, err
	}
	return true, patch.Bequeath(stored.Object, stored.Version)
}

// locate names a file as a scan does.
func (s Store) locate(file *action.Add) (plan.DataFile, error) {
	table := plan.DeltaTable{Snapshot: WithFiles(s.Table, s.Table.FilesOf([]*action.Add{file}))}
	return table.File(0)
}

func (s Store) openPatch(ctx context.Context, o *output) (*parquet.Patch, error) {
	stored, err := s.locate(o.files[0])
	if err != nil {
		return nil, err
	}
	file, err := s.Exec.Footers.Open(ctx, stored.Object, stored.Version)
	if err != nil {
		return nil, err
	}
	return o.writer.NewPatch(file, s.Exec.Footers)
}

// mayReplace reports whether there are enough rows, and no more than places: the others would need a file of their own.
func (l *looseRows) mayReplace(gone int) bool {
	return gone > 0 && l != nil && l.rows != nil && gone <= l.rows.Rows && l.rows.Rows <= l.places
}

// takeSuccessors returns, as they are stored, a row for each that the patch has read. It takes all or none.
func (l *looseRows) takeSuccessors(patch *parquet.Patch, writer *write.Writer) (_ *vector.Batch, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stored == nil {
		if l.stored, err = writer.Stored(l.rows); err != nil {
			return nil, err
		}
	}
	successors := pair(patch.Old, l.stored, l.free(), patch.Ordered)
	if successors == nil {
		return nil, nil
	}
	for _, row := range successors {
		l.taken[row] = true
	}
	var rows vector.Batch
	rows.Gather(l.stored, successors)
	return &rows, nil
}

// pair finds one of the free rows for each old one. Any pairing is correct, so hashes decide: it looks for one
// that leaves most columns as they are. It returns nil if none stays, or not the ordered one, if there is such.
func pair(old, rows *vector.Batch, free []int32, ordered int) []int32 {
	var staying []int
	var best []int32
	mostValues := 0
	for column := range old.Columns {
		successors, values := pairBy([]int{column}, old, rows, free)
		if successors == nil && column == ordered {
			return nil
		}
		if successors == nil {
			continue
		}
		staying = append(staying, column)
		if column == ordered || ordered < 0 && values > mostValues {
			best = successors
			mostValues = values
		}
	}
	if len(staying) > 1 {
		if successors, _ := pairBy(staying, old, rows, free); successors != nil {
			return successors
		}
	}
	return best
}

// pairBy pairs rows that agree in some columns, or returns nil. It also counts the values that the free rows have there.
func pairBy(columns []int, old, rows *vector.Batch, free []int32) (successors []int32, values int) {
	prints := fingerprints(rows, columns)
	waiting := make(map[uint64][]int32, len(free))
	for _, row := range free {
		waiting[prints[row]] = append(waiting[prints[row]], row)
	}
	for _, wanted := range fingerprints(old, columns) {
		alike := waiting[wanted]
		if len(alike) == 0 {
			return nil, 0
		}
		successors = append(successors, alike[0])
		waiting[wanted] = alike[1:]
	}
	return successors, len(waiting)
}

func fingerprints(rows *vector.Batch, columns []int) []uint64 {
	vectors := make([]*vector.Vector, len(columns))
	for i, column := range columns {
		vectors[i] = rows.Columns[column]
	}
	return keys.Fingerprints(nil, vectors, rows.Rows)
}

// free lists the rows that nobody has taken. The caller holds the lock.
func (l *looseRows) free() []int32 {
	return slices.DeleteFunc(vector.Identity(nil, l.rows.Rows), func(row int32) bool { return l.taken[row] })
}
