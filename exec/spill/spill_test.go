package spill

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestEveryTypeComesBackFromDisk(t *testing.T) {
	for seed := range 8 {
		s := sample.New(seed, 50)
		q := harness.Query(t, s, 1)
		rows := s.Batch(100, sample.Types()...)
		store := NewStore(q, nil)
		blocks, err := store.KeepAll(t.Context(), harness.Input(q, s, rows))
		if err != nil || store.Size() == 0 {
			t.Fatalf("wrote %d bytes with error %v", store.Size(), err)
		}
		if files, err := os.ReadDir(q.TempDir); err != nil || len(files) > 0 {
			t.Errorf("a crash would leave %v, %v", files, err)
		}
		harness.SameRows(t, harness.Rows(t, store.Producer(blocks)), sample.Rows(rows))
		store.Close()
	}
}

func TestMissingFolderIsAnIOError(t *testing.T) {
	file := NewFile(filepath.Join(t.TempDir(), "absent"))
	defer file.Close()
	if _, err := file.Append(sample.New(0, 5).Batch(1, sample.Types()...)); !sqlerr.Is(err, sqlerr.IOError) {
		t.Fatalf("got %v, want 58030", err)
	}
}
