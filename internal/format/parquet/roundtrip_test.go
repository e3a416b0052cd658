package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

var scalarTypes = []*vector.Type{
	vector.BoolType, vector.Int8Type, vector.Int16Type, vector.Int32Type, vector.Int64Type,
	vector.Float32Type, vector.Float64Type, vector.StringType, vector.BinaryType, vector.DateType,
	vector.TimeType, vector.TimestampType, vector.TimestampTZType, vector.UUIDType,
	vector.DecimalOf(9, 2), vector.DecimalOf(18, 0), vector.DecimalOf(19, 4), vector.DecimalOf(38, 10),
}

func randomType(r *rand.Rand, depth int) *vector.Type {
	switch choice := r.IntN(6); {
	case depth > 0 && choice == 0:
		return vector.ListOf(randomType(r, depth-1))
	case depth > 0 && choice == 1:
		return vector.MapOf(vector.StringType, randomType(r, depth-1))
	case depth > 0 && choice == 2:
		return vector.StructOf(vector.Field{Name: "a", Type: randomType(r, depth-1)}, vector.Field{Name: "b", Type: randomType(r, depth-1)})
	}
	return scalarTypes[r.IntN(len(scalarTypes))]
}

// sampler draws values out of about as many distinct ones as it is told.
type sampler struct {
	*rand.Rand
	distinct int64
	nulls    float64
}

func (s sampler) value(f vector.Field) vector.Value {
	t := f.Type
	if !f.NotNull && s.Float64() < s.nulls {
		return vector.NullValue(t)
	}
	n := s.Int64N(s.distinct) - s.distinct/2
	v := vector.Value{Type: t}
	switch {
	case t.Kind == vector.Struct:
		for _, field := range t.Fields {
			v.Items = append(v.Items, s.value(field))
		}
	case t.IsNested():
		for range s.IntN(3) {
			v.Items = append(v.Items, s.value(vector.Field{Type: t.Element(), NotNull: t.Kind == vector.Map}))
		}
	case t.Kind == vector.UUID:
		v.Text = uuid.NewMD5(uuid.Nil, fmt.Append(nil, n)).String()
	case t.Kind == vector.Time:
		v.Int = n + s.distinct/2
	case t.Kind == vector.Decimal:
		v.Decimal, _ = vector.Int128From(n).Mul(vector.Pow10(t.Precision - 9))
	default:
		v.Bool = n%2 == 0
		v.Int = n
		v.Float = float64(n) / 4
		v.Text = fmt.Sprint(n, strings.Repeat("é", int(n&63)))
	}
	return v
}

func randomTable(r *rand.Rand, rows int) ([]Column, *vector.Batch) {
	var fields []vector.Field
	batch := &vector.Batch{Rows: rows}
	for i := range 3 {
		field := vector.Field{Name: fmt.Sprint("c", i), Type: randomType(r, 2), NotNull: r.IntN(5) == 0}
		s := sampler{r, []int64{1, 7, 3000, 1e8}[r.IntN(4)], []float64{0, 0, 0.0001, 0.3, 1}[r.IntN(5)]}
		column := vector.New(field.Type, rows)
		for row := range rows {
			column.SetValue(row, s.value(field))
		}
		fields, batch.Columns = append(fields, field), append(batch.Columns, column)
	}
	return Columns(fields), batch
}

func TestWrittenRowsAreReadBack(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		columns, rows := randomTable(r, []int{0, 1, 9, 300, 5000}[seed%5])
		data, summary, err := writeBytes(columns, rows, WriterOptions{Codec: Codec(seed % 6), RowGroupRows: 100 + r.IntN(5000)})
		check(t, err)
		got, natural, err := readBytes(data, nil)
		check(t, err)
		if column, row, differ := difference(got, rows); differ || summary.Bytes != int64(len(data)) {
			t.Fatalf("seed %d: column %d differs in row %d", seed, column, row)
		}
		for i, column := range columns {
			if !natural[i].Type.Equal(column.Type) {
				t.Errorf("seed %d: %s came back as %s", seed, column.Type, natural[i].Type)
			}
		}
	}
}

func TestColumnsSkipToAnyRow(t *testing.T) {
	ctx := context.Background()
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 2))
		columns, rows := randomTable(r, 70_000)
		data, _, err := writeBytes(columns, rows, WriterOptions{})
		check(t, err)
		file, err := openBytes(data)
		check(t, err)
		projection, err := file.Project(append(columns, columns...))
		check(t, err)
		group := projection.RowGroup(0)
		if seed%2 == 0 {
			check(t, group.LoadIndexes(ctx, [][]int{{0}, {1}, {2}}, nil))
		}
		var reader Reader
		reader.Start(group)
		for column := range 2 * len(columns) {
			var want vector.Batch
			for from := 0; from < rows.Rows-3000; from += want.Rows + []int{0, 0, 5, 3000, 45_000}[r.IntN(5)] {
				want.Slice(&vector.Batch{Columns: rows.Columns[column%3:][:1]}, from, from+1+r.IntN(3000))
				got, err := reader.Read(ctx, column, int64(from), want.Rows)
				check(t, err)
				if _, row, differ := difference(&vector.Batch{Columns: []*vector.Vector{got}, Rows: got.Len()}, &want); differ {
					t.Fatalf("seed %d: a %s differs in row %d", seed, got.Type, from+row)
				}
			}
		}
	}
}

