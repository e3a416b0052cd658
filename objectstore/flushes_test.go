package objectstore

import (
	"errors"
	"testing"
)

func TestACommitIsNamedOnlyAfterItsFilesAreFlushed(t *testing.T) {
	folder, err := Parse(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var flushes Flushes
	store := Local{}
	if err := Put(flushes.Deferring(t.Context()), store, folder.Join("data"), []byte("rows")); err != nil {
		t.Fatal(err)
	}
	if content, err := Get(t.Context(), store, folder.Join("data")); string(content) != "rows" || len(flushes.all()) == 0 {
		t.Fatalf("got %q, %v, with %d flushes", content, err, len(flushes.all()))
	}
	if err := store.PutIfAbsent(flushes.Awaiting(t.Context()), folder.Join("first"), nil); err != nil {
		t.Fatal(err)
	}

	failure := errors.New("the disk failed")
	flushes.start(func() error { return failure })
	if err := store.PutIfAbsent(flushes.Awaiting(t.Context()), folder.Join("second"), nil); !errors.Is(err, failure) {
		t.Errorf("got %v, want the flush's failure", err)
	}
	if left, err := ListAll(t.Context(), store, folder, ListOptions{}); len(left) != 2 {
		t.Errorf("the folder has %v (%v), want the data and the first commit", left, err)
	}
}
