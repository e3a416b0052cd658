package inspect

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// column is a field of a report, and how to get its value from one item.
type column[T any] struct {
	name  string
	typ   *vector.Type
	value func(T) vector.Value
}

// report is a source with a row for each item. It computes only the columns that a query reads.
type report[T any] struct {
	columns  []column[T]
	estimate int
	items    func(context.Context) ([]T, error)
}

func reportOf[T any](items []T, columns ...column[T]) plan.BatchSource {
	return &report[T]{columns, len(items), func(context.Context) ([]T, error) { return items, nil }}
}

// Fields implements plan.Source.
func (r *report[T]) Fields() []vector.Field {
	fields := make([]vector.Field, len(r.columns))
	for i, c := range r.columns {
		fields[i] = vector.Field{Name: c.name, Type: c.typ}
	}
	return fields
}

// EstimatedRows implements plan.BatchSource.
func (r *report[T]) EstimatedRows() int64 { return int64(r.estimate) }

// Splits implements plan.BatchSource.
func (r *report[T]) Splits(_ context.Context, request plan.ScanRequest) iter.Seq2[plan.Split, error] {
	return plan.SplitsOf(func(ctx context.Context, emit func(*vector.Batch) error) error {
		items, err := r.items(ctx)
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(items, request.BatchRows) {
			if err := emit(r.batch(chunk, request.Fields)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *report[T]) batch(items []T, fields []int) *vector.Batch {
	batch := &vector.Batch{Rows: len(items)}
	for _, field := range fields {
		c := r.columns[field]
		values := vector.New(c.typ, len(items))
		for row, item := range items {
			values.SetValue(row, c.value(item))
		}
		batch.Columns = append(batch.Columns, values)
	}
	return batch
}

var (
	textListType = vector.ListOf(vector.StringType)
	textMapType  = vector.MapOf(vector.StringType, vector.StringType)
)

func text[T any](name string, get func(T) string) column[T] {
	return column[T]{name, vector.StringType, func(item T) vector.Value { return vector.StringValue(get(item)) }}
}

// optionalText shows an empty string as NULL.
func optionalText[T any](name string, get func(T) string) column[T] {
	return column[T]{name, vector.StringType, func(item T) vector.Value { return textOrNull(get(item)) }}
}

func textOrNull(s string) vector.Value {
	return vector.Value{Type: vector.StringType, Text: s, Null: s == ""}
}

// count shows a negative number as NULL.
func count[T any](name string, t *vector.Type, get func(T) int64) column[T] {
	return column[T]{name, t, func(item T) vector.Value {
		n := get(item)
		return vector.Value{Type: t, Int: n, Null: n < 0}
	}}
}

// instant shows a time at or before the epoch, which is how the log leaves one out, as NULL.
func instant[T any](name string, get func(T) time.Time) column[T] {
	return column[T]{name, vector.TimestampTZType, func(item T) vector.Value {
		micros := get(item).UnixMicro()
		return vector.Value{Type: vector.TimestampTZType, Int: micros, Null: micros <= 0}
	}}
}

func textList[T any, S ~string](name string, get func(T) []S) column[T] {
	return column[T]{name, textListType, func(item T) vector.Value {
		list := vector.Value{Type: textListType}
		for _, element := range get(item) {
			list.Items = append(list.Items, vector.StringValue(string(element)))
		}
		return list
	}}
}

// pair is a key and its value.
type pair = [2]string

func sortedPairs(m map[string]string) []pair {
	pairs := make([]pair, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, pair{key, m[key]})
	}
	return pairs
}

func mapValue(pairs []pair, box func(string) vector.Value) vector.Value {
	value := vector.Value{Type: textMapType}
	entry := textMapType.Element()
	for _, p := range pairs {
		value.Items = append(value.Items, vector.Value{Type: entry, Items: []vector.Value{vector.StringValue(p[0]), box(p[1])}})
	}
	return value
}

func itself(s string) string { return s }
