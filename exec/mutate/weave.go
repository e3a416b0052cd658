package mutate

import (
	"slices"
	"sort"
	"sync"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
)

// orderSamples is how many of a batch's rows must ascend for it to count as ordered. Only speed rests on it.
const orderSamples = 9

// maxRuns is how many ascending runs a batch may have and still take rows.
const maxRuns = 4

// weaver is one worker's end of a rewrite. It drops the deleted rows and, where a file is in the
// order of a column, puts new rows in their places, so that the bounds of its pages stay narrow.
type weaver struct {
	*output
	lane *write.Consumer
	// finish is called before the lane ends, so that the last rows share its row group.
	finish func(*write.Consumer) error

	file    *action.Add
	offered *looseRows
	// column is the one by which rows were last found in order.
	column    int
	hasColumn bool

	run      vector.Batch
	kept     []int32
	key      vector.Vector
	gathered vector.Batch
	woven    *vector.Batch
}

func (w *weaver) Push(batch *vector.Batch) error {
	rows, file, first := splitLocated(batch)
	if w.file != w.files[file] {
		w.file = w.files[file]
		w.offered = w.loose[w.file.PartitionValues.Key()]
	}
	if w.offered == nil || w.offered.rows == nil {
		return w.pushRun(rows, first, false)
	}
	ends := w.runsOf(rows)
	if len(ends) == 0 {
		return w.pushRun(rows, first, false)
	}
	from := 0
	for _, to := range ends {
		w.run.Slice(rows, from, to)
		if err := w.pushRun(&w.run, first+uint64(from), true); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// pushRun takes consecutive rows from a position on. Ordered says that they ascend by the weaver's column.
func (w *weaver) pushRun(rows *vector.Batch, first uint64, ordered bool) error {
	w.kept = appendLive(w.kept[:0], w.file.DeletionVector, first, rows.Rows)
	if ordered {
		key := rows.Columns[w.column].Flatten(&w.key)
		if taken := w.offered.take(w.column, key); len(taken) > 0 {
			return w.lane.PushOf(w.weave(rows, key, taken), w.file)
		}
	}
	if len(w.kept) < rows.Rows {
		w.gathered.Gather(rows, w.kept)
		rows = &w.gathered
	}
	return w.lane.PushOf(rows, w.file)
}

func (w *weaver) Finish() error {
	if err := w.finish(w.lane); err != nil {
		return err
	}
	return w.lane.Finish()
}

// appendLive appends the numbers of those of some consecutive rows that a draft does not delete.
func appendLive(live []int32, draft *action.DeletionVector, first uint64, rows int) []int32 {
	live = vector.Identity(live, rows)
	if !draft.IsDraft() {
		return live
	}
	deleted := draft.DraftRows().Iterator()
	kept, next := 0, 0
	for deleted.AdvanceIfNeeded(first); deleted.HasNext() && deleted.PeekNext() < first+uint64(rows); {
		row := int(deleted.Next() - first)
		kept += copy(live[kept:], live[next:row])
		next = row + 1
	}
	return live[:kept+copy(live[kept:], live[next:])]
}

// runsOf returns the ends of the runs in which the rows seem to ascend by a column, which becomes
// the weaver's. There are several where the work of two writers meets, and none if there is no order.
func (w *weaver) runsOf(rows *vector.Batch) (ends []int) {
	for i, v := range rows.Columns[:len(w.table.Schema)] {
		if !v.Type.IsNested() && ascends(v) {
			w.column = i
			w.hasColumn = true
			return []int{rows.Rows}
		}
	}
	if !w.hasColumn || rows.Columns[w.column].HasNulls() {
		return nil
	}
	key := rows.Columns[w.column].Flatten(&w.key)
	compare := prune.Comparer(key, key)
	for row := 1; row < rows.Rows; row++ {
		if compare(row-1, row) > 0 {
			ends = append(ends, row)
		}
		if len(ends) == maxRuns {
			return nil
		}
	}
	return append(ends, rows.Rows)
}

func ascends(v *vector.Vector) bool {
	samples := make([]int32, min(orderSamples, v.Len()))
	if len(samples) < 2 {
		return false
	}
	for i := range samples {
		samples[i] = int32(i * (v.Len() - 1) / (len(samples) - 1))
	}
	var gathered, flat vector.Vector
	gathered.Gather(v, samples)
	values := gathered.Flatten(&flat)
	compare := prune.Comparer(values, values)
	for i := range samples {
		if values.IsNull(i) || i > 0 && compare(i-1, i) >= 0 {
			return false
		}
	}
	return true
}

// weave returns the kept rows with the taken ones, which are in order, among them.
func (w *weaver) weave(rows *vector.Batch, key *vector.Vector, taken []int32) *vector.Batch {
	if w.woven == nil {
		w.woven = emptyLike(rows)
	}
	w.woven.Clear()
	compare := prune.Comparer(key, w.offered.rows.Columns[w.column])
	kept := w.kept
	for i, row := range taken {
		before := sort.Search(len(kept), func(k int) bool { return !key.IsNull(int(kept[k])) && compare(int(kept[k]), int(row)) > 0 })
		w.woven.AppendSelected(rows, kept[:before])
		w.woven.AppendSelected(w.offered.rows, taken[i:i+1])
		kept = kept[before:]
	}
	w.woven.AppendSelected(rows, kept)
	return w.woven
}

func emptyLike(rows *vector.Batch) *vector.Batch {
	types := make([]*vector.Type, len(rows.Columns))
	for i, column := range rows.Columns {
		types[i] = column.Type
	}
	return vector.NewBatch(types)
}

// looseRows are new rows of one partition, each of which one weaver takes.
type looseRows struct {
	// rows is nil if there are none, and does not change once weaving has begun. Origin is one of their drafts.
	rows   *vector.Batch
	origin *action.Add
	// places counts the rows that go from the files of the takers.
	places int

	mu    sync.Mutex
	taken []bool
	// sorted lists, by column, the rows that have a value there, in its order.
	sorted map[int][]int32
	// stored is the rows as a file has them, once a patch has asked.
	stored *vector.Batch
	// takers counts the outputs that may still take rows.
	takers int
}

// add copies rows, and returns the memory that this took.
func (l *looseRows) add(rows *vector.Batch, origin *action.Add) int {
	if l.rows == nil {
		l.rows = emptyLike(rows)
		l.origin = origin
		l.sorted = map[int][]int32{}
	}
	before := l.rows.Bytes()
	l.rows.Append(rows)
	l.taken = append(l.taken, make([]bool, rows.Rows)...)
	return l.rows.Bytes() - before
}

// take returns, in order, the free rows whose column lies between the first and the last key.
func (l *looseRows) take(column int, key *vector.Vector) (taken []int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sorted := l.sortedBy(column)
	compare := prune.Comparer(l.rows.Columns[column], key)
	from := sort.Search(len(sorted), func(i int) bool { return compare(int(sorted[i]), 0) >= 0 })
	for _, row := range sorted[from:] {
		if compare(int(row), key.Len()-1) > 0 {
			break
		}
		if !l.taken[row] {
			l.taken[row] = true
			taken = append(taken, row)
		}
	}
	return taken
}

func (l *looseRows) sortedBy(column int) []int32 {
	sorted, known := l.sorted[column]
	if !known {
		values := l.rows.Columns[column]
		compare := prune.Comparer(values, values)
		sorted = slices.DeleteFunc(vector.Identity(nil, l.rows.Rows), func(row int32) bool { return values.IsNull(int(row)) })
		slices.SortStableFunc(sorted, func(a, b int32) int { return compare(int(a), int(b)) })
		l.sorted[column] = sorted
	}
	return sorted
}

// leave gives the last of the takers the rows that are still free, and the others nil.
func (l *looseRows) leave() *vector.Batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.takers--
	if l.takers > 0 || l.rows == nil {
		return nil
	}
	var rest vector.Batch
	rest.Gather(l.rows, l.free())
	return &rest
}
