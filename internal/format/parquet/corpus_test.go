package parquet

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// inMemory is a file that is its own store and location.
type inMemory []byte

func (inMemory) String() string                    { return "memory://sample.parquet" }
func (inMemory) CostlyRequests() bool              { return false }
func (inMemory) CacheKey(inMemory) (string, error) { return "", nil }

func (inMemory) ReadAt(_ context.Context, file inMemory, p []byte, offset int64) error {
	if offset < 0 || offset+int64(len(p)) > int64(len(file)) {
		return sqlerr.New(sqlerr.DataCorrupted, "file %q ends before byte %d", file, offset+int64(len(p)))
	}
	copy(p, file[offset:])
	return nil
}

func openBytes(data []byte) (*File, error) {
	return Open(context.Background(), inMemory(data), inMemory(data), int64(len(data)))
}

func corpusFolder(t *testing.T) string {
	root := os.Getenv("DELTASQL_CORPUS")
	if root == "" {
		t.Skip("DELTASQL_CORPUS does not name the conformance corpus")
	}
	return filepath.Join(root, "parquet")
}

// readBytes reads the columns, or all that the file has if they are nil.
func readBytes(data []byte, columns []Column) (*vector.Batch, []Column, error) {
	file, err := openBytes(data)
	if err != nil {
		return nil, nil, err
	}
	if columns == nil {
		fields, err := file.Fields()
		if err != nil {
			return nil, nil, err
		}
		columns = Columns(fields)
	}
	all := emptyBatch(columns)
	return all, columns, file.Read(context.Background(), columns, func(batch *vector.Batch) error {
		all.Append(batch)
		return nil
	})
}

func emptyBatch(columns []Column) *vector.Batch {
	batch := &vector.Batch{}
	for _, column := range columns {
		batch.Columns = append(batch.Columns, vector.New(column.Type, 0))
	}
	return batch
}

func writeBytes(columns []Column, batch *vector.Batch, options WriterOptions) ([]byte, *Summary, error) {
	var out bytes.Buffer
	w, err := NewWriter(&out, columns, options)
	if err != nil {
		return nil, nil, err
	}
	if err := w.Write(batch); err != nil {
		return nil, nil, err
	}
	summary, err := w.Close()
	return out.Bytes(), summary, err
}

func check(t interface {
	Helper()
	Fatal(...any)
}, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func difference(got, want *vector.Batch) (column, row int, differ bool) {
	if got.Rows != want.Rows {
		return -1, got.Rows, true
	}
	for column := range want.Columns {
		for row := range want.Rows {
			if vector.CompareRows(got.Columns[column], row, want.Columns[column], row) != 0 {
				return column, row, true
			}
		}
	}
	return 0, 0, false
}

func TestCorpusFilesAreReadAndSurviveRewriting(t *testing.T) {
	folder := corpusFolder(t)
	text, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	check(t, err)
	var expected map[string]struct {
		Rows int `json:"row_count"`
	}
	check(t, json.Unmarshal(text, &expected))
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(folder, name))
			check(t, err)
			rows, columns, err := readBytes(data, nil)
			check(t, err)
			if rows.Rows != want.Rows {
				t.Fatalf("read %d rows, want %d", rows.Rows, want.Rows)
			}
			rewritten, _, err := writeBytes(columns, rows, WriterOptions{})
			check(t, err)
			again, _, err := readBytes(rewritten, columns)
			check(t, err)
			if column, row, differ := difference(again, rows); differ {
				t.Fatalf("column %d differs in row %d after rewriting", column, row)
			}
		})
	}
}
