package parquet

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestLookupsReadTheirPagesOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	columns, rows := randomTable(r, 50_000)
	words := vector.New(vector.StringType, rows.Rows)
	names := vector.New(vector.StringType, rows.Rows)
	for i := range rows.Rows {
		names.SetValue(i, vector.StringValue(fmt.Sprint("name ", i)))
		if r.IntN(9) == 0 {
			names.SetNull(i)
		}
		words.SetValue(i, vector.StringValue([]string{"ä", "b", "c"}[r.IntN(3)]))
	}
	columns = append(columns, Columns([]vector.Field{{Name: "word", Type: words.Type}, {Name: "name", Type: names.Type}})...)
	rows.Columns = append(rows.Columns, words, names)
	data, _, err := writeBytes(columns, rows, WriterOptions{})
	check(t, err)
	object := NewObject(inMemory(data), inMemory(data), int64(len(data)))
	object.Traffic = &Traffic{}

	requests := func(cache *Cache, wanted RowRange) int64 {
		object.Traffic.Requests.Store(0)
		file, err := cache.Open(t.Context(), object, "1")
		check(t, err)
		projection, err := file.Project(columns)
		check(t, err)
		group := projection.RowGroup(0)
		group.Lookup = true
		check(t, group.LoadIndexes(t.Context(), [][]int{{3}}, nil))
		group.Ranges = []RowRange{wanted}
		check(t, group.Fetch(t.Context()))
		reader := cache.Reader()
		defer cache.Release(reader)
		reader.Start(group)
		var want vector.Batch
		want.Slice(rows, int(wanted.From), int(wanted.From)+10)
		got := vector.Batch{Rows: want.Rows}
		for column := range columns {
			values, err := reader.Read(t.Context(), column, wanted.From, want.Rows)
			check(t, err)
			got.Columns = append(got.Columns, values)
		}
		if column, row, differ := difference(&got, &want); differ {
			t.Fatalf("column %d differs in row %d after %d", column, row, wanted.From)
		}
		return object.Traffic.Requests.Load()
	}
	roomy, tight := NewCache(64<<20), NewCache(200<<10)
	for _, from := range []int64{45_000, 3, 19_995, 30_000, 49_990} {
		few := RowRange{from, from + 10}
		requests(tight, few)
		requests(roomy, few)
		if n := requests(roomy, few); n > 0 {
			t.Errorf("the second lookup of row %d made %d requests", from, n)
		}
	}
	if requests(roomy, RowRange{3, 40_000}) == 0 {
		t.Error("a scan was served from the cache")
	}
	if tight.pages.size > tight.pages.limit {
		t.Errorf("%d bytes are kept, of %d", tight.pages.size, tight.pages.limit)
	}
}
