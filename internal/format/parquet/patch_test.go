package parquet

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func objectOf(data []byte) Object {
	object := NewObject(inMemory(data), inMemory(data), int64(len(data)))
	object.Traffic = &Traffic{}
	return object
}

// patchBytes gives the rows at the positions the values that they have in wanted.
func patchBytes(t *testing.T, file *File, cache *Cache, columns []Column, wanted *vector.Batch, positions []int32) ([]byte, *Summary, *Patch) {
	t.Helper()
	patch, err := NewPatch(file, columns, Snappy, cache)
	check(t, err)
	var wide []int64
	for _, position := range positions {
		wide = append(wide, int64(position))
	}
	if ok, err := patch.Read(t.Context(), wide, 1<<20); !ok {
		t.Fatalf("the old rows were not read: %v", err)
	}
	var rows vector.Batch
	rows.Gather(wanted, positions)
	var out bytes.Buffer
	w, err := NewWriter(&out, columns, WriterOptions{})
	check(t, err)
	check(t, patch.Write(t.Context(), w, &rows))
	summary, err := w.Close()
	check(t, err)
	return out.Bytes(), summary, patch
}

// Being the same bytes, the two have the same values, bounds, page indexes and Bloom filters.
func TestPatchedFileIsTheFileThatARewriteGives(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 7))
		size, options := 600, WriterOptions{RowGroupRows: 250}
		if seed%15 == 0 {
			size, options = 26_000, WriterOptions{RowGroupRows: 24_000}
		}
		columns, rows := randomTable(r, size)
		for i := range columns {
			columns[i].Bloom = !columns[i].Type.IsNested() && r.IntN(2) == 0
		}
		data, _, err := writeBytes(columns, rows, options)
		check(t, err)
		for range 2 {
			positions := []int32{r.Int32N(int32(size)), r.Int32N(int32(size)), int32(size-1) * r.Int32N(2)}
			slices.Sort(positions)
			positions = slices.Compact(positions)
			changed := r.IntN(len(columns))
			field := vector.Field{Type: columns[changed].Type, NotNull: columns[changed].NotNull}
			column := vector.New(field.Type, 0)
			for row := range size {
				if slices.Contains(positions, int32(row)) {
					column.AppendValue(sampler{r, 1e8, 0.2}.value(field))
				} else {
					column.AppendRow(rows.Columns[changed], row)
				}
			}
			rows.Columns[changed] = column

			object := objectOf(data)
			object.Costly = r.IntN(2) == 0
			file, err := object.Open(t.Context())
			check(t, err)
			var summary *Summary
			data, summary, _ = patchBytes(t, file, nil, columns, rows, positions)
			want, wantSummary, err := writeBytes(columns, rows, options)
			check(t, err)
			if !bytes.Equal(data, want) {
				t.Fatalf("seed %d: the files differ", seed)
			}
			for i, leaf := range wantSummary.Leaves {
				got := summary.Leaves[i]
				isCut := len(leaf.Min.Text) > maxBoundBytes || len(leaf.Max.Text) > maxBoundBytes
				encloses := got.Min.Compare(leaf.Min) <= 0 && got.Max.Compare(leaf.Max) >= 0 && got.Nulls == leaf.Nulls
				if !encloses || !isCut && !reflect.DeepEqual(got, leaf) {
					t.Fatalf("seed %d: the summary is %v, not %v", seed, got, leaf)
				}
			}
		}
	}
}

func TestPatchTellsFloatsApart(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for _, test := range [][2][]float64{
		{{-1, 0, 1}, {-1, negativeZero, 1}},
		{{0, 1, 2}, {0, 1, 2}},
		{{-2, -1, negativeZero}, {-2, -1, negativeZero}},
		{{1, 2, math.NaN()}, {1, 2, math.NaN()}},
		{{1, math.NaN(), 3}, {1, 2, 3}},
	} {
		columns, before := single(vector.Of(vector.Float64Type, test[0]))
		_, after := single(vector.Of(vector.Float64Type, test[1]))
		data, _, err := writeBytes(columns, before, WriterOptions{})
		check(t, err)
		file, err := openBytes(data)
		check(t, err)
		data, summary, _ := patchBytes(t, file, nil, columns, after, []int32{1})
		want, wantSummary, err := writeBytes(columns, after, WriterOptions{})
		check(t, err)
		got, leaf := summary.Leaves[0], wantSummary.Leaves[0]
		sameBounds := fmt.Sprint(got.Min.Float, got.Max.Float) == fmt.Sprint(leaf.Min.Float, leaf.Max.Float)
		if !bytes.Equal(data, want) || got.HasNaN != leaf.HasNaN || !leaf.HasNaN && !sameBounds {
			t.Errorf("%v: the file or its summary differs: %v", test, got)
		}
	}
}

