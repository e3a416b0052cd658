package checkpoint

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// layout maps a Go struct to a struct column.
type layout[T any] struct {
	name       string
	attributes []attribute[T]
}

// attribute maps one member.
type attribute[T any] struct {
	vector.Field
	// read fills each item from its row of a flat, borrowed vector.
	read  func(items []T, v *vector.Vector, rows []int32)
	write func(item *T) vector.Value
}

func (l layout[T]) field() vector.Field {
	members := make([]vector.Field, len(l.attributes))
	for i, a := range l.attributes {
		members[i] = a.Field
	}
	return vector.Field{Name: l.name, Type: vector.StructOf(members...)}
}

// read returns the rows of a column that are not NULL.
func (l layout[T]) read(v *vector.Vector) []T {
	var rows []int32
	for row := range v.Len() {
		if !v.IsNull(row) {
			rows = append(rows, int32(row))
		}
	}
	return l.readRows(v, rows)
}

func (l layout[T]) readRows(v *vector.Vector, rows []int32) []T {
	items := make([]T, len(rows))
	if len(rows) > 0 {
		for i, a := range l.attributes {
			a.read(items, v.Children[i], rows)
		}
	}
	return items
}

// write makes out a column of the items.
func (l layout[T]) write(out *vector.Vector, items []*T) {
	out.Reset(l.field().Type, len(items))
	for i, a := range l.attributes {
		for row, item := range items {
			out.Children[i].SetValue(row, a.write(item))
		}
	}
}

// eachPresent makes a reader out of what to do with one value that is not NULL.
func eachPresent[T any](set func(item *T, v *vector.Vector, row int)) func([]T, *vector.Vector, []int32) {
	return func(items []T, v *vector.Vector, rows []int32) {
		for i, row := range rows {
			if !v.IsNull(int(row)) {
				set(&items[i], v, int(row))
			}
		}
	}
}

// text copies a batch's strings into one allocation.
func text[T any](name string, at func(*T) *string) attribute[T] {
	borrow := eachPresent(func(item *T, v *vector.Vector, row int) { *at(item) = vector.At[string](v, row) })
	read := func(items []T, v *vector.Vector, rows []int32) {
		borrow(items, v, rows)
		size := 0
		for i := range items {
			size += len(*at(&items[i]))
		}
		var owned strings.Builder
		owned.Grow(size)
		for i := range items {
			start := owned.Len()
			s := at(&items[i])
			owned.WriteString(*s)
			*s = owned.String()[start:]
		}
	}
	write := func(item *T) vector.Value { return vector.StringValue(*at(item)) }
	return attribute[T]{vector.Field{Name: name, Type: vector.StringType}, read, write}
}

// thenRead returns an attribute that also passes on each value that it reads and is not NULL.
func (a attribute[T]) thenRead(also func(item *T, value vector.Value)) attribute[T] {
	first := a.read
	second := eachPresent(func(item *T, v *vector.Vector, row int) { also(item, v.Value(row)) })
	a.read = func(items []T, v *vector.Vector, rows []int32) {
		first(items, v, rows)
		second(items, v, rows)
	}
	return a
}

func isZero(value vector.Value) bool { return value.Text == "" && value.Int == 0 }

// zeroIsNull writes empty text, or 0, as NULL.
func zeroIsNull[T any](a attribute[T]) attribute[T] {
	plain := a.write
	a.write = func(item *T) vector.Value {
		value := plain(item)
		value.Null = isZero(value)
		return value
	}
	return a
}

func optionalText[T any](name string, at func(*T) *string) attribute[T] {
	return zeroIsNull(text(name, at))
}

func integerAt(v *vector.Vector, row int) int64 {
	if v.Type.Kind == vector.Int32 {
		return int64(vector.At[int32](v, row))
	}
	return vector.At[int64](v, row)
}

func number[T any, N int | int32 | int64](name string, t *vector.Type, at func(*T) *N) attribute[T] {
	return attribute[T]{
		vector.Field{Name: name, Type: t},
		eachPresent(func(item *T, v *vector.Vector, row int) { *at(item) = N(integerAt(v, row)) }),
		func(item *T) vector.Value { return vector.IntValue(t, int64(*at(item))) },
	}
}

func optionalNumber[T any, N int32 | int64](name string, t *vector.Type, at func(*T) **N) attribute[T] {
	return attribute[T]{
		vector.Field{Name: name, Type: t},
		eachPresent(func(item *T, v *vector.Vector, row int) { *at(item) = new(N(integerAt(v, row))) }),
		func(item *T) vector.Value {
			if *at(item) == nil {
				return vector.NullValue(t)
			}
			return vector.IntValue(t, int64(**at(item)))
		},
	}
}

