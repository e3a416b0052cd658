package reference

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

func TestErasureLeavesNoTrace(t *testing.T) {
	const name = "Zebulon"
	const page = "docs/recipes.md"
	blocks := examplesOf(t, page)
	deleting, erasing, _ := strings.Cut(blocks[len(blocks)-1].text, "REORG")
	r := newReader(t, page)
	r.run(block{text: deleting})
	if found := objectsWith(t, r.warehouse, name); len(found) != 4 {
		t.Errorf("the data file, the change file and two commits should hold the name: %v", found)
	}
	r.run(block{text: "REORG" + erasing})
	if found := objectsWith(t, r.warehouse, name); len(found) > 0 {
		t.Errorf("the name is still in %v", found)
	}
}

func objectsWith(t *testing.T, folder, text string) (found []string) {
	t.Helper()
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(path+string(content), text) || strings.HasSuffix(path, ".parquet") && holds(decodedValues(t, path), text) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func holds(values []vector.Value, text string) bool {
	return slices.ContainsFunc(values, func(v vector.Value) bool { return strings.Contains(v.Text, text) || holds(v.Items, text) })
}

// decodedValues returns every value of a Parquet file.
func decodedValues(t *testing.T, path string) (values []vector.Value) {
	t.Helper()
	at, _ := objectstore.Parse(path)
	object, err := objectstore.Local{}.Stat(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.Open(t.Context(), objectstore.Local{}, at, object.Size)
	if err != nil {
		t.Fatal(err)
	}
	fields, err := file.Fields()
	if err == nil {
		err = file.Read(t.Context(), parquet.Columns(fields), func(batch *vector.Batch) error {
			for row := range batch.Rows {
				values = append(values, batch.Row(row)...)
			}
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return values
}
