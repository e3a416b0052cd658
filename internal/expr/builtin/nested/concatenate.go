package nested

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// joining makes an array of its arguments in order, spreading those that are arrays of the result's type.
func joining(_ *expr.Env, call *expr.Call) expr.KernelMaker {
	switch t := call.Typ.Element(); {
	case t.IsNested():
		return define.Batchwise(new(nestedJoiner).join)
	case t.Physical() == vector.PhysicalString:
		return define.Batchwise(joinPlain[string])
	case t.Physical().Width() == 1:
		return define.Batchwise(joinPlain[int8])
	case t.Physical().Width() == 2:
		return define.Batchwise(joinPlain[int16])
	case t.Physical().Width() == 4:
		return define.Batchwise(joinPlain[int32])
	case t.Physical().Width() == 8:
		return define.Batchwise(joinPlain[int64])
	}
	return define.Batchwise(joinPlain[vector.Int128])
}

// nestedJoiner copies each argument's elements at once, and then brings them into order.
type nestedJoiner struct {
	pool         vector.Vector
	rows, places []int32
}

func (j *nestedJoiner) join(r *define.Row) {
	spans := vector.Values[vector.Span](r.Out)
	elements := r.Out.Children[0]
	total := layOut(r, spans)
	weight := (&vector.Batch{Columns: r.Args}).Weight(0, len(spans))
	if total == 0 || !r.Fits(1, weight+total*elements.Type.RowBytes()) {
		return
	}
	j.pool.Reset(elements.Type, 0)
	j.places = vector.Identity(j.places, total)
	for i, arg := range r.Args {
		source := arg
		if isSpread(r, i) {
			source = arg.Children[0]
		}
		j.rows = j.rows[:0]
		for row := range spans {
			list := define.List{From: row, To: row + 1}
			if source != arg {
				list = define.ListAt(arg, row)
			}
			for element := list.From; element < list.To; element++ {
				j.places[spans[row].Offset+spans[row].Length] = int32(j.pool.Len() + len(j.rows))
				j.rows = append(j.rows, int32(element))
				spans[row].Length++
			}
		}
		j.pool.AppendSelected(source, j.rows)
	}
	elements.Gather(&j.pool, j.places)
}

// isSpread reports whether an argument is an array of the result's elements, and not one of them.
func isSpread(r *define.Row, arg int) bool {
	t := r.Call.Args[arg].Type()
	return t.Kind == vector.List && !t.Equal(r.Call.Typ.Element())
}

// joinPlain lays the results out, and then fills them in one argument at a time.
func joinPlain[T vector.Element](r *define.Row) {
	spans := vector.Values[vector.Span](r.Out)
	elements := r.Out.Children[0]
	total := layOut(r, spans)
	if !r.Fits(int64(total), elements.Type.RowBytes()) {
		return
	}
	elements.Resize(total)
	values := vector.Values[T](elements)
	for i, arg := range r.Args {
		if isSpread(r, i) {
			addLists(elements, values, spans, arg)
			continue
		}
		for row, value := range vector.Values[T](arg) {
			at := spans[row].Offset + spans[row].Length
			values[at] = value
			spans[row].Length++
			if arg.IsNull(row) {
				elements.SetNull(int(at))
			}
		}
	}
}

// layOut makes each result an empty list with room for its elements, or NULL, and counts them all.
func layOut(r *define.Row, spans []vector.Span) (total int) {
	var lists []define.Spans
	for i, arg := range r.Args {
		if isSpread(r, i) {
			lists = append(lists, define.SpansOf(arg))
		}
	}
	singles := len(r.Args) - len(lists)
	for row := range spans {
		spans[row] = vector.Span{Offset: int32(total)}
		total += singles
		allNull := singles == 0 && len(lists) > 0
		for i := range lists {
			total += lists[i].At(row).Len()
			allNull = allNull && r.Args[i].IsNull(row)
		}
		if allNull {
			r.Out.SetNull(row)
		}
	}
	return total
}

func addLists[T vector.Element](elements *vector.Vector, values []T, spans []vector.Span, arg *vector.Vector) {
	lists := define.SpansOf(arg)
	source := arg.Children[0]
	given := vector.Values[T](source)
	for row := range spans {
		list := lists.At(row)
		at := spans[row].Offset + spans[row].Length
		spans[row].Length += int32(copy(values[at:], given[list.From:list.To]))
		if source.FirstNull(list.From, list.To) >= 0 {
			copy(elements.WritableNulls()[at:], source.Nulls[list.From:list.To])
		}
	}
}

func innermost(v *vector.Vector) *vector.Vector { return v.Children[0].Children[0] }

func flattening(r *define.Row) define.Chooser {
	inner := define.SpansOf(r.Args[0].Children[0])
	size := r.Call.Typ.Element().RowBytes()
	return func(rows []int32, list define.List) []int32 {
		for i := list.From; i < list.To && r.Check(r.Env.Afford(len(rows)*size)); i++ {
			rows = appendRows(rows, inner.At(i))
		}
		if hasNull(list) {
			r.Null()
		}
		return rows
	}
}

// textJoiner writes an array's innermost elements with a delimiter between them.
type textJoiner struct {
	format text.Formatter
	// texts are the innermost elements, if they are written as they are.
	texts             []string
	before, delimiter string
}

func joiningText(env *expr.Env, call *expr.Call) expr.KernelMaker {
	t := call.Args[0].Type()
	for t.Kind == vector.List {
		t = t.Element()
	}
	j := &textJoiner{format: text.NewFormatter(t, env.Text())}
	return define.OfList(func(r *define.Row) func(define.List) string {
		delimiters := vector.Values[string](r.Args[1])
		j.texts = nil
		if elements := r.Args[0].Children[0]; elements.Type.Equal(define.Text) {
			j.texts = vector.Values[string](elements)
		}
		return func(list define.List) string {
			if r.IsNull(0) || r.IsNull(1) {
				r.Null()
				return ""
			}
			j.before = ""
			j.delimiter = delimiters[r.Index]
			return r.Keep(j.write(r, r.Buffer(), list))
		}
	})
}

func (j *textJoiner) write(r *define.Row, b []byte, list define.List) []byte {
	for i := list.From; i < list.To && (len(b) < vector.BatchBytes || r.Fits(1, len(b))); i++ {
		switch isNull := list.Values.IsNull(i); {
		case j.texts != nil && !isNull:
			b = append(append(b, j.before...), j.texts[i]...)
		case list.Values.Type.Kind == vector.List:
			b = j.write(r, b, define.ListAt(list.Values, i))
			continue
		case !isNull:
			b = j.format(append(b, j.before...), list.Values, i)
		case !r.IsNull(2):
			b = append(append(b, j.before...), define.Arg[string](r, 2)...)
		default:
			continue
		}
		j.before = j.delimiter
	}
	return b
}
