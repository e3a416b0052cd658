package mutate

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Insert adds a plan's rows to a table.
type Insert struct {
	Root *exec.Operator
	// Sorted keeps the order of the rows, and so their files' narrow bounds.
	Sorted bool
	// MayHold leaves few rows in memory, for the transaction to write together with others.
	MayHold bool

	to   *Destination
	rows *exec.Plan
}

// Inserted is what an Insert did. Its rows are either in Files or Held.
type Inserted struct {
	Files []*action.Add
	Held  *vector.Batch
	Rows  int64
}

// NewInsert compiles an optimized plan of the table's rows under an operator of that name.
func NewInsert(name string, to *Destination, rows plan.Node) (*Insert, error) {
	root := to.Exec.NewOperator(name)
	compiled, err := exec.Compile(rows, to.Exec, root)
	return &Insert{Root: root, to: to, rows: compiled}, err
}

// Run writes the rows.
func (i *Insert) Run(ctx context.Context) (Inserted, error) {
	w, err := i.to.newWriter(ctx, nil)
	if err != nil {
		return Inserted{}, err
	}
	defer w.Abort()
	if err := i.push(ctx, w); err != nil {
		return Inserted{}, err
	}
	profile := i.Root.Profile
	defer profile.Spent(time.Now())
	done := Inserted{Rows: w.Rows()}
	profile.AddRows(done.Rows)
	if i.MayHold {
		done.Held = w.TakeHeld()
	}
	if done.Held != nil {
		profile.Add("rows held for the commit", done.Rows)
		return done, nil
	}
	done.Files, err = w.Close()
	profile.Add("files added", int64(len(done.Files)))
	return done, err
}

func (i *Insert) push(ctx context.Context, w *write.Writer) error {
	sink := pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		conformer, err := i.to.newConformer()
		return &inserter{w.Consumer(), conformer}, err
	})
	if !i.Sorted {
		return i.rows.Run(ctx, sink)
	}
	consumer, err := sink(nil)
	if err != nil {
		return err
	}
	if err := i.rows.Each(ctx, consumer.Push); err != nil {
		return err
	}
	return consumer.Finish()
}

// inserter is one worker's end of an Insert.
type inserter struct {
	*write.Consumer
	conformer *conformer
}

func (i *inserter) Push(batch *vector.Batch) error {
	return i.conformer.conform(batch, &vector.Batch{}, i.store)
}

func (i *inserter) store(rows *vector.Batch, _ int) error {
	if err := i.conformer.observe(nil, rows); err != nil {
		return err
	}
	return i.Consumer.Push(rows)
}
