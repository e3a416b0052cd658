package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

const insertVerb = "INSERT 0"

func bindInsert(ctx context.Context, env *command.Env, s *sql.Insert) (*command.Command, error) {
	resolve := env.Txn.ForAppend
	overwrites := s.Overwrite || s.ReplaceWhere != nil
	if overwrites || s.OnConflict != nil {
		resolve = env.Txn.ForWrite
	}
	j, err := openReturning(ctx, env, resolve, s.Table, s.Alias, s.Returning)
	if err != nil {
		return nil, err
	}
	if s.OnConflict != nil {
		return j.bindUpsert(s)
	}
	insertion, err := j.target.Insert(s)
	if err != nil {
		return nil, err
	}
	if overwrites {
		return j.bindOverwrite(s, insertion)
	}
	return j.appendCommand(insertVerb, insertion.Rows), nil
}

// InsertableFields returns the columns that a load fills unless it names others.
func InsertableFields(ctx context.Context, env *command.Env, table sql.TableName) ([]vector.Field, error) {
	j, err := openJob(ctx, env, env.Txn.ForAppend, table)
	if err != nil {
		return nil, err
	}
	return j.target.Loadable(), nil
}

// InsertFrom binds COPY FROM. The source's fields go by position to the columns, or
// without any to the InsertableFields. The condition, which may be nil, reads the source's fields.
// Partial is as in dml.Target.Load.
func InsertFrom(ctx context.Context, env *command.Env, table sql.TableName, columns []sql.Ident, partial []int, source plan.Source, where sql.Expr) (*command.Command, error) {
	j, err := openJob(ctx, env, env.Txn.ForAppend, table)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		for _, field := range j.target.Loadable() {
			columns = append(columns, sql.Ident{Text: field.Name})
		}
	}
	input, _ := env.Binder.Scan(&planner.Table{Name: table.Name, Source: source}, table.Name)
	if where != nil {
		if err := env.Binder.Where(input, where); err != nil {
			return nil, err
		}
	}
	rows, err := j.target.Load(input.Node, input.Columns(), columns, partial)
	if err != nil {
		return nil, err
	}
	return j.appendCommand("COPY", rows), nil
}

// appendCommand leaves few rows in memory, for the transaction to write together with others.
func (j *job) appendCommand(verb string, rows plan.Node) *command.Command {
	return j.command(verb, rows, func(ctx context.Context) (change txn.Change, result command.Result, err error) {
		w, err := j.newWriter(ctx, nil)
		if err != nil {
			return change, result, err
		}
		defer w.Abort()
		if err := j.push(ctx, rows, w); err != nil {
			return change, result, err
		}
		if held := w.TakeHeld(); held != nil {
			change.Rows = &txn.Rows{Batch: held, Write: rowWriter(writerOptions(j.env, nil))}
		} else if change.Actions.Adds, err = w.Close(); err != nil {
			return change, result, err
		}
		change.Operation = j.writeOperation("Append", Written{change.Actions.Adds, w.Rows()})
		return change, command.Result{Inserted: w.Rows()}, nil
	})
}

func rowWriter(options write.Options) txn.RowWriter {
	return func(ctx context.Context, table *delta.Snapshot, batches []*vector.Batch, track txn.Tracker) ([]*delta.Add, error) {
		options.Track = track
		return write.Batches(ctx, table, batches, options)
	}
}

// Written is rows that are in files.
type Written struct {
	Files []*delta.Add
	Rows  int64
}

// Metrics are those of a WRITE.
func (w Written) Metrics() map[string]int64 {
	metrics := txn.FileMetrics(w.Files)
	metrics["numOutputRows"] = w.Rows
	return metrics
}

func (j *job) writeOperation(mode string, written Written) delta.Operation {
	return delta.Operation{Name: "WRITE", Metrics: written.Metrics(), Parameters: map[string]string{
		"mode": mode, "partitionBy": delta.JSONList(j.target.Snapshot.Metadata.PartitionColumns),
	}}
}

// Fill writes a query's rows into a table that is being created with the definition.
func Fill(ctx context.Context, env *command.Env, table *txn.Table, definition *delta.Snapshot, query plan.Node) (Written, error) {
	j, err := newJob(env, table, definition)
	if err != nil {
		return Written{}, err
	}
	rows, err := j.target.Load(query, query.Columns(), nil, nil)
	if err != nil {
		return Written{}, err
	}
	return j.write(ctx, rows)
}

func (j *job) write(ctx context.Context, rows plan.Node) (Written, error) {
	w, err := j.newWriter(ctx, nil)
	if err != nil {
		return Written{}, err
	}
	defer w.Abort()
	if err := j.push(ctx, rows, w); err != nil {
		return Written{}, err
	}
	files, err := w.Close()
	return Written{files, w.Rows()}, err
}

// push runs a plan of the table's rows into a writer. Sorted rows keep their order, and so their files' narrow bounds.
func (j *job) push(ctx context.Context, rows plan.Node, w *write.Writer) error {
	sink := pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		conformer, err := j.newConformer()
		return &inserter{w.Consumer(), conformer}, err
	})
	if !isSorted(rows) {
		return j.env.Run(ctx, rows, sink)
	}
	consumer, err := sink(nil)
	if err != nil {
		return err
	}
	if err := j.env.Each(ctx, rows, consumer.Push); err != nil {
		return err
	}
	return consumer.Finish()
}

func isSorted(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Sort:
		return true
	case *plan.Project:
		return isSorted(n.Input)
	case *plan.Limit:
		return isSorted(n.Input)
	case *plan.With:
		return isSorted(n.Body)
	}
	return false
}

// inserter writes the rows that pass a conformer.
type inserter struct {
	*write.Consumer
	conformer *conformer
}

func (i *inserter) Push(batch *vector.Batch) error {
	rows, err := i.conformer.conform(batch)
	if err != nil {
		return err
	}
	return i.Consumer.Push(rows)
}
