package aggregate

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/jsonvalue"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// chain is a group's first and last row, each plus one.
type chain struct{ head, tail int32 }

// rowLists keeps all the rows of all groups in one batch, linked by group.
type rowLists struct {
	flat[chain]
	stored *vector.Batch
	next   []int32
}

func newRowLists(types []*vector.Type) rowLists { return rowLists{stored: vector.NewBatch(types)} }

func (l *rowLists) Bytes() int { return l.flat.Bytes() + l.stored.Bytes() + 4*cap(l.next) }

// add appends rows[i] of source to groups[i].
func (l *rowLists) add(groups []int32, source *vector.Batch, rows []int32) {
	l.stored.AppendSelected(source, rows)
	for _, group := range groups {
		l.next = append(l.next, 0)
		link, state := int32(len(l.next)), &l.states[group]
		if state.head == 0 {
			state.head = link
		} else {
			l.next[state.tail-1] = link
		}
		state.tail = link
	}
}

// appendRows lists a group's rows in the order of their arrival.
func (l *rowLists) appendRows(rows []int32, group int32) []int32 {
	for link := l.states[group].head; link != 0; link = l.next[link-1] {
		rows = append(rows, link-1)
	}
	return rows
}

// visit lists the rows of the groups from[i], each labelled to[i], about a batch at a time.
func (l *rowLists) visit(to, from []int32, take func(groups, rows []int32) error) error {
	var groups, rows []int32
	for i, group := range from {
		for rows = l.appendRows(rows, group); len(groups) < len(rows); {
			groups = append(groups, to[i])
		}
		if len(rows) >= vector.DefaultBatchRows || i == len(from)-1 && len(rows) > 0 {
			if err := take(groups, rows); err != nil {
				return err
			}
			groups, rows = groups[:0], rows[:0]
		}
	}
	return nil
}

// finisher appends a group's result to out, from its rows of the arguments, which it may reorder.
type finisher func(out *vector.Vector, args []*vector.Vector, rows []int32) error

// holistic is an aggregate that needs all of a group's rows at once.
type holistic struct {
	// skipNulls leaves out the rows whose first argument is NULL.
	skipNulls bool
	// finishEmpty calls the finisher for a group without rows too, which is otherwise NULL.
	finishEmpty bool
	newFinisher func(env *expr.Env, f *Function) finisher
}

func (h holistic) function(result *vector.Type, params ...*vector.Type) *Function {
	f := &Function{Params: params, Result: result}
	f.newStates = func(env *expr.Env) States {
		return &holisticStates{rowLists: newRowLists(params), holistic: h, finish: h.newFinisher(env, f)}
	}
	return f
}

// inOrder is function for an aggregate whose result lists its rows.
func (h holistic) inOrder(result *vector.Type, params ...*vector.Type) *Function {
	f := h.function(result, params...)
	f.OrderSensitive = true
	return f
}

type holisticStates struct {
	rowLists
	holistic
	finish       finisher
	rows, groups []int32
}

func (s *holisticStates) Update(groups []int32, args []*vector.Vector) error {
	s.rows = vector.Identity(s.rows, len(groups))
	if s.skipNulls {
		s.rows = keys.DropNulls(s.rows, args[0])
	}
	s.groups = keys.Pick(s.groups, groups, s.rows)
	s.add(s.groups, &vector.Batch{Columns: args}, s.rows)
	return nil
}

func (s *holisticStates) Merge(to []int32, other States, from []int32) error {
	source := other.(*holisticStates)
	return source.visit(to, from, func(groups, rows []int32) error {
		s.add(groups, source.stored, rows)
		return nil
	})
}

func (s *holisticStates) Results(out *vector.Vector, first int) error {
	count := out.Len()
	out.Reset(out.Type, 0)
	for at := range count {
		s.rows = s.appendRows(s.rows[:0], int32(first+at))
		if len(s.rows) == 0 && !s.finishEmpty {
			out.AppendNulls(1)
		} else if err := s.finish(out, s.stored.Columns, s.rows); err != nil {
			return err
		}
	}
	return nil
}

// appendList adds a list of the source's rows to out.
func appendList(out, source *vector.Vector, rows []int32) {
	elements := out.Children[0]
	at := out.Len()
	out.Resize(at + 1)
	vector.Values[vector.Span](out)[at] = vector.Span{Offset: int32(elements.Len()), Length: int32(len(rows))}
	elements.AppendSelected(source, rows)
}

