package probe

import (
	"context"
	"iter"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// builder makes plans whose columns are the parts of a key.
type builder struct{ ids *plan.IDs }

// Plan returns the set's keys as a plan that has not been optimized. The set must not be empty.
func (s Set) Plan(ids *plan.IDs) plan.Node { return builder{ids}.set(s) }

func (b builder) answer(q Question) (plan.Node, error) {
	wanted := b.set(q.Wanted)
	stored := b.keysOf(q.As, q.In)
	switch q.Occur {
	case Never:
		return join(plan.AntiJoin, wanted, stored, q.As), nil
	case AtLeastOnce:
		return join(plan.SemiJoin, wanted, stored, q.As), nil
	}
	return b.repeated(join(plan.SemiJoin, stored, wanted, q.As))
}

func join(kind plan.JoinKind, left, right plan.Node, key *Key) plan.Node {
	var equal []expr.Expr
	for i, column := range left.Columns() {
		same := &expr.Compare{Op: expr.Eq, Left: column.Ref(), Right: right.Columns()[i].Ref()}
		if key.NullsEqual {
			same.Op = expr.NotDistinct
		}
		equal = append(equal, same)
	}
	return &plan.Join{Kind: kind, Left: left, Right: right, Condition: expr.AllOf(equal...)}
}

func (b builder) repeated(keys plan.Node) (plan.Node, error) {
	count, err := aggregate.Resolve("count")
	if err != nil {
		return nil, err
	}
	groups := plan.Distinct(keys, b.ids)
	parts := groups.Columns()
	rows := b.ids.NewColumn("count", vector.Int64Type)
	groups.Calls = []plan.AggregateCall{{Column: rows, Function: count}}
	several := &expr.Compare{Op: expr.Gt, Left: rows.Ref(), Right: expr.Const(vector.Int64Value(1))}
	return &plan.Project{Input: &plan.Filter{Input: groups, Predicate: several}, Items: plan.PassThrough(parts)}, nil
}

func (b builder) set(s Set) plan.Node {
	switch {
	case s.listed != nil:
		return b.scan(&batchSource{fields: fieldsOf(s.listed), batches: []*vector.Batch{s.listed}})
	case s.spooled != nil:
		return b.scan(s.spooled)
	}
	return b.keysOf(s.key, s.rows)
}

func (b builder) keysOf(key *Key, rows Rows) plan.Node {
	fields := key.table.Schema.Columns()
	stored := b.extract(key, b.scan(&plan.DeltaTable{Snapshot: key.withFiles(rows), Schema: fields}))
	batches := slices.AppendSeq(slices.Clip(rows.Batches), rows.Held.Newest())
	if len(batches) == 0 {
		return stored
	}
	held := b.extract(key, b.scan(&batchSource{fields: fields, batches: batches}))
	if len(rows.Files) == 0 {
		return held
	}
	union := &plan.SetOp{Kind: plan.Union, All: true, Branches: []plan.Node{stored, held}}
	for _, t := range key.Types() {
		union.Output = append(union.Output, b.ids.NewColumn("key", t))
	}
	return union
}

// keysByFile yields the keys in some files, and after them the index of each one's file.
func (b builder) keysByFile(key *Key, files []*action.Add) plan.Node {
	scan := b.scan(&plan.DeltaTable{Snapshot: key.withFiles(Rows{Files: files}), Schema: key.table.Schema.Columns()})
	file := b.ids.NewColumn("file", vector.Int64Type)
	scan.Output = append(scan.Output, plan.ScanColumn{Column: file, Field: plan.FileField})
	return b.extract(key, scan, file)
}

// withFiles returns a table that has the key's columns and the rows' files.
func (k *Key) withFiles(rows Rows) *delta.Snapshot {
	if rows.table != nil && rows.table.Metadata.SchemaString == k.table.Metadata.SchemaString {
		return rows.table
	}
	table := *k.table
	table.Files = table.FilesOf(rows.Files)
	return &table
}

func (b builder) scan(source plan.Source) *plan.Scan {
	scan := &plan.Scan{Source: source}
	for i, column := range dml.NewColumns(b.ids, source.Fields()) {
		scan.Output = append(scan.Output, plan.ScanColumn{Column: column, Field: i})
	}
	return scan
}

// extract does in a plan what an Extractor does, and passes more columns on.
func (b builder) extract(key *Key, rows plan.Node, more ...plan.Column) plan.Node {
	scanned := map[expr.ColumnID]expr.Expr{}
	for i, column := range rows.Columns()[:len(key.row)] {
		scanned[key.row[i].ID] = column.Ref()
	}
	if key.Where != nil {
		rows = &plan.Filter{Input: rows, Predicate: expr.Substitute(key.Where, scanned)}
	}
	parts := &plan.Project{Input: rows}
	var present []expr.Expr
	for _, part := range key.Parts {
		column := b.ids.NewColumn("key", part.Type())
		parts.Items = append(parts.Items, plan.Item{Column: column, Expr: expr.Substitute(part, scanned)})
		present = append(present, &expr.IsNull{Arg: column.Ref(), Negated: true})
	}
	parts.Items = append(parts.Items, plan.PassThrough(more)...)
	if key.NullsEqual {
		return parts
	}
	return &plan.Filter{Input: parts, Predicate: expr.AllOf(present...)}
}

// batchSource is a plan.BatchSource of rows in memory.
type batchSource struct {
	fields  []vector.Field
	batches []*vector.Batch
}

func (s *batchSource) Fields() []vector.Field { return s.fields }

func (s *batchSource) EstimatedRows() (rows int64) {
	for _, batch := range s.batches {
		rows += int64(batch.Rows)
	}
	return rows
}

func (s *batchSource) Splits(_ context.Context, request plan.ScanRequest) iter.Seq2[plan.Split, error] {
	return plan.SplitsOf(func(_ context.Context, emit func(*vector.Batch) error) error {
		var slice vector.Batch
		for _, batch := range s.batches {
			asked := &vector.Batch{Rows: batch.Rows}
			for _, field := range request.Fields {
				asked.Columns = append(asked.Columns, batch.Columns[field])
			}
			for from := 0; from < batch.Rows; from += request.BatchRows {
				slice.Slice(asked, from, min(from+request.BatchRows, batch.Rows))
				if err := emit(&slice); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
