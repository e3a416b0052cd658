package modify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/scan"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// mutator runs a mutation.
type mutator struct {
	*job
	mutation *dml.Mutation
	snapshot *delta.Snapshot
	// feed is nil if the commit needs no change files.
	data, feed *write.Writer

	mu sync.Mutex
	// marked holds the positions of the rows that go, by file index.
	marked       map[int]*roaring64.Bitmap
	insertedKeys map[string]struct{}
	// keyBytes is about the size of insertedKeys, and reserveKeys has it counted.
	keyBytes    int64
	reserveKeys func() error
	mutated
}

// mutated is what a mutation did.
type mutated struct {
	actions delta.Actions
	reads   delta.Reads
	// rows counts the rows of each kind of clause.
	rows                         map[dml.Action]int64
	copiedRows                   int64
	addedFiles, removedFiles     []*delta.Add
	vectorsAdded, vectorsUpdated int64
	scanTime, rewriteTime        time.Duration
}

func (j *job) mutate(ctx context.Context, mutation *dml.Mutation) (*mutated, error) {
	m := &mutator{
		job: j, mutation: mutation, snapshot: j.target.Snapshot,
		marked: map[int]*roaring64.Bitmap{}, insertedKeys: map[string]struct{}{}, mutated: mutated{rows: map[dml.Action]int64{}},
	}
	account := j.env.Exec.Memory.NewAccount()
	defer account.Close()
	reservation := account.Reserve("ON CONFLICT")
	m.reserveKeys = func() error { return reservation.GrowTo(ctx, m.keyBytes) }
	var err error
	if m.data, err = j.newWriter(ctx, dml.TrackingFields(m.snapshot)); err != nil {
		return nil, err
	}
	defer m.data.Abort()
	if m.snapshot.ChangeDataFeed() && (mutation.Has(sql.MergeUpdate) || mutation.Has(sql.MergeDelete)) {
		if m.feed, err = newFeedWriter(ctx, m.snapshot, writerOptions(j.env, j.env.Txn.Tracker(j.table))); err != nil {
			return nil, err
		}
		defer m.feed.Abort()
	}
	started := time.Now()
	if err := m.findChanges(ctx); err != nil {
		return nil, err
	}
	m.scanTime = time.Since(started)
	if err := m.settle(ctx); err != nil {
		return nil, err
	}
	m.rewriteTime = time.Since(started) - m.scanTime
	return &m.mutated, nil
}

// findChanges is the first pass.
func (m *mutator) findChanges(ctx context.Context) error {
	if err := m.removeWholeFiles(ctx); err != nil {
		return err
	}
	root, err := m.env.Optimize(m.mutation.Root)
	if err != nil {
		return err
	}
	if err := m.noteReads(ctx, root); err != nil {
		return err
	}
	return exec.Run(ctx, root, m.env.Exec, m)
}

// removeWholeFiles removes, without reading them, the files that a DELETE selects every row of.
func (m *mutator) removeWholeFiles(ctx context.Context) error {
	if m.mutation.Selection == nil || m.returned != nil {
		return nil
	}
	whole, partial, err := m.classifyFiles(ctx)
	if err != nil {
		return err
	}
	rows := m.snapshot.Files.Rows()
	described := m.feed != nil && len(partial) > 0
	for _, file := range whole {
		if described && rows[file] > 0 {
			// Change files, once there are any, must hold every deleted row.
			partial = append(partial, file)
			continue
		}
		m.removedFiles = append(m.removedFiles, m.snapshot.Files.Adds[file])
		m.rows[m.mutation.Actions[0]] += rows[file]
	}
	slices.Sort(partial)
	m.mutation.Target.Files = partial
	return nil
}

// classifyFiles divides the files that may hold a selected row into those that
// provably hold a known number of them and no other, and the rest.
func (m *mutator) classifyFiles(ctx context.Context) (whole, partial []int, err error) {
	env, selection := m.env.Exec.Env, m.mutation.Selection
	selected, err := scan.MatchFiles(ctx, selection, env)
	if err != nil {
		return nil, nil, err
	}
	others := *selection
	others.Filters = []expr.Expr{dml.IsNotTrue(expr.Fold(env, expr.AllOf(selection.Filters...)))}
	spared, err := scan.MatchFiles(ctx, &others, env)
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(spared.Some)
	rows := m.snapshot.Files.Rows()
	partial = []int{}
	for _, file := range selected.Some {
		if _, mayKeepRows := slices.BinarySearch(spared.Some, file); rows[file] < 0 || mayKeepRows && rows[file] > 0 {
			partial = append(partial, file)
		} else {
			whole = append(whole, file)
		}
	}
	return whole, partial, nil
}

// noteReads records which files the outcome depends on: those that pass the filters of the table's scans.
func (m *mutator) noteReads(ctx context.Context, root plan.Node) error {
	var scans []*plan.Scan
	plan.Walk(root, func(node plan.Node) bool {
		if s, ok := node.(*plan.Scan); ok && s.Source == m.mutation.Target {
			scans = append(scans, s)
		}
		return true
	})
	if m.mutation.Selection != nil {
		scans = []*plan.Scan{m.mutation.Selection}
	}
	m.reads.WholeTable = len(scans) == 0
	for _, s := range scans {
		reads, err := m.readsOf(ctx, s)
		if err != nil {
			return err
		}
		m.reads = m.reads.Union(reads)
	}
	return nil
}

func (m *mutator) readsOf(ctx context.Context, s *plan.Scan) (delta.Reads, error) {
	if len(s.Filters) == 0 {
		return delta.Reads{WholeTable: true}, nil
	}
	// The predicate is called at commit, when the statement's context has ended.
	ctx, env, table, schema := context.WithoutCancel(ctx), m.env.Exec.Env, m.snapshot, s.Source.Fields()
	match := func(files *delta.Files) ([]int, error) {
		over := *s
		over.Source = &plan.DeltaTable{Snapshot: withFiles(table, files), Schema: schema}
		matches, err := scan.MatchFiles(ctx, &over, env)
		return matches.Some, err
	}
	read, err := match(table.Files)
	return delta.Reads{Files: filesAt(table, read), Predicates: anyOf(match)}, err
}

// count adds up the rows of the clauses that have a kind of action.
func (m *mutated) count(kind sql.MergeAction) int64 {
	var sum int64
	for action, rows := range m.rows {
		if action.Kind == kind {
			sum += rows
		}
	}
	return sum
}