func appendText(out *vector.Vector, text []byte) {
	at := out.Len()
	out.Resize(at + 1)
	vector.Values[string](out)[at] = out.KeepBytes(text)
}

// bindList binds array_agg, and with spark collect_list, which has no NULLs and is never NULL.
func bindList(spark, distinct bool) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 1 {
			return nil
		}
		element := settled(args)[0]
		result := vector.Stacked(element)
		if spark {
			result = vector.ListOf(element)
		}
		list := holistic{skipNulls: spark, finishEmpty: spark, newFinisher: func(*expr.Env, *Function) finisher {
			return func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
				if result.Matrix {
					if err := checkAccumulated(args[0], rows); err != nil {
						return err
					}
				}
				appendList(out, args[0], rows)
				return nil
			}
		}}
		f := list.inOrder(result, element)
		if distinct {
			all := f.newStates
			f.newStates = func(env *expr.Env) States { return newDistinct(all(env), f.Params, 1) }
			f.IgnoresDuplicates = true
		}
		return f
	}
}

// checkAccumulated refuses arrays that PostgreSQL cannot stack into one of a further dimension.
func checkAccumulated(arrays *vector.Vector, rows []int32) error {
	const hint = "collect_list gathers arrays of any length."
	for _, row := range rows {
		switch {
		case arrays.IsNull(int(row)):
			return sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays").WithHint(hint)
		case vector.At[vector.Span](arrays, int(row)).Length == 0:
			return sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate empty arrays").WithHint(hint)
		case !vector.SameShape(arrays, int(rows[0]), arrays, int(row)):
			return sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality").WithHint(hint)
		}
	}
	return nil
}

func bindStringAgg(args []*vector.Type) *Function {
	for _, t := range []*vector.Type{vector.StringType, vector.BinaryType} {
		for _, params := range [][]*vector.Type{{t, t}, {t}} {
			if accepts(args, params...) {
				return holistic{skipNulls: true, newFinisher: newConcatenator}.inOrder(t, params...)
			}
		}
	}
	return nil
}

func newConcatenator(*expr.Env, *Function) finisher {
	var joined []byte
	return func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		joined = joined[:0]
		values := vector.Values[string](args[0])
		for i, row := range rows {
			if i > 0 && len(args) > 1 && !args[1].IsNull(int(row)) {
				joined = append(joined, vector.Values[string](args[1])[row]...)
			}
			joined = append(joined, values[row]...)
		}
		appendText(out, joined)
		return nil
	}
}

// bindJSON binds json_agg for one argument and json_object_agg for two.
func bindJSON(result *vector.Type, arguments int) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != arguments || arguments == 2 && (args[0].IsNested() || args[0].Kind == vector.JSON) {
			return nil
		}
		return holistic{newFinisher: newJSONWriter}.inOrder(result, settled(args)...)
	}
}

func newJSONWriter(env *expr.Env, f *Function) finisher {
	last := len(f.Params) - 1
	formatKey := text.NewJSONKeyFormatter(f.Params[0], env.Text())
	formatValue := text.NewJSONFormatter(f.Params[last], env.Text())
	opening, closing := "[", "]"
	if last > 0 {
		opening, closing = "{ ", " }"
	}
	breaksLines := last == 0 && (f.Params[0].Kind == vector.List || f.Params[0].Kind == vector.Struct)
	var doc, normal []byte
	return func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		doc = append(doc[:0], opening...)
		for i, row := range rows {
			if i > 0 {
				doc = append(doc, ", "...)
			}
			if i > 0 && breaksLines && !args[0].IsNull(int(row)) {
				doc = append(doc, "\n "...)
			}
			if last > 0 {
				if args[0].IsNull(int(row)) {
					return sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
				}
				doc = append(formatKey(doc, args[0], int(row)), " : "...)
			}
			if args[last].IsNull(int(row)) {
				doc = append(doc, "null"...)
			} else {
				doc = formatValue(doc, args[last], int(row))
			}
		}
		doc = append(doc, closing...)
		if f.Result.IsJSONB() {
			var err error
			if normal, err = jsonvalue.AppendJSONB(normal[:0], vector.Borrow(doc)); err != nil {
				return err
			}
			doc, normal = normal, doc
		}
		appendText(out, doc)
		return nil
	}
}
