package aggregate

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// holistic is an aggregate that has no small state: it reads all of a group's rows, in an order.
type holistic struct {
	// skipNulls leaves out the rows whose first argument is NULL.
	skipNulls bool
	// finishEmpty reads a group without rows too, which is otherwise NULL.
	finishEmpty bool
	// byValue has the rows read in the order of the first argument, and not in the call's.
	byValue bool
	// unique leaves out the repeats of the first argument.
	unique    bool
	newReader func(env *expr.Env, f *Function) reader
}

// reader makes the results of groups, one after another. It keeps none of the arguments' memory.
type reader interface {
	// begin starts a group of that many rows, whose result will be appended to out.
	begin(out *vector.Vector, rows int)
	// read takes the group's next rows, at least one.
	read(args []*vector.Vector, rows []int32) error
	end() error
	// bytes is what it holds apart from out.
	bytes() int
}

func (h holistic) function(result *vector.Type, params ...*vector.Type) *Function {
	f := &Function{Params: params, Result: result, OrderSensitive: !h.byValue, IgnoresDuplicates: h.unique, holistic: &h}
	f.newStates = func(env *expr.Env) States { return (&Call{Function: f, Inputs: params}).NewStates(env) }
	return f
}

// Finisher computes a holistic call from the rows of one group after another, leaving
// DISTINCT and FILTER to its caller. A group comes either Whole, or sorted and in pieces:
// Begin, Read, End.
//
// The inputs are flat, except that those which no row varies may be constant, apart from the first and the sort keys.
type Finisher struct {
	// Order is that in which Read wants the rows, by positions among the inputs. It is nil for their order of arrival.
	Order []keys.Order

	*holistic
	env    *expr.Env
	reader reader
	// selection is the reader, if that needs no sort of a whole group.
	selection *quantiles
	// out is nil while the group's result is NULL for want of rows.
	out    *vector.Vector
	sorter keys.Sorter
}

// NewFinisher returns a finisher for a call whose function IsHolistic.
func (c *Call) NewFinisher(env *expr.Env) *Finisher {
	function := c.Function
	f := &Finisher{Order: c.order(), holistic: function.holistic, env: env, reader: function.holistic.newReader(env, function)}
	if f.byValue {
		f.Order = []keys.Order{{Descending: function.descending, NullsFirst: function.nullsFirst}}
	}
	if q, ok := f.reader.(*quantiles); ok && hasOrdinals(function.Params[0]) {
		f.selection = q
	}
	if f.unique && f.Order != nil {
		f.reader = &uniqueReader{reader: f.reader, types: function.Params}
	}
	return f
}

// Relevant narrows rows, in place, to those that the call reads. The other methods take only such rows.
func (f *Finisher) Relevant(rows []int32, inputs []*vector.Vector) []int32 {
	if f.skipNulls {
		return keys.DropNulls(rows, inputs[0])
	}
	return rows
}

// narrowedRows is from how many rows a percentile is worth sorting only some of them.
const narrowedRows = 256

// Whole appends the result of a group to out. It may overwrite the rows.
func (f *Finisher) Whole(out *vector.Vector, inputs []*vector.Vector, rows []int32) error {
	f.Begin(out, len(rows))
	if f.selection != nil && len(rows) > 0 {
		return f.selection.selectFrom(inputs, rows)
	}
	if q, ok := f.reader.(*quantiles); ok && len(rows) >= narrowedRows {
		var err error
		if rows, err = q.narrow(inputs, rows); err != nil {
			return err
		}
	}
	if f.Order != nil && len(rows) > 1 {
		if err := f.sorter.SortUntil(f.env.Canceled, rows, inputs, f.Order); err != nil {
			return err
		}
	}
	for piece := range slices.Chunk(rows, vector.DefaultBatchRows) {
		if err := f.Read(inputs, piece); err != nil {
			return err
		}
		if len(piece) == vector.DefaultBatchRows {
			if err := f.env.Canceled(); err != nil {
				return err
			}
		}
	}
	return f.End()
}

// WholeBytes estimates the memory that Whole takes for a group with these values of the first argument.
func (f *Finisher) WholeBytes(values *vector.Vector) int {
	bytes := 0
	switch {
	case f.selection != nil:
		bytes = 8 * values.Len()
	case f.Order != nil:
		bytes = keys.SortBytesPerRow * values.Len()
	}
	if _, ok := f.reader.(*quantiles); ok && f.selection == nil {
		bytes += 16 * values.Len()
	}
	if !f.byValue {
		// A result grows by doubling, or is copied when it is complete.
		bytes += 2 * (values.Weight(0, values.Len()) + values.Len()*values.Type.RowBytes())
	}
	return bytes
}

// Begin starts a group of that many rows.
func (f *Finisher) Begin(out *vector.Vector, rows int) {
	f.out = nil
	if rows == 0 && !f.finishEmpty {
		out.AppendNulls(1)
		return
	}
	f.out = out
	f.reader.begin(out, rows)
}

// Read takes the group's next rows.
func (f *Finisher) Read(inputs []*vector.Vector, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	return f.reader.read(inputs, rows)
}

// End appends the group's result.
func (f *Finisher) End() error {
	if f.out == nil {
		return nil
	}
	return f.reader.end()
}

// Bytes estimates the memory that the group's result takes so far.
func (f *Finisher) Bytes() int {
	if f.out == nil {
		return 0
	}
	return f.out.Bytes() + f.reader.bytes()
}

// uniqueReader passes on the first row with each value.
type uniqueReader struct {
	reader
	types   []*vector.Type
	seen    *keys.Table
	picked  vector.Batch
	numbers []int32
}

func (u *uniqueReader) begin(out *vector.Vector, rows int) {
	u.seen = keys.NewTable(u.types)
	u.reader.begin(out, rows)
}

func (u *uniqueReader) read(args []*vector.Vector, rows []int32) error {
	u.picked.Gather(&vector.Batch{Columns: args[:1]}, rows)
	u.numbers = keys.Sized(u.numbers, len(rows))
	if added := u.seen.Insert(u.picked.Columns, u.numbers); len(added) > 0 {
		return u.reader.read(u.picked.Columns, added)
	}
	return nil
}

func (u *uniqueReader) bytes() int { return u.reader.bytes() + u.seen.Bytes() }
