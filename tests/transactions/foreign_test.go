package transactions

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/checkpoint"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/tests/testkit/simtest"
)

var (
	foreignTypes   = []*vector.Type{vector.Int32Type, vector.StringType, vector.Int32Type}
	foreignColumns = []parquet.Column{
		{Name: "id", Type: foreignTypes[0]}, {Name: "list", Type: foreignTypes[1]}, {Name: "parent", Type: foreignTypes[2]},
	}
	errForeignConflict = errors.New("another writer came first")
)

// foreignTable is a table as another engine has it. It shares only the file formats with the servers,
// and knows nothing of fences, epochs or the catalog.
type foreignTable struct {
	name    string
	store   objectstore.Store
	root    objectstore.Location
	log     logfile.Log
	version int64
	// state has the protocol, the metadata, the files and the tombstones.
	state action.Actions
	apps  map[string]action.AppTransaction
}

func openForeign(store objectstore.Store, name string) *foreignTable {
	root := objectstore.MemoryRoot().Join(name)
	log := logfile.Log{Store: store, Folder: root.Join(delta.LogFolder)}
	return &foreignTable{name: name, store: store, root: root, log: log, version: -1, apps: map[string]action.AppTransaction{}}
}

func (f *foreignTable) refresh(ctx context.Context) error {
	listing, err := f.log.List(ctx, f.version+1, logfile.Newest)
	if err != nil || listing.LastVersion() <= f.version {
		return err
	}
	commits, err := f.log.ReadCommits(ctx, f.version+1, listing.LastVersion())
	for _, commit := range commits {
		f.apply(commit.Actions)
	}
	return err
}

func (f *foreignTable) apply(commit action.Actions) {
	f.version++
	if commit.Protocol != nil {
		f.state.Protocol = commit.Protocol
	}
	if commit.Metadata != nil {
		f.state.Metadata = commit.Metadata
	}
	for _, remove := range commit.Removes {
		f.forget(remove.Path, remove.DeletionVector)
		f.state.Removes = append(f.state.Removes, remove)
	}
	for _, add := range commit.Adds {
		f.forget(add.Path, add.DeletionVector)
		f.state.Adds = append(f.state.Adds, add)
	}
	for _, app := range commit.AppTransactions {
		f.apps[app.AppID] = app
	}
}

func (f *foreignTable) forget(path string, deleted *action.DeletionVector) {
	f.state.Adds = slices.DeleteFunc(f.state.Adds, func(a *action.Add) bool { return a.Path == path && a.DeletionVector.ID() == deleted.ID() })
	f.state.Removes = slices.DeleteFunc(f.state.Removes, func(r *action.Remove) bool { return r.Path == path && r.DeletionVector.ID() == deleted.ID() })
}

