package mutate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

const maxRevisionBytes = 32 << 20

// revisions holds updated rows with their places. A file that has no other change is copied with those
// rows in place, so that only the column chunks that change are encoded. A nil revisions holds nothing.
type revisions struct {
	table  *delta.Snapshot
	memory *memory.Reservation

	mu     sync.Mutex
	byFile map[int]*revision
	bytes  int64
	isFull bool
}

type revision struct {
	rows      *vector.Batch
	positions []int64
}

func (m *Mutation) newRevisions(account *memory.Account) *revisions {
	if m.masking != nil || m.to.Joint != nil || len(dml.TrackingFields(m.table)) > 0 {
		return nil
	}
	return &revisions{table: m.table, memory: account.Reserve("holding updated rows"), byFile: map[int]*revision{}}
}

// hold takes all of the values or none. Row i of them replaces the row at files[rows[i]] and positions[rows[i]].
func (r *revisions) hold(values *vector.Batch, files, positions []int64, rows []int32) bool {
	if r == nil || !slices.ContainsFunc(rows, func(row int32) bool { return r.suits(int(files[row])) }) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isFull {
		return false
	}
	all := vector.SharedIdentity(len(rows))
	for from, to := 0, 0; from < len(rows); from = to {
		file := files[rows[from]]
		held := r.of(int(file), values)
		for ; to < len(rows) && files[rows[to]] == file; to++ {
			held.positions = append(held.positions, positions[rows[to]])
		}
		r.bytes -= int64(held.rows.Bytes())
		held.rows.AppendSelected(values, all[from:to])
		r.bytes += int64(held.rows.Bytes())
	}
	// The rows are copied once more, in order, when they are written.
	missing := 2*(r.bytes-write.DraftBytes) - r.memory.Size()
	r.isFull = r.bytes > maxRevisionBytes || missing > 0 && !r.memory.TryGrow(missing)
	return true
}

func (r *revisions) suits(file int) bool {
	add := r.table.Files.Adds[file]
	return add.Size >= apartBytes && add.DeletionVector == nil && !add.HasDraft()
}

func (r *revisions) of(file int, like *vector.Batch) *revision {
	if r.byFile[file] == nil {
		types := make([]*vector.Type, len(like.Columns))
		for i, column := range like.Columns {
			types[i] = column.Type
		}
		r.byFile[file] = &revision{rows: vector.NewBatch(types)}
	}
	return r.byFile[file]
}

// keepRevisions gives the writer the held rows of all files that cannot be revised, and of all if they fit in drafts.
// It reports whether any are left.
func (m *Mutation) keepRevisions(marked []markedFile) (bool, error) {
	r := m.revisions
	if r == nil {
		return false, nil
	}
	areFew := m.to.MayDraft && r.bytes <= write.DraftBytes
	var others []int
	for _, file := range marked {
		held := r.byFile[file.index]
		if held != nil && (areFew || !r.suits(file.index) || int64(held.rows.Rows) != file.rows || m.rowsLeft(file) <= 0) {
			others = append(others, file.index)
		}
	}
	err := m.releaseRevisions(others)
	return len(r.byFile) > 0, err
}

// releaseRevisions writes the held rows of some files as any new rows are.
func (m *Mutation) releaseRevisions(files []int) error {
	lane := m.data.Consumer()
	var piece vector.Batch
	for _, file := range files {
		rows := m.revisions.byFile[file].rows
		delete(m.revisions.byFile, file)
		for from := 0; from < rows.Rows; from += piece.Rows {
			piece.Slice(rows, from, rows.Fit(from, min(from+vector.DefaultBatchRows, rows.Rows)))
			if err := lane.PushOf(&piece, m.table.Files.Adds[file]); err != nil {
				return err
			}
		}
	}
	return lane.Finish()
}

// revise copies those of the files that have revisions, where the way that they are stored allows. It returns the rest.
func (m *Mutation) revise(ctx context.Context, files []int) (rest []int, err error) {
	if m.revisions == nil || len(m.revisions.byFile) == 0 {
		return files, nil
	}
	held := slices.Sorted(maps.Keys(m.revisions.byFile))
	workers := min(m.changes.Query.Workers, write.Concurrency(m.to.Exec.Memory))
	done := make([]bool, len(held))
	var next atomic.Int64
	err = pipeline.Parallel(ctx, min(len(held), workers), func(ctx context.Context, _ int) (err error) {
		for i := int(next.Add(1)) - 1; i < len(held) && err == nil; i = int(next.Add(1)) - 1 {
			done[i], err = m.reviseFile(ctx, held[i], (workers+len(held)-1)/len(held))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var refused []int
	for i, file := range held {
		if !done[i] {
			refused = append(refused, file)
			continue
		}
		m.done.CopiedRows += m.table.Files.Adds[file].LiveRows() - int64(m.revisions.byFile[file].rows.Rows)
		m.copying.Profile.Add("files revised in place", 1)
	}
	err = m.releaseRevisions(refused)
	return slices.DeleteFunc(files, func(file int) bool { return m.revisions.byFile[file] != nil }), err
}

func (m *Mutation) reviseFile(ctx context.Context, index, workers int) (bool, error) {
	table := plan.DeltaTable{Snapshot: m.table}
	stored, err := table.File(index)
	if err != nil {
		return false, err
	}
	file, err := m.to.Exec.Footers.Open(ctx, stored.Object, stored.Version)
	if err != nil {
		return false, err
	}
	rows, positions := m.revisions.byFile[index].inOrder()
	return m.data.Revise(ctx, write.Revision{
		Original: m.table.Files.Adds[index], File: file, Cache: m.to.Exec.Footers, Rows: rows, Positions: positions, Workers: workers,
	})
}

func (r *revision) inOrder() (*vector.Batch, []int64) {
	order := vector.Identity(nil, r.rows.Rows)
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(r.positions[a], r.positions[b]) })
	positions := make([]int64, len(order))
	for i, row := range order {
		positions[i] = r.positions[row]
	}
	var rows vector.Batch
	rows.Gather(r.rows, order)
	return &rows, positions
}
