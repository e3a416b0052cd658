package mutate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// applier is one worker's end of the stage that marks and writes rows.
type applier struct {
	*Mutation
	conformer          *conformer
	dataLane, feedLane *write.Consumer
	marker             marker
	inserted           *insertedKeys

	// selected holds, for each kind of action, the rows of the batch that take it.
	selected [sql.MergeInsert + 1][]int32
	// counts has the rows of each of the mutation's actions.
	counts []int64
	// origins and places have the file and the position of each row of the batch, unless it is inserted.
	origins, places []int64

	actions, files, positions, label vector.Vector
	values, old, tracking, returned  picker
	extended                         vector.Batch
}

// apply runs the plan of the changes into the workers' appliers, and adds up their counts.
func (m *Mutation) apply(ctx context.Context, account *memory.Account) error {
	inserted := m.newInsertedKeys(account)
	if inserted != nil {
		defer func() { m.reportSpilled(inserted.close()) }()
	}
	run := m.applyInParallel
	if m.bound.Ordered {
		run = m.applyInOrder
	}
	if err := run(ctx, inserted); err != nil || inserted == nil || inserted.postponed == nil {
		return err
	}
	return m.applyPostponed(ctx, inserted.postponed)
}

func (m *Mutation) applyInParallel(ctx context.Context, inserted *insertedKeys) error {
	appliers := make([]*applier, m.changes.Query.Workers)
	err := m.changes.Run(ctx, pipeline.SinkFunc(func(w *pipeline.Worker) (_ pipeline.Consumer, err error) {
		appliers[w.ID], err = m.newApplier(inserted)
		return appliers[w.ID], err
	}))
	for _, a := range slices.DeleteFunc(appliers, func(a *applier) bool { return a == nil }) {
		a.addCounts()
	}
	return err
}

func (m *Mutation) applyInOrder(ctx context.Context, inserted *insertedKeys) error {
	a, err := m.newApplier(inserted)
	if err != nil {
		return err
	}
	defer a.addCounts()
	if err := m.changes.RunInOrder(ctx, a.Push); err != nil {
		return err
	}
	return a.Finish()
}

func (m *Mutation) newApplier(inserted *insertedKeys) (a *applier, err error) {
	a = &applier{
		Mutation: m, dataLane: m.data.Consumer(), counts: make([]int64, len(m.bound.Actions)),
		marker: m.marks.newMarker(), inserted: inserted,
	}
	if m.feed != nil {
		a.feedLane = m.feed.Consumer()
	}
	a.conformer, err = m.to.newConformer()
	return a, err
}

func (a *applier) addCounts() {
	for i, action := range a.bound.Actions {
		a.done.Rows[action] += a.counts[i]
		a.applying.Profile.AddRows(a.counts[i])
	}
}

// applyPostponed inserts the rows that had to wait until all keys were known.
func (m *Mutation) applyPostponed(ctx context.Context, rows *postponed) error {
	defer m.applying.Profile.Spent(time.Now())
	a, err := m.newApplier(nil)
	if err != nil {
		return err
	}
	defer a.addCounts()
	err = rows.judge(ctx, func(batch *vector.Batch, repeated []int32) error {
		if err := a.claim(batch); err != nil {
			return err
		}
		if err := a.dropRepeated(batch, repeated); err != nil {
			return err
		}
		return a.store(batch, a.selected[sql.MergeInsert], changeInsert)
	})
	if err != nil {
		return err
	}
	return a.Finish()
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
	m := a.bound
	actions := vector.Values[int32](batch.Columns[m.ActionColumn].Flatten(&a.actions))
	files := vector.Values[int64](batch.Columns[m.FileColumn].Flatten(&a.files))
	positions := vector.Values[int64](batch.Columns[m.PositionColumn].Flatten(&a.positions))
	a.origins = files
	a.places = positions
	for kind := range a.selected {
		a.selected[kind] = a.selected[kind][:0]
	}
	for row, action := range actions {
		kind := m.Actions[action].Kind
		if kind == sql.MergeInsert || a.marker.mark(files[row], positions[row]) {
			a.selected[kind] = append(a.selected[kind], int32(row))
			a.counts[action]++
		} else if !m.RepeatsAllowed {
			return a.repeated(batch, row)
		}
	}
	if err := a.marks.err(); err != nil {
		return err
	}
	return a.dropRepeatedKeys(batch)
}

