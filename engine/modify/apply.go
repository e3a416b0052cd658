package modify

import (
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// applier is one worker's end of a mutation's first pass.
type applier struct {
	*mutator
	conformer          *conformer
	dataLane, feedLane *write.Consumer

	// selected holds, for each kind of action, the rows of the batch that take it.
	selected [sql.MergeInsert + 1][]int32
	counts   []int64
	// origins has the file of each row of the batch, unless it is inserted.
	origins []int64
	keys    write.KeyEncoder

	actions, files, positions, label vector.Vector
	values, tracking                 picker
	extended                         vector.Batch
}

// NewConsumer implements pipeline.Sink.
func (m *mutator) NewConsumer(*pipeline.Worker) (pipeline.Consumer, error) {
	a := &applier{keys: write.KeyEncoder{AsCompared: true}, mutator: m, dataLane: m.data.Consumer(), counts: make([]int64, len(m.mutation.Actions))}
	if m.feed != nil {
		a.feedLane = m.feed.Consumer()
	}
	var err error
	a.conformer, err = m.newConformer()
	return a, err
}

func (a *applier) Push(batch *vector.Batch) error {
	if err := a.claim(batch); err != nil {
		return err
	}
	if err := a.retire(batch, a.selected[sql.MergeDelete], changeDelete); err != nil {
		return err
	}
	if err := a.retire(batch, a.selected[sql.MergeUpdate], changePreimage); err != nil {
		return err
	}
	if err := a.store(batch, a.selected[sql.MergeUpdate], changePostimage); err != nil {
		return err
	}
	return a.store(batch, a.selected[sql.MergeInsert], changeInsert)
}

// claim marks the target rows that the batch changes, and sorts its rows by action.
func (a *applier) claim(batch *vector.Batch) error {
	m := a.mutation
	actions := vector.Values[int32](batch.Columns[m.ActionColumn].Flatten(&a.actions))
	files := vector.Values[int64](batch.Columns[m.FileColumn].Flatten(&a.files))
	positions := vector.Values[int64](batch.Columns[m.PositionColumn].Flatten(&a.positions))
	a.origins = files
	for kind := range a.selected {
		a.selected[kind] = a.selected[kind][:0]
	}
	a.keys.Start(batch, m.Unique)
	a.mu.Lock()
	defer a.mu.Unlock()
	for row, action := range actions {
		kind := m.Actions[action].Kind
		first := kind == sql.MergeInsert && a.isFirstOfKey(row) || kind != sql.MergeInsert && a.mark(int(files[row]), positions[row])
		if first {
			a.selected[kind] = append(a.selected[kind], int32(row))
			a.counts[action]++
		} else if !m.RepeatsAllowed {
			return a.repeated(batch, row)
		}
	}
	return a.reserveKeys()
}

// mark reports whether the row was not marked before.
func (m *mutator) mark(file int, position int64) bool {
	rows := m.marked[file]
	if rows == nil {
		rows = roaring64.New()
		m.marked[file] = rows
	}
	return rows.CheckedAdd(uint64(position))
}

func (a *applier) isFirstOfKey(row int) bool {
	if len(a.mutation.Unique) == 0 || a.keys.HasNull(row) {
		return true
	}
	const entryBytes = 40
	key := a.keys.Key(row)
	before := len(a.insertedKeys)
	a.insertedKeys[string(key)] = struct{}{}
	if len(a.insertedKeys) == before {
		return false
	}
	a.keyBytes += int64(len(key) + entryBytes)
	return true
}

func (a *applier) repeated(batch *vector.Batch, row int) error {
	names := make([]string, len(a.mutation.Keys))
	values := make([]vector.Value, len(a.mutation.Keys))
	for i, position := range a.mutation.Keys {
		names[i], values[i] = a.mutation.KeyNames[i], batch.Columns[position].Value(row)
	}
	key := ""
	if len(names) > 0 {
		key = " with key (" + strings.Join(names, ", ") + ")=(" + a.spell(values) + ")"
	}
	return sqlerr.New(sqlerr.CardinalityViolation, "cannot affect a row a second time: several source rows match the row of %q%s", a.target.Name, key).
		WithHint("Keep one source row for each key, for example with SELECT DISTINCT ON.")
}

// retire reports the old values of rows that go, to whoever wants them.
func (a *applier) retire(batch *vector.Batch, rows []int32, changeType string) error {
	if len(rows) == 0 || len(a.mutation.Old) == 0 {
		return nil
	}
	old := a.values.pick(batch, a.mutation.Old, rows)
	if changeType == changeDelete {
		if err := a.conformer.report(old); err != nil {
			return err
		}
	}
	return a.describe(old, rows, changeType)
}

// store writes the new values of rows.
func (a *applier) store(batch *vector.Batch, rows []int32, changeType string) error {
	if len(rows) == 0 {
		return nil
	}
	values, err := a.conformer.conform(a.values.pick(batch, a.mutation.New, rows))
	if err != nil {
		return err
	}
	if err := a.push(a.dataLane, a.extend(values, a.tracking.pick(batch, a.mutation.Tracking, rows).Columns...), rows, changeType); err != nil {
		return err
	}
	return a.describe(values, rows, changeType)
}

func (a *applier) describe(values *vector.Batch, rows []int32, changeType string) error {
	if a.feedLane == nil {
		return nil
	}
	a.label.SetConstant(vector.StringValue(changeType), values.Rows)
	return a.push(a.feedLane, a.extend(values, &a.label), rows, changeType)
}

// push writes the values of some rows of the batch.
func (a *applier) push(lane *write.Consumer, values *vector.Batch, rows []int32, changeType string) error {
	if changeType == changeInsert {
		return lane.Push(values)
	}
	return lane.PushFrom(values, a.origins, rows)
}

func (a *applier) extend(rows *vector.Batch, columns ...*vector.Vector) *vector.Batch {
	a.extended.Columns = append(append(a.extended.Columns[:0], rows.Columns...), columns...)
	a.extended.Rows = rows.Rows
	return &a.extended
}

func (a *applier) Finish() error {
	a.mu.Lock()
	for i, action := range a.mutation.Actions {
		a.rows[action] += a.counts[i]
	}
	a.mu.Unlock()
	if a.feedLane != nil {
		if err := a.feedLane.Finish(); err != nil {
			return err
		}
	}
	return a.dataLane.Finish()
}

// picker takes some rows of some columns out of a batch.
type picker struct{ columns, gathered vector.Batch }

func (p *picker) pick(batch *vector.Batch, positions []int, rows []int32) *vector.Batch {
	p.columns.Columns = p.columns.Columns[:0]
	p.columns.Rows = batch.Rows
	for _, position := range positions {
		p.columns.Columns = append(p.columns.Columns, batch.Columns[position])
	}
	if len(rows) == batch.Rows {
		return &p.columns
	}
	p.gathered.Gather(&p.columns, rows)
	return &p.gathered
}