func TestPatchCopiesOnlyWhatItCanVouchFor(t *testing.T) {
	columns, rows := single(vector.Of(vector.Int32Type, []int32{1, 2, 3}))
	data, _, err := writeBytes(columns, rows, WriterOptions{})
	check(t, err)
	refuses := func(why string, data []byte, column Column, compression Codec) {
		file, err := openBytes(data)
		check(t, err)
		if patch, err := NewPatch(file, []Column{column}, compression, nil); patch != nil || err != nil {
			t.Errorf("%s is not simply refused: %v", why, err)
		}
	}
	c := columns[0]
	refuses("another codec", data, c, Zstd)
	refuses("another name", data, Column{Name: "other", Type: c.Type}, Snappy)
	refuses("another ID", data, Column{Name: c.Name, Type: c.Type, ID: 4}, Snappy)

	columns[0].Bloom = true
	file, err := openBytes(data)
	check(t, err)
	got, _, _ := patchBytes(t, file, nil, columns, rows, []int32{0})
	if want, _, _ := writeBytes(columns, rows, WriterOptions{}); !bytes.Equal(got, want) {
		t.Error("a column that has become a key did not get its filter")
	}
}

func TestPatchHandsKeptPagesToTheCopy(t *testing.T) {
	const size = 45_000
	rows := vector.NewBatch([]*vector.Type{vector.Int64Type, vector.StringType, vector.StringType})
	for i := range int64(size) {
		rows.AppendRow(vector.Int64Value(i), vector.StringValue(fmt.Sprint("name ", i)), vector.StringValue(strings.Repeat("x", int(i%3))))
	}
	columns := Columns([]vector.Field{{Name: "n", Type: vector.Int64Type}, {Name: "name", Type: vector.StringType}, {Name: "word", Type: vector.StringType}})
	data, _, err := writeBytes(columns, rows, WriterOptions{})
	check(t, err)
	cache := NewCache(64 << 20)
	file, err := cache.Open(t.Context(), objectOf(data), "1")
	check(t, err)
	rows.Columns[0].SetValue(30_000, vector.Int64Value(math.MinInt64/3))
	data, _, patch := patchBytes(t, file, cache, columns, rows, []int32{30_000})
	object := objectOf(data)
	check(t, patch.Bequeath(object, "2"))

	file, err = cache.Open(t.Context(), object, "2")
	check(t, err)
	projection, err := file.Project(columns[1:])
	check(t, err)
	group := projection.RowGroup(0)
	group.Lookup = true
	check(t, group.LoadIndexes(t.Context(), [][]int{{0}}, nil))
	group.Ranges = []RowRange{{30_002, 30_003}}
	var reader Reader
	reader.Start(group)
	for column, want := range []string{"name 30002", "xx"} {
		got, err := reader.Read(t.Context(), column, 30_002, 1)
		check(t, err)
		if got.Value(0).Text != want {
			t.Errorf("%q was read, not %q", got.Value(0).Text, want)
		}
	}
	if n := object.Traffic.Requests.Load(); n != 1 {
		t.Errorf("%d requests were made, and not only one for the page index", n)
	}
}

func TestRevisedFileOfAnotherWriterIsTheFileThatARewriteGives(t *testing.T) {
	batchOf := func(numbers *vector.Vector, words ...string) *vector.Batch {
		floats := vector.Of(vector.Float64Type, []float64{1, math.NaN(), 3, 4})
		return &vector.Batch{Columns: []*vector.Vector{numbers, floats, vector.Of(vector.StringType, words)}, Rows: 4}
	}
	columns := []Column{{Name: "n", Type: vector.Int32Type}, {Name: "f", Type: vector.Float64Type}, {Name: "s", Type: vector.StringType}}
	options := WriterOptions{RowGroupRows: 2}
	data, _, err := writeBytes(columns, batchOf(vector.Of(vector.Int32Type, []int32{1, 2, 3, 4}), "a", "b", "c", "d"), options)
	check(t, err)
	file, err := openBytes(bytes.Replace(data, []byte("deltasql"), []byte("somebody"), 1))
	check(t, err)

	columns[0].Type = vector.Int64Type
	wanted := batchOf(vector.Of(vector.Int64Type, []int64{1, 2, 3, 4}), "a", "b", "c", "z")
	patch, err := NewPatch(file, columns, Snappy, nil)
	check(t, err)
	var out bytes.Buffer
	w, err := NewWriter(&out, columns, WriterOptions{})
	check(t, err)
	var copied []bool
	for _, column := range w.NewEncoder().columns {
		copied = append(copied, patch.mayCopy(0, column))
	}
	if !slices.Equal(copied, []bool{false, false, true}) {
		t.Errorf("of a widened column, floats and text, it may copy %v", copied)
	}
	var rows vector.Batch
	rows.Gather(wanted, []int32{0, 3})
	check(t, patch.Revise(t.Context(), w, []int64{0, 3}, &rows, 1))
	_, err = w.Close()
	check(t, err)
	if want, _, _ := writeBytes(columns, wanted, options); !bytes.Equal(out.Bytes(), want) {
		t.Error("the files differ")
	}
}