// dropRepeatedKeys leaves one inserted row for each key of ON CONFLICT.
func (a *applier) dropRepeatedKeys(batch *vector.Batch) error {
	rows := a.selected[sql.MergeInsert]
	if a.inserted == nil || len(rows) == 0 {
		return nil
	}
	repeated, postponed, err := a.inserted.claim(batch, rows)
	switch {
	case err != nil:
		return err
	case postponed:
		a.dropInserted(batch, slices.Clone(rows))
		return nil
	}
	return a.dropRepeated(batch, repeated)
}

func (a *applier) dropRepeated(batch *vector.Batch, repeated []int32) error {
	if len(repeated) > 0 && !a.bound.RepeatsAllowed {
		return a.repeated(batch, int(repeated[0]))
	}
	a.dropInserted(batch, repeated)
	return nil
}

// dropInserted leaves out some of the rows that were to be inserted, given in order.
func (a *applier) dropInserted(batch *vector.Batch, dropped []int32) {
	a.selected[sql.MergeInsert] = slices.DeleteFunc(a.selected[sql.MergeInsert], func(row int32) bool {
		if len(dropped) == 0 || dropped[0] != row {
			return false
		}
		dropped = dropped[1:]
		a.counts[vector.At[int32](batch.Columns[a.bound.ActionColumn], int(row))]--
		return true
	})
}

func (a *applier) repeated(batch *vector.Batch, row int) error {
	values := make([]vector.Value, len(a.bound.Keys))
	for i, position := range a.bound.Keys {
		values[i] = batch.Columns[position].Value(row)
	}
	key := ""
	if len(values) > 0 && !a.to.Hidden {
		key = " with key (" + strings.Join(a.bound.KeyNames, ", ") + ")=(" + a.to.spell(values) + ")"
	}
	return sqlerr.New(sqlerr.CardinalityViolation, "cannot affect a row a second time: several source rows match the row of %q%s", a.to.Target.Name, key).
		WithHint("Keep one source row for each key, for example with SELECT DISTINCT ON.")
}

// retire reports the old values of rows that go, to whoever wants them.
func (a *applier) retire(batch *vector.Batch, rows []int32, changeType string) error {
	if len(rows) == 0 || len(a.bound.Old) == 0 {
		return nil
	}
	old := a.values.pick(batch, a.bound.Old, rows)
	if changeType == changeDelete {
		if err := a.conformer.report(old, a.returned.pick(batch, a.bound.Returned, rows)); err != nil {
			return err
		}
		if err := a.conformer.observe(old, nil); err != nil {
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
	beside := a.returned.pick(batch, a.bound.Returned, rows)
	return a.conformer.conform(a.values.pick(batch, a.bound.New, rows), beside, func(values *vector.Batch, from int) error {
		return a.storeConformed(batch, values, rows[from:from+values.Rows], changeType)
	})
}

func (a *applier) storeConformed(batch, values *vector.Batch, rows []int32, changeType string) error {
	var old *vector.Batch
	if changeType == changePostimage && a.conformer.observer != nil && len(a.bound.Old) > 0 {
		old = a.old.pick(batch, a.bound.Old, rows)
	}
	if err := a.conformer.observe(old, values); err != nil {
		return err
	}
	if changeType == changePostimage && a.revisions.hold(values, a.origins, a.places, rows) {
		return a.describe(values, rows, changeType)
	}
	if err := a.push(a.dataLane, a.extend(values, a.tracking.pick(batch, a.bound.Tracking, rows).Columns...), rows, changeType); err != nil {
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