func flag[T any](name string, at func(*T) *bool) attribute[T] {
	return attribute[T]{
		vector.Field{Name: name, Type: vector.BoolType},
		eachPresent(func(item *T, v *vector.Vector, row int) { *at(item) = vector.At[bool](v, row) }),
		func(item *T) vector.Value { return vector.BoolValue(*at(item)) },
	}
}

func alwaysFalse[T any](name string) attribute[T] {
	return attribute[T]{
		vector.Field{Name: name, Type: vector.BoolType},
		func([]T, *vector.Vector, []int32) {},
		func(*T) vector.Value { return vector.BoolValue(false) },
	}
}

// textList keeps a nil list apart from an empty one.
func textList[T any, S ~string](name string, at func(*T) *[]S) attribute[T] {
	t := vector.ListOf(vector.StringType)
	read := eachPresent(func(item *T, v *vector.Vector, row int) {
		*at(item) = []S{}
		for _, element := range v.Value(row).Items {
			*at(item) = append(*at(item), S(element.Text))
		}
	})
	write := func(item *T) vector.Value {
		list := vector.Value{Type: t, Null: *at(item) == nil}
		for _, element := range *at(item) {
			list.Items = append(list.Items, vector.StringValue(string(element)))
		}
		return list
	}
	return attribute[T]{vector.Field{Name: name, Type: t}, read, write}
}

// emptyMeaning says how emptiness in a map is written.
type emptyMeaning int

const (
	emptyIsEmpty emptyMeaning = iota
	emptyIsNullMap
	emptyIsNullValue
)

func textMap[T any, M ~map[string]string](name string, empty emptyMeaning, at func(*T) *M) attribute[T] {
	t := vector.MapOf(vector.StringType, vector.StringType)
	entryType := t.Element()
	read := func(items []T, v *vector.Vector, rows []int32) {
		var seen mapPool
		eachPresent(func(item *T, v *vector.Vector, row int) { *at(item) = seen.at(v, row) })(items, v, rows)
	}
	write := func(item *T) vector.Value {
		m := *at(item)
		value := vector.Value{Type: t, Null: len(m) == 0 && empty == emptyIsNullMap}
		if len(m) == 0 {
			return value
		}
		for _, key := range slices.Sorted(maps.Keys(m)) {
			entry := []vector.Value{vector.StringValue(key), vector.StringValue(m[key])}
			entry[1].Null = m[key] == "" && empty == emptyIsNullValue
			value.Items = append(value.Items, vector.Value{Type: entryType, Items: entry})
		}
		return value
	}
	return attribute[T]{vector.Field{Name: name, Type: t}, read, write}
}

// mapPool makes equal maps one, since many files have the same partition.
type mapPool struct {
	maps map[string]map[string]string
	key  []byte
}

func (p *mapPool) at(v *vector.Vector, row int) map[string]string {
	span := vector.At[vector.Span](v, row)
	entries := v.Children[0]
	if span.Length == 0 {
		return nil
	}
	part := func(entry int32, which int) string {
		if column, i := entries.Children[which], int(span.Offset+entry); !column.IsNull(i) {
			return vector.At[string](column, i)
		}
		return ""
	}
	p.key = p.key[:0]
	for i := range 2 * span.Length {
		s := part(i/2, int(i%2))
		p.key = append(binary.AppendUvarint(p.key, uint64(len(s))), s...)
	}
	if m, ok := p.maps[string(p.key)]; ok {
		return m
	}
	m := make(map[string]string, span.Length)
	for i := range span.Length {
		m[strings.Clone(part(i, 0))] = strings.Clone(part(i, 1))
	}
	if p.maps == nil {
		p.maps = map[string]map[string]string{}
	}
	p.maps[string(p.key)] = m
	return m
}

func nested[T, M any](inner layout[M], get func(*T) *M, set func(*T, *M)) attribute[T] {
	field := inner.field()
	read := eachPresent(func(item *T, v *vector.Vector, row int) { set(item, &inner.readRows(v, []int32{int32(row)})[0]) })
	write := func(item *T) vector.Value {
		member := get(item)
		value := vector.Value{Type: field.Type, Null: member == nil}
		if member != nil {
			for _, a := range inner.attributes {
				value.Items = append(value.Items, a.write(member))
			}
		}
		return value
	}
	return attribute[T]{field, read, write}
}
