package group

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/vector"
)

// taskBatches is how many batches of rows a task takes, unless one group has more.
const taskBatches = 8

// arranged is a pile in memory, with the rows of each group side by side in their order of arrival.
type arranged struct {
	keys *vector.Batch
	// rows has flat columns, but dictionaries for nested types.
	rows *vector.Batch
	// starts has the first row of each group, and then the number of rows.
	starts []int32
	bytes  int
}

// arrange is a counting sort by group, in which each keeper moves its own rows.
func (p *pile) arrange(ctx context.Context) (*arranged, error) {
	// These are at first the sizes of a keeper's groups, and then where their next rows go.
	cursors := make([][]int32, len(p.keepers))
	err := pipeline.Parallel(ctx, len(p.keepers), func(ctx context.Context, id int) (err error) {
		cursors[id], err = p.keepers[id].sizes(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	numbers, err := p.uniteKeys(ctx)
	if err != nil {
		return nil, err
	}
	a := &arranged{keys: p.keepers[0].table.Keys, rows: &vector.Batch{Rows: p.rows()}}
	a.allot(cursors, numbers)
	nested := make([]*vector.Vector, len(p.kept))
	for column, t := range p.kept {
		if t.IsNested() {
			if nested[column], err = p.numberNested(ctx, column); err != nil {
				return nil, err
			}
			a.bytes += nested[column].Bytes()
			t = vector.Int32Type
		}
		a.rows.Columns = append(a.rows.Columns, vector.New(t, a.rows.Rows))
	}
	p.prepareFor(a)
	err = pipeline.Parallel(ctx, len(p.keepers), func(ctx context.Context, id int) error {
		return p.keepers[id].moveRows(ctx, a.rows, cursors[id])
	})
	for column, values := range nested {
		if codes := a.rows.Columns[column]; values != nil {
			dictionary := &vector.Vector{}
			copy(dictionary.ResetDictionary(values, a.rows.Rows), vector.Values[int32](codes))
			dictionary.Nulls = codes.Nulls
			a.rows.Columns[column] = dictionary
		}
	}
	p.keepers = nil
	p.memory.Shrink(max(p.memory.Size()-int64(a.bytes+a.keys.Bytes()+4*len(a.starts)), 0))
	return a, err
}

// uniteKeys adds all keys to the first keeper's table, and returns the numbers there of each keeper's groups.
func (p *pile) uniteKeys(ctx context.Context) ([][]int32, error) {
	united := p.keepers[0].table
	numbers := make([][]int32, len(p.keepers))
	var piece vector.Batch
	for id, k := range p.keepers {
		numbers[id] = vector.Identity(nil, k.table.Len())
		if id == 0 || len(p.KeyTypes) == 0 {
			continue
		}
		done := 0
		err := p.Query.Slices(&piece, k.table.Keys, 0, k.table.Len(), func(batch *vector.Batch) error {
			united.Insert(batch.Columns, numbers[id][done:done+batch.Rows])
			done += batch.Rows
			return pipeline.Cancelled(ctx)
		})
		if err != nil {
			return nil, err
		}
		k.grouper = grouper{}
	}
	return numbers, nil
}

// allot sets starts, and turns the size of each keeper's groups into the place of their first row.
func (a *arranged) allot(sizes, numbers [][]int32) {
	a.starts = make([]int32, a.keys.Rows+1)
	next := a.starts[1:]
	for id := range sizes {
		for group, size := range sizes[id] {
			next[numbers[id][group]] += size
		}
	}
	start := int32(0)
	for number, size := range next {
		next[number] = start
		start += size
	}
	for id := range sizes {
		for group, size := range sizes[id] {
			place := &next[numbers[id][group]]
			sizes[id][group] = *place
			*place += size
		}
	}
}

// numberNested moves a nested column into one vector, and leaves each row's place in that.
func (p *pile) numberNested(ctx context.Context, column int) (*vector.Vector, error) {
	all := vector.New(p.kept[column], 0)
	for _, k := range p.keepers {
		for _, c := range k.chunks {
			places := make([]int32, c.rows.Rows)
			for row := range places {
				places[row] = int32(all.Len() + row)
			}
			values := c.rows.Columns[column]
			all.Append(values)
			c.rows.Columns[column] = vector.Of(vector.Int32Type, places)
			c.rows.Columns[column].Nulls = values.Nulls
			if err := pipeline.Cancelled(ctx); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// prepareFor gives NULL flags to the columns that will need them, and counts the bytes that the rows will hold.
func (p *pile) prepareFor(a *arranged) {
	for _, k := range p.keepers {
		for _, c := range k.chunks {
			for i, column := range c.rows.Columns {
				a.bytes += max(column.Bytes(), c.rows.Rows*column.Type.RowBytes())
				if column.Nulls != nil {
					a.rows.Columns[i].WritableNulls()
				}
			}
		}
	}
}

func (k *keeper) moveRows(ctx context.Context, to *vector.Batch, cursors []int32) error {
	for i, c := range k.chunks {
		places := c.groups
		for row, group := range places {
			places[row] = cursors[group]
			cursors[group]++
		}
		for column, values := range c.rows.Columns {
			scatterVector(to.Columns[column], values, places)
		}
		k.chunks[i] = chunk{}
		if err := pipeline.Cancelled(ctx); err != nil {
			return err
		}
	}
	return nil
}

// scatterVector writes each row at its place. Strings stay where they are.
func scatterVector(to, from *vector.Vector, places []int32) {
	if from.Nulls != nil {
		scatter(to.Nulls, from.Nulls, places)
	}
	switch p := from.Type.Physical(); {
	case p == vector.PhysicalString:
		scatter(vector.Values[string](to), vector.Values[string](from), places)
	case p.Width() == 1:
		scatter(vector.Values[int8](to), vector.Values[int8](from), places)
	case p.Width() == 2:
		scatter(vector.Values[int16](to), vector.Values[int16](from), places)
	case p.Width() == 4:
		scatter(vector.Values[int32](to), vector.Values[int32](from), places)
	case p.Width() == 8:
		scatter(vector.Values[int64](to), vector.Values[int64](from), places)
	default:
		scatter(vector.Values[vector.Int128](to), vector.Values[vector.Int128](from), places)
	}
}

func scatter[T vector.Element](to, from []T, places []int32) {
	for row, value := range from[:len(places)] {
		to[places[row]] = value
	}
}

// tasks divides the groups into ranges of about equal rows.
func (a *arranged) tasks(batchSize int) (tasks []task) {
	rows := int32(min(taskBatches*batchSize, vector.BatchBytes/(1+a.bytes/max(a.rows.Rows, 1))))
	for first := 0; first < a.keys.Rows; {
		ends := a.starts[first+1 : 1+min(first+batchSize, a.keys.Rows)]
		fitting, _ := slices.BinarySearch(ends, a.starts[first]+rows)
		from, to := first, first+max(fitting, 1)
		tasks = append(tasks, func(ctx context.Context, f *finishing, emit pipeline.ConsumerFunc) error {
			return f.finishRange(ctx, a, from, to, emit)
		})
		first = to
	}
	return tasks
}
