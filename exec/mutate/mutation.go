package mutate

import (
	"cmp"
	"context"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Mutation carries out a dml.Mutation.
type Mutation struct {
	Root *exec.Operator

	to    *Destination
	table *delta.Snapshot
	bound *dml.Mutation
	// changes has a row of columns for each change.
	changes *exec.Plan
	columns []plan.Column
	// survivors reads the files of rewritten, which are known only after the marking.
	survivors *exec.Plan
	rewritten *plan.DeltaTable
	// These are the stages. Those that the statement or the table has no use for are nil.
	dropping, applying, masking, copying, describing *exec.Operator

	// feed is nil if the commit needs no change files.
	data, feed *write.Writer
	marks      *marks
	revisions  *revisions
	done       Mutated
}

// Mutated is what a Mutation did.
type Mutated struct {
	Actions action.Actions
	// Rows counts the rows of each kind of clause.
	Rows                     map[dml.Action]int64
	CopiedRows               int64
	AddedFiles, RemovedFiles []*action.Add
	// The counts of vectors are of those that the table will store.
	VectorsAdded, VectorsUpdated int64
	ScanTime, RewriteTime        time.Duration
}

// Count adds up the rows of the clauses that have a kind of action.
func (m *Mutated) Count(kind sql.MergeAction) int64 {
	var sum int64
	for action, rows := range m.Rows {
		if action.Kind == kind {
			sum += rows
		}
	}
	return sum
}

// NewMutation compiles a mutation under an operator of that name. Changes is its optimized Root.
func NewMutation(name string, to *Destination, bound *dml.Mutation, changes plan.Node) (*Mutation, error) {
	m := &Mutation{
		Root: to.Exec.NewOperator(name), to: to, table: to.Target.Snapshot, bound: bound, columns: changes.Columns(),
		done: Mutated{Rows: map[dml.Action]int64{}},
	}
	if bound.Selection != nil && to.Target.Returning == nil && to.Joint == nil {
		m.dropping = m.addStage("Remove Whole Files")
	}
	switch {
	case !bound.Removes():
		m.applying = m.addStage("Write Rows")
	case len(bound.New) == 0:
		m.applying = m.addStage("Mark Rows")
	default:
		m.applying = m.addStage("Mark and Write Rows")
	}
	to.Target.NewRowCheck = to.newRowCheck
	var err error
	m.changes, err = exec.Compile(changes, to.Exec, m.applying)
	if err != nil || !bound.Removes() {
		return m, err
	}
	if m.table.DeletionVectors() {
		m.masking = m.addStage("Write Deletion Vectors")
	} else if !to.MayDraft {
		err = m.addRewriteStage()
	}
	if m.table.ChangeDataFeed() {
		m.describing = m.addStage(changeFilesStage)
	}
	return m, err
}

func (m *Mutation) addStage(name string) *exec.Operator {
	stage := m.to.Exec.NewOperator(name)
	m.Root.Inputs = append(m.Root.Inputs, stage)
	return stage
}

func (m *Mutation) addRewriteStage() (err error) {
	m.copying = m.addStage("Rewrite Files")
	rows := dml.ScanRows(&plan.IDs{}, m.table, nil)
	rows.Scan.Name = m.to.Target.Name
	m.rewritten = rows.Source
	m.survivors, err = exec.Compile(rows.Preserved(rows.File, rows.Position), m.to.Exec, m.copying)
	return err
}

// Run runs the stages.
func (m *Mutation) Run(ctx context.Context) (_ *Mutated, err error) {
	// The marks outlive the plan that makes them, and so its account.
	account := m.to.Exec.Memory.NewAccount()
	defer account.Close()
	m.marks = newMarks(m.to.Exec, account.Reserve("marking the rows that change"))
	defer m.closeMarks(m.marks)
	if m.data, err = m.to.newWriter(ctx, dml.TrackingFields(m.table)); err != nil {
		return nil, err
	}
	defer m.data.Abort()
	if m.describing != nil {
		if m.feed, err = newFeedWriter(ctx, m.table, m.to.Exec, m.to.Track); err != nil {
			return nil, err
		}
		defer m.feed.Abort()
	}
	m.revisions = m.newRevisions(account)
	started := time.Now()
	if m.dropping != nil {
		if err := m.removeWholeFiles(ctx); err != nil {
			return nil, err
		}
	}
	if err := m.apply(ctx, account); err != nil {
		return nil, err
	}
	m.done.ScanTime = time.Since(started)
	joint := m.to.Joint
	if joint != nil {
		m.marks, err = joint.pool(ctx, m.marks, m.to)
		defer m.closeMarks(m.marks)
		if err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(m.settle(ctx), m.marks.err()); err != nil {
		return nil, err
	}
	if err := m.closeWriters(); err != nil {
		return nil, err
	}
	if joint != nil {
		m.done.Actions = joint.hold(m.done.Actions)
	}
	m.done.RewriteTime = time.Since(started) - m.done.ScanTime
	m.count()
	return &m.done, nil
}

func (m *Mutation) closeMarks(marks *marks) { m.reportSpilled(marks.close()) }

func (m *Mutation) reportSpilled(bytes int64) {
	if bytes > 0 {
		m.applying.Profile.Add("bytes spilled", bytes)
	}
}

func (m *Mutation) closeWriters() (err error) {
	started := time.Now()
	if m.done.AddedFiles, err = m.data.Close(); err != nil {
		return err
	}
	m.Root.Profile.Spent(started)
	m.done.Actions.Adds = append(m.done.Actions.Adds, m.done.AddedFiles...)
	if m.feed != nil {
		if m.to.MayDraft {
			m.feed.DraftIfFew()
		}
		m.done.Actions.CDC, err = closeFeed(m.feed, m.describing.Profile)
	}
	return err
}

func (m *Mutation) count() {
	profile := m.Root.Profile
	for _, rows := range m.done.Rows {
		profile.AddRows(rows)
	}
	profile.Add("rows inserted", m.done.Count(sql.MergeInsert))
	profile.Add("rows updated", m.done.Count(sql.MergeUpdate))
	profile.Add("rows deleted", m.done.Count(sql.MergeDelete))
	profile.Add("files added", int64(len(m.done.AddedFiles)))
	profile.Add("files removed", int64(len(m.done.RemovedFiles)))
}
