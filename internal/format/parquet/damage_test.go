package parquet

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// exercise reads everything that a scan may read of a file, and boxes some values to follow their spans.
func exercise(data []byte) error {
	const enoughRows = 1 << 20
	ctx := context.Background()
	file, err := openBytes(data)
	if err != nil || file.Rows() > enoughRows {
		return err
	}
	fields, err := file.Fields()
	if err != nil {
		return err
	}
	projection, err := file.Project(Columns(fields))
	if err != nil {
		return err
	}
	for i := range min(len(fields), 3) * min(file.RowGroups(), 1) {
		group := projection.RowGroup(0)
		path := []int{i}
		if err := group.LoadIndexes(ctx, [][]int{path}, [][]int{path}); err != nil {
			return err
		}
		group.PageBounds(path)
		if _, err := group.MayContain(ctx, path, []vector.Value{projection.Bounds(path).Min.Value(0)}); err != nil {
			return err
		}
	}
	return file.Read(ctx, Columns(fields), func(batch *vector.Batch) error {
		batch.Clone().Row(batch.Rows - 1)
		return nil
	})
}

func checkSurvives(t *testing.T, data []byte) {
	t.Helper()
	if err := exercise(data); err != nil && (sqlerr.Is(err, sqlerr.InternalError) || !strings.Contains(err.Error(), "sample.parquet")) {
		t.Fatalf("the error does not name the file: %v", err)
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(corpusFolder(t), "*.parquet"))
	check(t, err)
	r := rand.New(rand.NewPCG(1, 1))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(t, err)
		if exercise(data[:len(data)-1]) == nil {
			t.Errorf("%s was read without its last byte", path)
		}
		for range min(200, 300_000/len(data)) {
			damaged := slices.Clone(data)
			damaged[r.IntN(len(data))] = byte(r.Uint32())
			checkSurvives(t, damaged)
		}
	}
}

func TestChecksumFindsAChangedValue(t *testing.T) {
	columns, rows := single(vector.Of(vector.StringType, []string{"original"}))
	data, _, err := writeBytes(columns, rows, WriterOptions{Codec: Uncompressed})
	check(t, err)
	data[strings.Index(string(data), "original")]++
	if err := exercise(data); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Fatalf("got %v", err)
	}
}

func FuzzFile(f *testing.F) {
	for seed := range uint64(8) {
		columns, rows := randomTable(rand.New(rand.NewPCG(seed, 3)), 20)
		data, _, err := writeBytes(columns, rows, WriterOptions{Codec: Uncompressed})
		check(f, err)
		f.Add(data)
	}
	f.Fuzz(checkSurvives)
}

// FuzzPage gets past checksums and footers, by wrapping its input as the only page of a valid file.
func FuzzPage(f *testing.F) {
	f.Add([]byte{2, 0, 0, 0, 16, 1, 1, 16, 0}, uint8(4), uint8(dictionaryEncoding), uint8(8))
	f.Add([]byte{2, 0, 0, 0, 16, 1, 128, 1, 4, 8, 2, 2, 0, 0, 0, 0}, uint8(3), uint8(deltaIntegerEncoding), uint8(8))
	f.Fuzz(func(t *testing.T, body []byte, typeIndex, valueEncoding, entries uint8) {
		columnType := scalarTypes[int(typeIndex)%len(scalarTypes)]
		if typeIndex >= 128 {
			columnType = vector.ListOf(columnType)
		}
		var out strings.Builder
		w, err := NewWriter(&out, []Column{{Name: "c", Type: columnType}}, WriterOptions{Codec: Uncompressed})
		check(t, err)
		leaf := w.own.leaves[0]
		leaf.dictionaryPage.reset()
		leaf.dataPages.reset()
		err = leaf.addPage(&leaf.dictionaryPage, dictionaryPage, make([]byte, 64), 4, plainEncoding)
		check(t, err)
		err = leaf.addPage(&leaf.dataPages, dataPage, body, int(entries), int(valueEncoding), rleEncoding, rleEncoding)
		check(t, err)
		w.own.rows = int(entries)
		_, err = w.Close()
		check(t, err)
		checkSurvives(t, []byte(out.String()))
	})
}