func single(v *vector.Vector) ([]Column, *vector.Batch) {
	return []Column{{Name: "c", Type: v.Type}}, &vector.Batch{Columns: []*vector.Vector{v}, Rows: v.Len()}
}

func TestDictionaryThatOutgrowsItsLimit(t *testing.T) {
	values := make([]string, 120_000)
	for i := range values {
		values[i] = fmt.Sprintf("%060d", i/4)
	}
	columns, rows := single(vector.Of(vector.StringType, values))
	data, _, err := writeBytes(columns, rows, WriterOptions{})
	check(t, err)
	got, _, err := readBytes(data, nil)
	check(t, err)
	if _, row, differ := difference(got, rows); differ {
		t.Fatalf("row %d differs", row)
	}
}

func TestSummaryLeavesOutNaNAndCountsNullsAbove(t *testing.T) {
	inner := vector.StructOf(vector.Field{Name: "f", Type: vector.Float64Type})
	row := func(f float64) vector.Value {
		return vector.Value{Type: inner, Items: []vector.Value{vector.Float64Value(f)}}
	}
	columns, rows := single(vector.FromValues(inner, row(math.NaN()), row(2), vector.NullValue(inner), row(-1)))
	_, summary, err := writeBytes(columns, rows, WriterOptions{RowGroupRows: 1})
	check(t, err)
	if l := summary.Leaves[0]; l.Min.Float != -1 || l.Max.Float != 2 || !l.HasNaN || l.Nulls != 1 || strings.Join(l.Path, ".") != "c.f" {
		t.Fatalf("got %+v", l)
	}
}

func TestCutBoundsEncloseLongStrings(t *testing.T) {
	values := []string{"a" + strings.Repeat("é", 100), "b" + strings.Repeat("€", 100)}
	columns, rows := single(vector.Of(vector.StringType, values))
	data, _, err := writeBytes(columns, rows, WriterOptions{})
	check(t, err)
	file, err := openBytes(data)
	check(t, err)
	summary, err := file.Summary(columns)
	check(t, err)
	if l := summary.Leaves[0]; l.Min.Text != "a"+strings.Repeat("é", 31) || l.Max.Text != "c" {
		t.Fatalf("bounds are %q and %q", l.Min.Text, l.Max.Text)
	}
}

func TestEncodersShareAFile(t *testing.T) {
	columns, rows := single(vector.Of(vector.Int64Type, []int64{1, 2, 3}))
	var out bytes.Buffer
	w, err := NewWriter(&out, columns, WriterOptions{RowGroupRows: 2})
	check(t, err)
	var encoders sync.WaitGroup
	for range 4 {
		encoders.Go(func() {
			if e := w.NewEncoder(); e.Write(rows) != nil || e.Flush() != nil {
				t.Error("an encoder failed")
			}
		})
	}
	encoders.Wait()
	_, err = w.Close()
	check(t, err)
	if got, _, err := readBytes(out.Bytes(), nil); err != nil || got.Rows != 12 {
		t.Fatalf("read %v, %v", got, err)
	}
}

func TestColumnsMatchByIDThenName(t *testing.T) {
	stored := []Column{{Name: "x", ID: 1, Type: vector.Int32Type}, {Name: "Y", ID: 2, Type: vector.Int32Type}}
	rows := emptyBatch(stored)
	rows.AppendRow(vector.Int32Value(10), vector.Int32Value(20))
	data, _, err := writeBytes(stored, rows, WriterOptions{})
	check(t, err)
	got, _, err := readBytes(data, []Column{
		{Name: "x", ID: 2, Type: vector.Int64Type}, {Name: "y", Type: vector.Float64Type},
		{Name: "x", ID: 3, Type: vector.Int32Type}, {Name: "x", Type: vector.DecimalOf(20, 2)},
	})
	check(t, err)
	if row := got.Row(0); row[0].Int != 20 || row[1].Float != 20 || !row[2].Null || row[3].Decimal.Lo != 1000 {
		t.Fatalf("got %+v", row)
	}
}

func TestValuesThatDoNotFitAreRefused(t *testing.T) {
	for code, c := range map[sqlerr.Code]struct {
		stored *vector.Vector
		wanted *vector.Type
	}{
		sqlerr.NumericValueOutOfRange:   {vector.Of(vector.Int32Type, []int32{300}), vector.Int8Type},
		sqlerr.DatatypeMismatch:         {vector.Of(vector.Float64Type, []float64{1.5}), vector.Int64Type},
		sqlerr.CharacterNotInRepertoire: {vector.Of(vector.BinaryType, []string{"\xff"}), vector.StringType},
	} {
		columns, rows := single(c.stored)
		data, _, err := writeBytes(columns, rows, WriterOptions{})
		check(t, err)
		_, _, err = readBytes(data, []Column{{Name: "c", Type: c.wanted}})
		if !sqlerr.Is(err, code) || !strings.Contains(err.Error(), "sample.parquet") {
			t.Errorf("reading %s as %s: got %v, want %s", c.stored.Type, c.wanted, err, code)
		}
	}
}