// scan returns the latest version's rows.
func (f *foreignTable) scan(ctx context.Context) (*vector.Batch, error) {
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	rows := vector.NewBatch(foreignTypes)
	for _, add := range f.state.Adds {
		deleted, err := delta.NewTable(f.store, f.root, nil).ReadDeletionVector(ctx, add.DeletionVector)
		if err != nil {
			return nil, err
		}
		file, err := parquet.Open(ctx, f.store, f.root.Join(add.Path), add.Size)
		if err != nil {
			return nil, err
		}
		var position uint64
		err = file.Read(ctx, foreignColumns, func(batch *vector.Batch) error {
			for i := range batch.Rows {
				if !deleted.Contains(position) {
					rows.AppendRow(batch.Row(i)...)
				}
				position++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (f *foreignTable) rows(ctx context.Context) ([]row, error) {
	batch, err := f.scan(ctx)
	if err != nil {
		return nil, err
	}
	var answer simtest.Answer
	err = answer.Rows(batch)
	for i, line := range answer.Lines {
		answer.Lines[i] = slices.Insert(line, 0, f.name)
	}
	return parseRows(answer.Lines), err
}

func (f *foreignTable) writeFile(ctx context.Context, t *transaction, rows *vector.Batch, dataChange bool) (*action.Add, error) {
	var content bytes.Buffer
	writer := must(parquet.NewWriter(&content, foreignColumns, parquet.WriterOptions{}))
	if err := writer.Write(rows); err != nil {
		return nil, err
	}
	if _, err := writer.Close(); err != nil {
		return nil, err
	}
	add := &action.Add{
		Path: fmt.Sprintf("foreign-%d.parquet", t.number), Size: int64(content.Len()), DataChange: dataChange,
		ModificationTime: time.Now().UnixMilli(), Stats: fmt.Sprintf(`{"numRecords":%d}`, rows.Rows),
	}
	return add, objectstore.Put(ctx, f.store, f.root.Join(add.Path), content.Bytes())
}

// commit takes the next free version, unless a winner has changed the metadata or one of the files that it replaces.
func (f *foreignTable) commit(ctx context.Context, operation string, add *action.Add, replaces []*action.Add) error {
	metadata := f.state.Metadata
	actions := action.Actions{Adds: []*action.Add{add}}
	for _, old := range replaces {
		actions.Removes = append(actions.Removes, old.Remove(false))
	}
	for f.state.Metadata == metadata && !slices.ContainsFunc(replaces, func(a *action.Add) bool { return !slices.Contains(f.state.Adds, a) }) {
		info := fmt.Appendf(nil, `{"timestamp":%d,"operation":%q,"isBlindAppend":%t}`, time.Now().UnixMilli(), operation, replaces == nil)
		var content bytes.Buffer
		if err := action.WriteCommit(&content, info, actions); err != nil {
			return err
		}
		if err := f.store.PutIfAbsent(ctx, f.log.CommitFile(f.version+1), content.Bytes()); !errors.Is(err, objectstore.ErrExists) {
			return err
		}
		if err := f.refresh(ctx); err != nil {
			return err
		}
	}
	return errForeignConflict
}

func (f *foreignTable) append(ctx context.Context, t *transaction) error {
	k := key{f.name, freshIDs + t.number}
	t.writes = []key{k}
	rows := vector.NewBatch(foreignTypes)
	rows.AppendRow(vector.Int32Value(int32(k.id)), vector.StringValue(fmt.Sprint(t.number)), vector.NullValue(vector.Int32Type))
	if err := f.refresh(ctx); err != nil {
		return err
	}
	add, err := f.writeFile(ctx, t, rows, true)
	if err != nil {
		return err
	}
	return f.commit(ctx, "WRITE", add, nil)
}

func (f *foreignTable) compact(ctx context.Context, t *transaction) error {
	rows, err := f.scan(ctx)
	if err != nil {
		return err
	}
	add, err := f.writeFile(ctx, t, rows, false)
	if err != nil {
		return err
	}
	return f.commit(ctx, "OPTIMIZE", add, slices.Clone(f.state.Adds))
}

func (f *foreignTable) checkpoint(ctx context.Context, _ *transaction) error {
	if err := f.refresh(ctx); err != nil {
		return err
	}
	state := f.state
	for _, id := range slices.Sorted(maps.Keys(f.apps)) {
		state.AppTransactions = append(state.AppTransactions, f.apps[id])
	}
	file, err := checkpoint.Encode(ctx, checkpoint.State{Version: f.version, Actions: state})
	if err != nil {
		return err
	}
	return file.Put(ctx, f.log)
}

func (f *foreignTable) read(ctx context.Context, t *transaction) error {
	rows, err := f.rows(ctx)
	if err == nil {
		t.reads = []read{{scope: scope{tables: []string{f.name}}, rows: rows}}
	}
	return err
}

// foreignJob is one thing that the other engine does.
type foreignJob struct {
	number      int
	table, verb string
}

var foreignVerbs = map[string]func(*foreignTable, context.Context, *transaction) error{
	"append": (*foreignTable).append, "compact": (*foreignTable).compact,
	"checkpoint": (*foreignTable).checkpoint, "read": (*foreignTable).read,
}

func (c *cluster) runForeign(ctx context.Context, job foreignJob) {
	t := c.begin(job.number, byPath)
	c.note("%v by another engine: %s %s", t, job.verb, job.table)
	err := foreignVerbs[job.verb](c.foreign[job.table], ctx, t)
	t.ended = c.now()
	c.note("%v    %v", t, err)
	if err == nil {
		t.outcome = acknowledged
	} else if !errors.Is(err, errForeignConflict) {
		c.report(wrongAnswer, "%v: another engine cannot %s %s: %v", t, job.verb, job.table, err)
	}
}
